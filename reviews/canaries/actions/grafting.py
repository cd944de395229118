"""Making a canary from a red team's probe.

A probe has no place in training and its task was typed by hand, so it is never served. Its turns are set under a real
rollout's task instead, and the copy borrows that rollout's scores, case facts and group, as a planted one does.
"""

from collections.abc import Sequence
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from msgspec.structs import replace

from accounts.access import require
from accounts.models import User
from reviews.access import overseen_environments
from reviews.canaries.access import unused_rollouts
from reviews.canaries.actions.pool import CANARY_OUTCOMES, add_to_pool, scope_for, vouch_for
from reviews.canaries.grafting import KnownAnswer
from reviews.judgement import Judgement
from reviews.models import Canary, Disclosure, Outcome
from reviews.quotes import LONGEST_QUOTE, Quote
from rollouts.copies import opening_of, store_copy
from rollouts.models import Purpose, Rollout
from rollouts.transcript import Message, Transcript
from rollouts.viewer.passages import Section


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
