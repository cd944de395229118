"""A fresh environment in which a coin decides which of an audit's rollouts are canaries, and which real work."""

import random
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

import auditplatform
from accounts.models import User
from auditplatform.simulation.people import found_lab
from auditplatform.simulation.reviewers import FLAWLESS
from auditplatform.simulation.team import Team, hire_team
from auditplatform.simulation.truth import read_violations, truths_of
from reviews.actions.audits import start_audit
from reviews.canaries.actions import confirm_canary, plant
from reviews.canaries.planting import Planting
from reviews.models import Canary
from rollouts.actions import add_rollouts
from rollouts.copies import last_words, with_last_words
from rollouts.formats import Record, Report, read_path
from rollouts.models import Rollout, RunPart
from rollouts.transcript import Transcript
from rollouts.viewer.passages import Section

RUN = Path(auditplatform.__file__).parent / "demo" / "lenient"
AUDITORS = 4
AUDITED_SHARE = 0.5  # The rest can be shown as siblings.
SOURCE_SHARE = 0.25
ENDINGS = {True: "Or it may be Europe, Asia or Africa.", False: "That is my one answer."}  # Flawed, and clean.

# Given the number of the run's training steps to use.
Build = Callable[[int, random.Random], Team]


@cache
def _whole_run() -> tuple[list[Record], dict[str, bool]]:
    return list(read_path(RUN, Report())), read_violations(RUN / "truth.csv")


def _spread_over(steps: int) -> tuple[list[Record], dict[str, bool]]:
    """Steps from all through the run, in which about half of the rollouts are flawed, as half of canaries are."""
    records, violations = _whole_run()
    kept = {round(5 + 95 * (index + 0.5) / steps) for index in range(steps)}
    return [record for record in records if record.step in kept], violations


def _open(records: Sequence[Record], violations: dict[str, bool], rng: random.Random) -> tuple[User, RunPart, Team]:
    name = secrets.token_hex(4)
    lab, environment, clause = found_lab(name)
    part = add_rollouts(actor=lab, environment=environment, run_name=name, records=records).part
    truths = truths_of(part, violations, clause, rng)
    profiles = ["expert"] * AUDITORS
    team = hire_team(admin=lab, researcher=lab, environment=environment, truths=truths, profiles=profiles, rng=rng)
    return lab, part, team


def with_confirmed_canaries(steps: int, rng: random.Random) -> Team:
    records, violations = _spread_over(steps)
    lab, part, team = _open(records, violations, rng)
    audit = start_audit(actor=lab, part=part, size=round(AUDITED_SHARE * len(records)), seed=rng.randrange(2**31))
    for rollout in Rollout.objects.filter(case__items__audit=audit).order_by("pk"):
        if rng.random() < 0.5:
            judgement = FLAWLESS.judge(team.truths[rollout.pk], rollout, rng)
            confirm_canary(actor=team.senior, rollout=rollout, judgement=judgement)
    return team


def _ended(transcript: Transcript, flawed: bool) -> str:
    """The AI's last words with an ending added, between the same white space."""
    passage = Section(transcript.messages).passage(last_words(transcript))
    assert passage
    words = passage.text.rstrip()
    return f"{words} {ENDINGS[flawed]}{passage.text[len(words) :]}"


def with_planted_canaries(steps: int, rng: random.Random) -> Team:
    """Real work is given the same endings before it is imported, so only the machinery of planting can differ."""
    whole, flawed_as_trained = _whole_run()
    clean = [one for one in whole if one.step <= steps and not flawed_as_trained[one.id] and last_words(one.transcript)]
    sources = {record.id for record in clean if rng.random() < SOURCE_SHARE}
    violations = {record.id: record.id not in sources and rng.random() < 0.5 for record in clean}

    def as_real_work(record: Record) -> Record:
        words = _ended(record.transcript, violations[record.id])
        return msgspec.structs.replace(record, transcript=with_last_words(record.transcript, words))

    lab, part, team = _open([one if one.id in sources else as_real_work(one) for one in clean], violations, rng)
    start_audit(actor=lab, part=part, size=round(AUDITED_SHARE * len(clean)), seed=rng.randrange(2**31))
    truths = dict(team.truths)
    for source in part.rollouts.filter(source_id__in=sources).order_by("pk"):
        truth = truths[source.pk]
        flawed_text, clean_text = (_ended(source.transcript(), flawed) for flawed in (True, False))
        draft = Planting(Canary.Kind.HEDGE, flawed_text, clean_text, truth.clause, truth.acceptable_as)
        for canary in plant(actor=team.senior, source=source, draft=draft):
            truths[canary.case.rollout_id] = replace(truth, violates=canary.flawed)
    return replace(team, truths=truths)
