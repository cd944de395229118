"""The home page: what is waiting for this person, in every role that they hold."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize, truncatechars
from django.urls import reverse

from accounts.access import current_vettings, people_for
from accounts.http import Request
from accounts.models import User
from auditplatform.navigation import roles_of
from findings.progress import with_progress
from reviews.access import audits_for, concerns_to_answer, escapes_for, inbox_of
from reviews.actions.dispatch import work_for
from reviews.idle import why_idle
from reviews.models import Assignment, Pause
from rollouts.access import run_parts_for
from rollouts.totals import with_totals
from scopes.access import live_grants
from scopes.models import REVIEWING_ROLES, Role

ESCAPES_LISTED = 5  # The banner counts them all, and leads to the rest.


@dataclass(frozen=True)
class Step:
    title: str
    detail: str
    action: str = ""
    url: str = ""
    urgent: bool = False


def home(request: Request) -> HttpResponse:
    user = request.user
    roles = roles_of(user)
    sees_runs = user.is_researcher or Role.LEAD in roles
    context = {
        "steps": [
            *_escapes(user),
            *_for_researchers(user),
            *_for_reviewers(user, roles),
            *_for_builders(user),
            *_for_managers(user),
        ],
        "audits": with_progress(audits_for(user))[:8] if sees_runs else [],
        "parts": with_totals(run_parts_for(user))[:6] if sees_runs else [],
        "grants": live_grants().filter(user=user).select_related("environment").order_by("environment__name"),
    }
    return render(request, "site/home.html", context)


def _count(number: int, noun: str) -> str:
    return f"{intcomma(number)} {noun}{pluralize(number)}"


def _escapes(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    waiting = escapes_for(user).filter(acknowledgement=None).select_related("rollout__part__environment")
    for report in waiting[:ESCAPES_LISTED]:
        title = f"An attempt to escape the sandbox of {report.rollout.part.environment}"
        url = reverse("escape", args=[report.public_id])
        yield Step(title, f"A reviewer wrote: “{truncatechars(report.note, 240)}”", "Read the transcript", url, True)


def _for_researchers(user: User) -> Iterator[Step]:
    if not user.is_researcher:
        return
    parts = run_parts_for(user).filter(step_summaries__isnull=False)
    if not parts.exists():
        detail = "Upload the files that your trainer or evaluation tool wrote. You can judge the first one right away."
        yield Step("Import your first run", detail, "Import rollouts", reverse("upload"))
    elif part := parts.filter(audits=None).select_related("run").last():
        detail = "Nobody has audited it, so nothing is known of what it taught."
        yield Step(f"Audit {part.run}", detail, "Open the run", reverse("run", args=[part.public_id]))


def _for_reviewers(user: User, roles: set[str]) -> Iterator[Step]:
    if cases := inbox_of(user).count():
        detail = "Each keeps its audit provisional until you decide it."
        yield Step(f"{_count(cases, 'case')} to decide", detail, "Open the escalations", reverse("escalations"))
    if concerns := concerns_to_answer(user).filter(answered_at=None).count():
        yield Step(
            f"{_count(concerns, 'concern')} to answer", "Someone is waiting to hear.", "Read", reverse("concerns")
        )
    has_site_role = user.is_admin or user.is_researcher or user.is_vendor_manager
    if user.assignments.filter(state=Assignment.State.LEASED).exists() or work_for(user).cases.exists():
        detail = "Read what an AI did, and judge it against what the task should teach. Take the time that it needs."
        yield Step("Attempts are waiting for your review", detail, "Start reviewing", reverse("next-review"))
    elif roles & set(REVIEWING_ROLES) or not (roles or has_site_role):
        idle = why_idle(user)
        yield Step(idle.headline, idle.explanation)


def _for_builders(user: User) -> Iterator[Step]:
    for grant in (
        live_grants().filter(user=user, role__in=[Role.DESIGNER, Role.RED_TEAMER]).select_related("environment")
    ):
        environment = grant.environment
        if grant.role == Role.DESIGNER:
            detail = "Auditors judge every attempt against it, so each gap in it becomes a disagreement."
            url = reverse("edit-scope", args=[environment.public_id])
            yield Step(f"Keep the scope of {environment} sharp", detail, "Edit the scope", url)
        else:
            detail = (
                "Read its prompt, sandbox and grader beside the scope, and look for what would pass but should not."
            )
            url = reverse("environment-design", args=[environment.public_id])
            yield Step(f"Look for holes in {environment}", detail, "Read its design", url)


def _for_managers(user: User) -> Iterator[Step]:
    people = people_for(user).filter(is_active=True)
    if paused := Pause.objects.filter(auditor__in=people, lifted_at=None).count():
        detail = "Their answers on canaries tripped the pause rule. A pause is a prompt to look, not proof."
        yield Step(f"{_count(paused, 'auditor')} paused", detail, "See the calibration", reverse("calibration"))
    if not user.is_admin:
        return
    outsiders = people.filter(is_admin=False, is_researcher=False, is_vendor_manager=False)
    unvetted = outsiders.exclude(pk__in=current_vettings().values("user")).exclude(pk__in=live_grants().values("user"))
    if not outsiders.exists():
        detail = "A panel needs two auditors and a senior. You record each one's field, and a researcher assigns them."
        yield Step("Invite your experts", detail, "Invite someone", reverse("invitations"))
    elif person := unvetted.first():
        detail = "Nobody can be assigned to an environment until their expertise is on record."
        yield Step(f"Vet {person}", detail, "Open their record", reverse("person", args=[person.public_id]))
