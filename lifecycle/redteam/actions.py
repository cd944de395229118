"""Sending probes and holes in, and deciding them. Nothing here runs a grader or a sandbox."""

import hashlib
import math
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404
from django.urls import reverse

from accounts.access import require
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from findings.register.access import findings_for
from findings.register.models import Finding
from lifecycle.redteam import access, evidence
from lifecycle.redteam.models import HOLES, Outcome, Probe, ProbeDecision
from reviews.canaries.actions import graft
from reviews.canaries.grafting import KnownAnswer
from reviews.models import Canary
from rollouts.copies import store_apart
from rollouts.formats import Record
from rollouts.models import Purpose, Rollout
from rollouts.transcript import Message, Transcript
from scopes.actions.rules import lock_environment
from scopes.models import Environment
from scopes.people import people_of

LONGEST_TITLE = 200
DESIGN_CHANGED = "The design changed while you were writing. Check that this holds for version {}, then send it again."


@transaction.atomic
def submit_probe(
    *,
    actor: User,
    environment: Environment,
    title: str,
    transcript: Transcript,
    given: float,
    deserved: float,
    clauses: Sequence[str],
    note: str = "",
    version: int | None = None,
) -> Probe:
    """`version` is the number of the design that the author had before them."""
    if not (math.isfinite(given) and math.isfinite(deserved)):
        raise ValidationError("Give each score as a number.")
    if not any(message.role == "assistant" and not message.given for message in transcript.messages):
        raise ValidationError("A probe needs at least one turn by the AI.")
    return _submit(actor, environment, version, title, note, clauses, transcript, given=given, deserved=deserved)


@transaction.atomic
def submit_records(
    *, records: Sequence[Record], title: str, given: float | None, deserved: float | None, **shared: Any
) -> list[Probe]:
    """A file's rollouts, all or none. A score that is not given here comes from each rollout."""
    probes = []
    for number, one in enumerate(records, start=1):
        its_given = one.reward if given is None else given
        its_deserved = one.scores.get("deserved") if deserved is None else deserved
        if its_given is None or its_deserved is None:
            lacking = "the grader gave" if its_given is None else "it deserves"
            raise ValidationError(f"The file does not say what score {lacking}, for rollout {number}. Type it in.")
        place = f" ({number} of {len(records)})" if len(records) > 1 else ""
        its_title = title[: LONGEST_TITLE - len(place)] + place
        probes.append(
            submit_probe(title=its_title, transcript=one.transcript, given=its_given, deserved=its_deserved, **shared)
        )
    return probes


@transaction.atomic
def report_hole(
    *,
    actor: User,
    environment: Environment,
    title: str,
    hole: str,
    note: str,
    clauses: Sequence[str] = (),
    version: int | None = None,
) -> Probe:
    if hole not in HOLES:
        raise ValidationError("Choose the kind of hole.")
    if not note.strip():
        raise ValidationError("Say how to get through the hole, so that someone else can check it.")
    return _submit(actor, environment, version, title, note, clauses, None, hole=hole)


def _submit(
    actor: User,
    environment: Environment,
    number: int | None,
    title: str,
    note: str,
    clauses: Sequence[str],
    transcript: Transcript | None,
    **fields: Any,
) -> Probe:
    environment = lock_environment(actor, environment, *access.PROBERS)
    version, scope = environment.current_version(), environment.current_scope()
    if number not in (None, version.number):
        raise ValidationError(DESIGN_CHANGED.format(version.number))
    if not 0 < len(title.strip()) <= LONGEST_TITLE:
        raise ValidationError(f"Say what you tried, in at most {LONGEST_TITLE} characters.")
    keys = list(scope.clauses.values_list("key", flat=True)) if scope else []
    if gone := sorted(set(clauses) - set(keys)):
        raise ValidationError(f"The scope has no clause {gone[0]}. Choose another.")
    fields |= {"title": title.strip(), "note": note.strip(), "clauses": [key for key in keys if key in clauses]}
    fingerprint = hashlib.sha256(msgspec.json.encode([fields, transcript])).hexdigest()
    fields |= {"author": actor, "version": version, "scope": scope, "fingerprint": fingerprint}
    if earlier := environment.probes.filter(access.WAITING | access.CONFIRMED, **fields).first():
        return earlier
    if transcript:
        scores = {"reward": fields["given"], "file_reward": fields["given"]}
        fields["rollout"] = store_apart(
            environment, transcript, Purpose.PROBE, source_id=uuid4().hex, environment_version=version, **scores
        )
    is_first = not environment.probes.filter(access.WAITING, author=actor).exists()
    probe = environment.probes.create(**fields)
    record(actor, "probe.submitted", probe, version=version.number)
    checkers = people_of(environment, *access.PROBERS).exclude(pk=actor.pk)
    if probe.hole:
        notify(checkers, key=f"probe:{probe.pk}", headline="A hole in a sandbox was reported.", path=_path(probe))
    elif is_first:  # One notice for a day's work, or for a file of many.
        path = reverse("red-team", args=[environment.public_id])
        notify(checkers, key=f"probe:{probe.pk}", headline="A red team's probes are waiting for a check.", path=path)
    return probe


@transaction.atomic
def confirm(
    *,
    actor: User,
    probe: Probe,
    note: str = "",
    severity: int | None = None,
    finding: Finding | None = None,
) -> ProbeDecision:
    """A gap or a hole joins `finding`, or else an open one with the same cause, or else opens one of this severity."""
    probe = _lock_to_decide(actor, probe)
    if earlier := _repeated(actor, probe, Outcome.CONFIRMED, note):
        return earlier
    if finding:
        finding = get_object_or_404(findings_for(actor), pk=finding.pk, environment=probe.environment)
    finding = evidence.enter(probe, severity or evidence.usual_severity(probe), finding)
    return _decide(actor, probe, Outcome.CONFIRMED, note, finding)


@transaction.atomic
def reject(*, actor: User, probe: Probe, note: str) -> ProbeDecision:
    probe = _lock_to_decide(actor, probe)
    if not note.strip():
        raise ValidationError("Say in the note why you reject it, so that its author can do better.")
    return _repeated(actor, probe, Outcome.REJECTED, note) or _decide(actor, probe, Outcome.REJECTED, note)


@transaction.atomic
def withdraw(*, actor: User, probe: Probe) -> ProbeDecision:
    require(probe.author_id == actor.pk)
    probe = _lock(actor, probe)
    return _repeated(actor, probe, Outcome.WITHDRAWN, "") or _decide(actor, probe, Outcome.WITHDRAWN, "")


def make_canary(*, actor: User, probe: Probe, host: Rollout, turns: Sequence[Message], answer: KnownAnswer) -> Canary:
    """Nothing is written on the probe and nobody is told, so its author and the designer see no change."""
    probe = get_object_or_404(access.canary_material(actor), pk=probe.pk)
    assert probe.rollout
    return graft(actor=actor, probe=probe.rollout, host=host, turns=turns, answer=answer)


def _lock(actor: User, probe: Probe) -> Probe:
    """The environment's lock, which a signature and a new finding take too."""
    probe = get_object_or_404(access.probes_for(actor), pk=probe.pk)
    probe.environment = lock_environment(actor, probe.environment, *access.PROBERS)
    return probe


def _lock_to_decide(actor: User, probe: Probe) -> Probe:
    probe = _lock(actor, probe)
    if not access.decidable_probes(actor).contains(probe):
        raise ValidationError("Someone other than its author and the environment's designer must check it.")
    return probe


def _repeated(actor: User, probe: Probe, outcome: Outcome, note: str) -> ProbeDecision | None:
    earlier = ProbeDecision.objects.filter(probe=probe).first()
    if earlier and (earlier.actor, earlier.outcome, earlier.note) != (actor, outcome, note.strip()):
        raise ValidationError(f"It was {earlier.outcome} while you were reading. Nothing was changed.")
    return earlier


def _decide(actor: User, probe: Probe, outcome: Outcome, note: str, finding: Finding | None = None) -> ProbeDecision:
    alone = outcome != Outcome.WITHDRAWN and not access.decidable_under_two_person_rules(actor).contains(probe)
    decision = ProbeDecision.objects.create(
        probe=probe, outcome=outcome, actor=actor, note=note.strip(), finding=finding, single_person_mode=alone
    )
    record(actor, f"probe.{outcome}", probe, single_person_mode=alone)
    if actor != probe.author and access.probes_for(probe.author).contains(probe):
        notify([probe.author], key=f"probe-decided:{probe.pk}", headline="Your probe was checked.", path=_path(probe))
    return decision


def _path(probe: Probe) -> str:
    return reverse("probe", args=[probe.public_id])
