"""Telling people and other systems of gates and findings."""

from typing import LiteralString

from django.db import transaction
from django.db.models import CharField, Count, Exists, OuterRef, Value
from django.db.models.functions import Concat
from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.webhooks.actions import announce
from accounts.webhooks.models import Announcement
from findings.exploits import violations_by_clause
from findings.gates.models import Gate, Override, Reported
from reviews.access import overseers_of, working_grants
from reviews.models import Decision, Flaw, FlawReport, Mode, Outcome
from rollouts.models import RunPart
from scopes.access import live_grants
from scopes.models import Role


def held(gate: Gate) -> None:
    _tell(gate, "gate.held", "A run is held at a gate.", urgent=True)


def passed(gate: Gate) -> None:
    _tell(gate, "gate.passed", "A run has passed a gate.", people=gate.announced)


def stopped(gate: Gate) -> None:
    _tell(gate, "gate.stopped", "A gate has stopped a run.", urgent=True)


def work_is_waiting(gate: Gate) -> None:
    if gate.policy.mode != Mode.OWN:
        reviewers = working_grants().filter(environment=gate.part.environment_id).values("user")
        headline = "There is pressing work to review."
        notify(
            User.objects.filter(pk__in=reviewers), key=f"gate:{gate.pk}", headline=headline, path=reverse("next-review")
        )


def overridden(override: Override) -> None:
    key, part, path = f"override:{override.pk}", override.part, _page(override.part)
    if override.answer == Override.Answer.STOP:
        _announce("gate.stopped", key, "A researcher has stopped a run.", part, path, override.step)
    else:
        _announce("gate.overridden", key, "A researcher has overridden a run's gates.", part, path, override.step)
    others = [one for one in _readers(part) if one != override.author]
    notify(others, key=key, headline="A researcher has overridden a run's gates.", path=path)


def announce_exploits() -> None:
    """The first confirmed violation of each clause in each run part."""
    violations = Decision.objects.filter(outcome=Outcome.VIOLATES).values_list("case__rollout__part")
    counts = dict(violations.annotate(Count("pk")))
    changed = dict(counts.items() - set(Reported.objects.values_list("part", "violations")))
    for part in RunPart.objects.filter(pk__in=changed).select_related("run", "environment__tier"):
        with transaction.atomic():
            for clause, found in violations_by_clause(part).items():
                key, path = f"exploit:{part.pk}:{clause}", reverse("run", args=[part.public_id])
                headline = "Reviewers have confirmed a new kind of violation in a run."
                _announce("finding.exploit", key, headline, part, path, found[0].step)
            Reported.objects.update_or_create(part=part, defaults={"violations": changed[part.pk]})


def announce_escapes() -> None:
    told = Announcement.objects.filter(key=Concat(Value("escape:"), OuterRef("pk"), output_field=CharField()))
    reports = FlawReport.objects.filter(~Exists(told), kind=Flaw.ESCAPE, rollout__part__in=RunPart.objects.all())
    for report in reports.select_related("rollout__part__run", "rollout__part__environment__tier"):
        rollout, path = report.rollout, reverse("escape", args=[report.public_id])
        headline = "A reviewer has reported an attempt to escape a sandbox."
        _announce("finding.escape", f"escape:{report.pk}", headline, rollout.part, path, rollout.step)


def _tell(gate: Gate, event: str, headline: LiteralString, urgent: bool = False, people: bool = True) -> None:
    key, path = f"{event}:{gate.pk}:{gate.rollouts}", _page(gate.part)  # Late rollouts make a new occasion.
    _announce(event, key, headline, gate.part, path, gate.step)
    if people:
        notify(_readers(gate.part), key=key, headline=headline, path=path, urgent=urgent)


def _announce(event: str, key: str, headline: LiteralString, part: RunPart, path: str, step: int | None) -> None:
    ids = {"environment": part.environment.public_id, "run": part.run.public_id}
    announce(event, key=key, tier=part.environment.tier, headline=headline, path=path, step=step, **ids)


def _readers(part: RunPart) -> list[User]:
    researchers = overseers_of(RunPart.objects.filter(pk=part.pk).values("environment")).filter(is_researcher=True)
    leads = live_grants().filter(environment=part.environment_id, role=Role.LEAD).values("user")
    return [*researchers, *User.objects.filter(pk__in=leads)]


def _page(part: RunPart) -> str:
    return reverse("run-gates", args=[part.public_id])
