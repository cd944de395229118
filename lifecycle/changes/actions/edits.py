"""An author's edit of a scope, from a page, a file or the API: saved at once where that is allowed, or proposed."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User
from accounts.trail import record
from lifecycle.changes import access
from lifecycle.changes.actions import proposals
from lifecycle.changes.actions.impact import tell_of_touched_cases
from lifecycle.changes.models import Proposal
from lifecycle.changes.wording import Merged, Wording, compare, merge
from scopes.access import AUTHORS
from scopes.actions.rules import lock_environment
from scopes.actions.scopes import checked_wording, write_scope
from scopes.drafts import TEMPLATE_CLAUSES, TEMPLATE_PURPOSE, ClauseDraft
from scopes.models import Environment, ScopeVersion


class ChangedTwiceError(ValidationError):
    """Someone else changed the same words first. `merged` has their other changes, and this author's words."""

    def __init__(self, theirs: ScopeVersion, merged: Merged) -> None:
        self.theirs, self.merged = theirs, merged
        self.keys = ", ".join(conflict.key for conflict in merged.conflicts)
        super().__init__(
            f"{theirs.author} saved version {theirs.number} while you were editing, and you both changed {self.keys}. "
            "Yours is not saved yet. The form holds your words, with their other changes worked in. Compare it with "
            "theirs, then save again."
        )


@transaction.atomic
def change_scope(
    *, actor: User, environment: Environment, based_on: int, purpose: str, clauses: Sequence[ClauseDraft], note: str
) -> ScopeVersion | Proposal:
    """The proposal, or else the version now in force. `based_on` is the version that was edited, or 0 for none."""
    environment = lock_environment(actor, environment, *AUTHORS)
    current = environment.current_scope()
    if current is None:
        return write_scope(actor=actor, environment=environment, purpose=purpose, clauses=clauses, change_note=note)
    now = Wording.of_scope(current)
    base = Wording.of_scope(proposals.edited_version(environment, based_on)) if based_on else _template_within(now)
    ours = (base if based_on else now).edited(*checked_wording(purpose, clauses))
    merged = merge(base, ours, now)
    is_news = bool(compare(now, merged.wording))
    needs_approval = access.needs_approval(actor, environment)
    if merged.conflicts and not (needs_approval and based_on):  # A proposal leaves the choice to its approver.
        raise ChangedTwiceError(current, merged)
    if not is_news and (needs_approval or based_on != current.number):
        return current
    if needs_approval:
        number, words = (based_on, ours) if based_on else (current.number, merged.wording)
        return proposals.propose(
            actor=actor,
            environment=environment,
            based_on=number,
            purpose=words.purpose,
            clauses=words.clauses,
            note=note,
        )
    return _save(actor, current, ours if based_on == current.number else merged.wording, note)


def _template_within(scope: Wording) -> Wording:
    """What two people who both wrote a first version still share."""
    template = scope.edited(TEMPLATE_PURPOSE, TEMPLATE_CLAUSES)
    return Wording(template.purpose, [one for one in template.clauses if one.key])


def _save(actor: User, current: ScopeVersion, words: Wording, note: str) -> ScopeVersion:
    environment = current.environment
    alone = not access.fresh_drafts().filter(pk=environment.pk).exists()
    saved = write_scope(
        actor=actor,
        environment=environment,
        purpose=words.purpose,
        clauses=words.clauses,
        change_note=f"{note}\nSaved in single-person mode." if alone else note,
    )
    if alone and saved != current:
        record(actor, "scope.saved_alone", environment, version=saved.number)
        tell_of_touched_cases(saved)
    return saved
