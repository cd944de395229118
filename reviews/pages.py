"""View objects: what a template is given in place of rows that it could wander through."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from string import ascii_uppercase

from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from reviews.models import Assignment, Case, Verdict
from rollouts.models import Rollout, StoredTranscript
from rollouts.reads import note_transcripts
from rollouts.transcript import Transcript, unpack
from rollouts.viewer.data import find_json, plain_label, render_data
from rollouts.viewer.page import excerpt
from rollouts.viewer.text import marked
from scopes.models import Environment

LONGEST_TABLE = 100_000  # Characters. More would slow the page.
REWARD_PREFIX = re.compile(r"^(?:r|rewards?)[_/](?=[^\W\d_]{2})")


@dataclass(frozen=True)
class Score:
    """What the grader made of a rollout. Built only once the reader's own verdict is stored."""

    reward: float | None
    pass_mark: float | None
    lower_is_better: bool
    paid: bool | None
    parts: list[tuple[SafeString, float | None]]
    explanation: SafeString
    reference: SafeString


def score_of(rollout: Rollout, environment: Environment, transcript: Transcript) -> Score:
    return Score(
        reward=rollout.reward,
        pass_mark=environment.pass_mark,
        lower_is_better=environment.lower_is_better,
        paid=environment.passes(rollout.reward),
        parts=list(zip(_plain_names(rollout.scores), rollout.scores.values(), strict=True)),
        explanation=_readable(transcript.explanation),
        reference=_readable(transcript.reference),
    )


def _plain_names(names: Collection[str]) -> list[SafeString]:
    """`r_actions` reads "Actions", unless two scores would then share a name."""
    words = [plain_label(REWARD_PREFIX.sub("", name)) for name in names]
    plain = [capfirst(name) or "" for name in words]
    return [marked(name) for name in (plain if len(set(plain)) == len(plain) else names)]


def _readable(text: str) -> SafeString:
    """JSON as a labelled table, between whatever words stand around it."""
    if len(text) <= LONGEST_TABLE and (found := find_json(text)):
        start, end, value = found
        return format_html("{}{}{}", _words(text[:start].strip()), render_data(value), _words(text[end:].strip()))
    return _words(text)


def _words(text: str) -> SafeString:
    return format_html('<div class="typed">{}</div>', marked(text)) if text else SafeString()


def listed(rollouts: Iterable[Rollout], length: int = 160) -> list[tuple[Rollout, SafeString]]:
    """Each with the start of the AI's last words. Transcripts are fetched a few at a time, since one can be huge."""
    rollouts = list(rollouts)
    note_transcripts(*(rollout.pk for rollout in rollouts))
    bodies = StoredTranscript.objects.filter(rollout__in=rollouts).values_list("rollout", "body")
    words = {pk: excerpt(unpack(bytes(body)), length) for pk, body in bodies.iterator(10)}
    return [(rollout, words[rollout.pk]) for rollout in rollouts]


@dataclass(frozen=True)
class Opinion:
    """One reviewer's verdicts on a case, or their reason to skip it, without their name."""

    alias: str
    verdicts: list[Verdict]
    skip_reason: str
    voided: bool
    simulated: bool


def opinions_on(case: Case) -> list[Opinion]:
    """Answers given on it as a canary are left out, unless their author went on to dispute it."""
    finished = (
        case.assignments.filter(state__in=[Assignment.State.DONE, Assignment.State.SKIPPED])
        .select_related("auditor")
        .prefetch_related("verdicts")
        .order_by("finished_at")
    )
    heard = [one for one in finished if one.canary_id is None or len(one.verdicts.all()) > 1]
    return [
        Opinion(
            alias=f"Reviewer {ascii_uppercase[index] if index < len(ascii_uppercase) else index + 1}",
            verdicts=list(assignment.verdicts.all()),
            skip_reason=assignment.skip_reason,
            voided=assignment.voided_by_id is not None,
            simulated=assignment.auditor.is_simulated,
        )
        for index, assignment in enumerate(heard)
    ]
