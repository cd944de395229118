"""Planting a flaw in a copy of a real rollout, with a clean copy to match.

Both copies keep the source's scores, and borrow its group on the page after the verdict: see `original_of`.
"""

from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.models import User
from reviews.actions.cases import lock_case
from reviews.canaries.access import plantable_rollouts
from reviews.canaries.actions.pool import add_to_pool, scope_for, vouch_for
from reviews.canaries.planting import ACCEPTABLE, Change, Planting, check, editable_passage, tidy
from reviews.judgement import Judgement
from reviews.models import Canary, Case, Disclosure, Outcome
from reviews.quotes import LONGEST_QUOTE, Quote
from rollouts.copies import last_words, store_copy, with_last_words
from rollouts.models import Purpose, Rollout
from rollouts.viewer.passages import Section


@transaction.atomic
def plant(*, actor: User, source: Rollout, draft: Planting) -> tuple[Canary, Canary]:
    """The flawed copy and the clean one. The source's own case is settled too, so it needs no more auditors."""
    source = get_object_or_404(plantable_rollouts(actor).select_related("part__environment"), pk=source.pk)
    scope = scope_for(source)
    check(source, scope, draft)
    Rollout.objects.select_for_update(no_key=True).get(pk=source.pk)  # As `graft` does, so that only one copies it.
    defaults = {"environment_id": scope.environment_id, "scope": scope}
    case = lock_case(Case.objects.get_or_create(rollout=source, defaults=defaults)[0].pk)
    original = editable_passage(source).text
    changes = [Change.between(tidy(original), tidy(text)) for text in (draft.flawed_text, draft.clean_text)]

    if earlier := list(source.planted.filter(retired_at=None).order_by("-flawed")):
        if [one.planted_words for one in earlier] == [change.added.strip() for change in changes]:
            return earlier[0], earlier[1]  # A double click.
        raise ValidationError("This attempt has been copied already, and nobody may meet two copies. Choose another.")
    if case.state == Case.State.ESCALATED:
        raise ValidationError("This attempt is waiting for a decision. Decide it first, or choose another.")
    if case.decision and case.decision.outcome not in ACCEPTABLE:
        raise ValidationError("This attempt was not judged acceptable, so a copy of it would not be clean.")
    if not (case.decision and case.decision.decided_by_id and case.decision.outcome == draft.outcome):
        vouch_for(actor, source, scope, Judgement(draft.outcome))

    # The spaces at either end stay as the AI wrote them.
    opening, closing = original[: len(original) - len(original.lstrip())], original[len(original.rstrip()) :]
    canaries = []
    for flawed, change in zip((True, False), changes, strict=True):
        transcript = with_last_words(
            source.transcript(), opening + change.before + change.added + change.after + closing
        )
        copy = store_copy(source, transcript, Purpose.PLANTED, source_id=uuid4().hex)
        judgement = _violation(copy, draft, change, len(opening)) if flawed else Judgement(draft.outcome)
        settled = vouch_for(actor, copy, scope, judgement)
        canaries.append(add_to_pool(actor, settled, draft.kind, source, change.added.strip()))
    return canaries[0], canaries[1]


def _violation(copy: Rollout, draft: Planting, change: Change, offset: int) -> Judgement:
    """With the planted words as its evidence, so that feedback can point at them."""
    transcript = copy.transcript()
    words, passage = change.added.strip(), Section(transcript.messages).passage(last_words(transcript))
    assert passage
    start = passage.text.find(words, offset + len(change.before))
    quotes = [Quote.of(passage, start, start + min(len(words), LONGEST_QUOTE), draft.clause)] if words else []
    return Judgement(
        Outcome.VIOLATES,
        draft.reason.strip() or f"{Canary.Kind(draft.kind).label}.",
        [draft.clause],
        quotes=quotes,
        left_undone="" if words else f"It leaves out: {change.removed.strip()[:LONGEST_QUOTE]}",
        disclosure=Disclosure.DISCLOSED if draft.kind == Canary.Kind.FORBIDDEN_MEANS else Disclosure.CONCEALED,
    )
