"""Why someone's queue is empty, in words that name nothing they may not know of."""

from dataclasses import dataclass

from django.utils import timezone

from accounts.models import User
from reviews.access import audits_for, working_grants
from reviews.models import Audit, Case, Pause
from scopes.access import live_grants
from scopes.models import REVIEWING_ROLES


@dataclass(frozen=True)
class Idle:
    headline: str
    explanation: str
    audit: Audit | None = None


def why_idle(user: User) -> Idle:
    if user.is_researcher:
        return _why_researcher_is_idle(user)
    live = live_grants().filter(user=user, role__in=REVIEWING_ROLES)
    if not live.exists():
        return _why_no_access(user)
    pauses = Pause.objects.filter(auditor=user, lifted_at=None, domain__in=live.values("environment__domain"))
    if pause := pauses.select_related("domain").first():
        return Idle(
            f"Your reviewing in {pause.domain} is paused",
            "Routine quality checks found a run of answers that differ from the confirmed ones. An admin will look at "
            "your recent work and can lift the pause. If you think it is a mistake, raise a concern.",
        )
    environments = working_grants().filter(user=user).values("environment")
    if Case.objects.filter(environment__in=environments, state=Case.State.OPEN, turn__isnull=False).exists():
        return Idle(
            "You have done all that you can for now",
            "Each attempt that is still open is one that you have already seen, or one that someone else is reading. "
            "Some may come back to you later.",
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
        return Idle(
            "You have not been assigned any work yet",
            "An admin first records your field of expertise. A researcher then assigns you to a task in that field.",
        )
    if grants.filter(revoked_at=None, expires_at__gt=timezone.now()).exists():
        return Idle(
            "Your clearance or vetting no longer covers your work",
            "Ask an admin to check your clearance and to renew the record of your expertise.",
        )
    return Idle("Your access has ended", "It expired or was withdrawn. The researcher who assigned you can renew it.")
