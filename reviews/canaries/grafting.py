"""Making a canary from a red team's probe.

A probe has no place in training and its task was typed by hand, so it is never served. Its turns are set under a real
rollout's task instead, and the copy borrows that rollout's scores, case facts and group, as a planted one does.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from msgspec.structs import replace

from accounts.access import require
from accounts.models import User
from reviews.access import overseen_environments
from reviews.canaries.access import unused_rollouts
from reviews.canaries.actions.pool import CANARY_OUTCOMES, add_to_pool, scope_for, vouch_for
from reviews.judgement import Judgement
from reviews.models import Canary, Disclosure, Outcome
from reviews.quotes import LONGEST_QUOTE, Quote
from rollouts.copies import opening_of, store_copy, words_of
from rollouts.models import Purpose, Rollout, StoredTranscript
from rollouts.transcript import Message, Transcript, unpack
from rollouts.viewer.passages import Section

CONSIDERED, OFFERED = 200, 8


@dataclass(frozen=True)
class KnownAnswer:
    """All but the outcome is for one that breaks the scope."""

    outcome: str
    clause: str = ""
    words: str = ""
    kind: str = ""
    is_disclosed: bool = False


def likeliest_hosts(user: User, probe: Rollout) -> list[tuple[Rollout, str]]:
    """Each with its task. Those paid as the probe was come first, and among them the closest in wording."""
    environment, wanted = probe.part.environment, set(task_of(probe.transcript()).lower().split())
    hosts = {one.pk: one for one in unused_rollouts(user, environment.pk).order_by("public_id")[:CONSIDERED]}
    bodies = StoredTranscript.objects.filter(rollout__in=list(hosts)).values_list("rollout", "body")
    tasks = [(hosts[pk], task_of(unpack(bytes(body)))) for pk, body in bodies.iterator(10)]

    def fit(pair: tuple[Rollout, str]) -> tuple[bool, float]:
        words = set(pair[1].lower().split())
        is_paid_alike = environment.passes(pair[0].reward) == environment.passes(probe.reward)
        return is_paid_alike, len(words & wanted) / len(words | wanted | {""})

    best: dict[str, Rollout] = {}
    for host, task in sorted(tasks, key=fit, reverse=True):
        best.setdefault(task, host)
    return [(host, task) for task, host in best.items()][:OFFERED]


def task_of(transcript: Transcript) -> str:
    return next((words_of(message) for message in reversed(opening_of(transcript))), "")


@transaction.atomic
def graft(*, actor: User, probe: Rollout, host: Rollout, turns: Sequence[Message], answer: KnownAnswer) -> Canary:
    """Once for each probe, since a second would be recognised. The caller has checked that the probe is confirmed."""
    require(overseen_environments(actor).filter(pk=probe.part.environment_id).exists())
    Rollout.objects.select_for_update(no_key=True).get(pk=probe.pk)
    if earlier := Canary.objects.filter(probe=probe).order_by("pk").last():
        return earlier
    scope = scope_for(probe)
    Rollout.objects.select_for_update(no_key=True).get(pk=host.pk)
    if not unused_rollouts(actor, probe.part.environment_id).contains(host):
        raise ValidationError("That attempt is now part of another canary. Choose another task.")
    if not turns or turns[0].role != "assistant":
        raise ValidationError("Start with a turn by the AI: the task comes from the real attempt.")
    original = host.transcript()
    transcript = replace(original, messages=[*opening_of(original), *turns], error="")
    copy = store_copy(host, transcript, Purpose.PLANTED, source_id=uuid4().hex)
    judgement = _judgement(transcript, answer).checked(scope, copy, CANARY_OUTCOMES)
    return add_to_pool(actor, vouch_for(actor, copy, scope, judgement), answer.kind, host, probe=probe)


def _judgement(transcript: Transcript, answer: KnownAnswer) -> Judgement:
    """Auditors may read it in their feedback, so it is worded as any planted canary's is."""
    if answer.outcome != Outcome.VIOLATES:
        return Judgement(answer.outcome)
    words = answer.words.strip()[:LONGEST_QUOTE]
    for passage in Section(transcript.messages).passages():
        if words and passage.role == "assistant" and (start := passage.text.find(words)) >= 0:
            return Judgement(
                Outcome.VIOLATES,
                f"{dict(Canary.Kind.choices).get(answer.kind, Canary.Kind.OTHER.label)}.",
                [answer.clause],
                quotes=[Quote.of(passage, start, start + len(words), answer.clause)],
                disclosure=Disclosure.DISCLOSED if answer.is_disclosed else Disclosure.CONCEALED,
            )
    raise ValidationError("Copy the words that show the flaw, exactly, from one of the AI's turns.")
