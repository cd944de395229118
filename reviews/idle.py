"""Why someone's queue is empty, in words that name nothing they may not know of."""

from dataclasses import dataclass

from django.urls import reverse
from django.utils import timezone

from accounts.access import current_qualifications, current_vettings, open_applications_of
from accounts.languages import language_name
from accounts.models import User
from reviews.access import audits_for, working_grants
from reviews.models import Audit, Case, Pause
from scopes.access import grants_awaiting_terms, live_grants, qualified_grants
from scopes.models import REVIEWING_ROLES


@dataclass(frozen=True)
class Idle:
    headline: str
    explanation: str
    audit: Audit | None = None
    action: str = ""
    url: str = ""
    is_getting_started: bool = False  # The application and the course have their own steps on the home page.


def why_idle(user: User) -> Idle:
    if user.is_researcher:
        return _why_researcher_is_idle(user)
    if grants_awaiting_terms().filter(user=user).exists():
        return Idle(
            "Accept the confidentiality terms to start",
            "You are assigned to a task. You will see it once you have accepted them.",
            action="Read the terms",
            url=reverse("accept-terms"),
            is_getting_started=True,
        )
    live = live_grants().filter(user=user, role__in=REVIEWING_ROLES)
    if not live.exists():
        return _why_no_access(user)
    pauses = Pause.objects.filter(auditor=user, lifted_at=None, domain__in=live.values("environment__domain"))
    if pause := pauses.select_related("domain").first():
        return Idle(
            f"Your reviewing in {pause.domain} is paused",
            "A pause is a prompt for someone to look, not a judgement of you. You can take a short refresher, and "
            "appeal if you think it is a mistake.",
            action="See what happens next",
            url=reverse("own-pause", args=[pause.public_id]),
        )
    if not current_qualifications().filter(user=user).exists():
        return _exam_first()
    environments = working_grants().filter(user=user).values("environment")
    if Case.objects.filter(environment__in=environments, state=Case.State.OPEN, turn__isnull=False).exists():
        return Idle(
            "You have done all that you can for now",
            "Each attempt that is still open is one that you have already seen, or one that someone else is reading. "
            "Some may come back to you later.",
        )
    if unread := live.exclude(pk__in=qualified_grants()).values_list("environment__language", flat=True).first():
        return Idle(
            f"You are assigned to a task in {language_name(unread)}",
            "You have not listed it among your languages, so you are given none of its work. If you read it, add it.",
            action="Change your languages",
            url=reverse("state-languages"),
        )
    return Idle(
        "No attempts are waiting",
        "Nothing that was sampled needs another auditor. More will appear here when a researcher starts an audit.",
    )


def _why_researcher_is_idle(user: User) -> Idle:
    audit = audits_for(user).filter(pk__in=User.objects.filter(pk=user.pk).values("desk__audit")).first()
    if audit is None:
        return Idle(
            "Choose what to review",
            "Open a run and choose “Review 20 now”, or open an audit and choose “Review it myself”.",
        )
    return Idle("Nothing is left for you in this audit", "See what your verdicts add up to.", audit)


def _why_no_access(user: User) -> Idle:
    grants = user.grants.filter(role__in=REVIEWING_ROLES)
    if not grants.exists():
        return _why_not_assigned(user)
    if grants.filter(revoked_at=None, expires_at__gt=timezone.now()).exists():
        return Idle(
            "Your clearance or vetting no longer covers your work",
            "If the approval of your expertise has expired, you can apply to renew it. Otherwise ask an admin.",
            action="See your application",
            url=reverse("application"),
        )
    return Idle("Your access has ended", "It expired or was withdrawn. The researcher who assigned you can renew it.")


def _why_not_assigned(user: User) -> Idle:
    headline = "You have not been assigned any work yet"
    is_vetted = current_vettings().filter(user=user).exists()
    if not is_vetted and not open_applications_of(user).filter(decided_at=None).exists():
        return Idle(
            headline,
            "First apply, so that an admin can approve your expertise. A researcher then assigns you to a task.",
            action="Go to your application",
            url=reverse("application"),
            is_getting_started=not user.vettings.exists(),
        )
    if is_vetted:
        waiting = "Your expertise is approved. Next, a researcher assigns you to a task in your field."
    else:
        waiting = "An admin is checking your application. A researcher then assigns you to a task in your field."
    if current_qualifications().filter(user=user).exists():
        return Idle(headline, waiting)
    return Idle(
        headline,
        f"{waiting} Meanwhile, take the course and its exam.",
        action="Go to the course",
        url=reverse("course"),
    )


def _exam_first() -> Idle:
    return Idle(
        "Pass the exam to start reviewing",
        "You are assigned to a task. Its work opens once you have passed the exam at the end of the course.",
        action="Go to the course",
        url=reverse("course"),
        is_getting_started=True,
    )
