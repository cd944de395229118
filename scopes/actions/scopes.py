"""Writing learning scopes. A version is only ever appended."""

import re
from collections import Counter
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User
from accounts.trail import record
from scopes.access import AUTHORS
from scopes.actions.rules import NewerVersionError, lock_environment
from scopes.drafts import TEMPLATE_CLAUSES, TEMPLATE_PURPOSE, ClauseDraft
from scopes.models import Clause, ClauseKind, Environment, Role, ScopeVersion

KEY_LETTERS: dict[str, str] = {ClauseKind.REINFORCE: "R", ClauseKind.NEVER: "N", ClauseKind.RULING: "E"}


@transaction.atomic
def write_scope(
    *,
    actor: User,
    environment: Environment,
    purpose: str,
    clauses: Sequence[ClauseDraft],
    change_note: str = "",
    based_on: int | None = None,
    author: User | None = None,
) -> ScopeVersion:
    """Append a version, unless nothing changed. `based_on` is the number of the version that the author saw, or 0.

    Give `author` when the actor approves someone else's words. Whether a change needs approval is for
    `lifecycle.changes.actions.edits` to say: pages, files and the API all go through that.
    """
    current = lock_environment(actor, environment, *AUTHORS).current_scope()
    purpose, clauses = checked_wording(purpose, clauses)
    if current:
        if _wording(purpose, clauses) == _wording(current.purpose, list(current.clauses.all())):
            return current
        if based_on is not None and based_on != current.number:
            raise NewerVersionError(current.number, current.author)
    scope = _append(author or actor, environment, current, purpose, clauses, change_note.strip())
    record(actor, "scope.written", environment, version=scope.number, clauses=len(clauses))
    return scope


def checked_wording(purpose: str, clauses: Sequence[ClauseDraft]) -> tuple[str, list[ClauseDraft]]:
    """Trimmed, without empty clauses, and fit to be a scope."""
    purpose = purpose.strip()
    clauses = [ClauseDraft(draft.kind, draft.text.strip(), draft.key) for draft in clauses if draft.text.strip()]
    if not purpose:
        raise ValidationError("Say what this environment is meant to teach.")
    if any(draft.kind not in KEY_LETTERS for draft in clauses):
        raise ValidationError("Each clause is something to reward, something never to reward, or an edge case.")
    if not any(draft.kind == ClauseKind.NEVER for draft in clauses):
        raise ValidationError("Add at least one thing that must never be rewarded: auditors cite it when they object.")
    return purpose, clauses


@transaction.atomic
def ensure_scope(*, actor: User, environment: Environment) -> ScopeVersion:
    """The current scope, or else the general template, saved as version 1."""
    if current := lock_environment(actor, environment, *Role).current_scope():
        return current
    return write_scope(actor=actor, environment=environment, purpose=TEMPLATE_PURPOSE, clauses=TEMPLATE_CLAUSES)


def _wording(purpose: str, clauses: Sequence[ClauseDraft | Clause]) -> tuple[str, list[list[str]]]:
    return purpose, [[clause.text for clause in clauses if clause.kind == kind] for kind in ClauseKind]


def _append(
    author: User,
    environment: Environment,
    current: ScopeVersion | None,
    purpose: str,
    drafts: Sequence[ClauseDraft],
    change_note: str,
) -> ScopeVersion:
    keys = _keys(environment, current, drafts)
    scope = environment.scopes.create(
        number=current.number + 1 if current else 1,
        purpose=purpose,
        change_note=change_note,
        is_template=_wording(purpose, drafts) == _wording(TEMPLATE_PURPOSE, TEMPLATE_CLAUSES),
        author=author,
    )
    Clause.objects.bulk_create(
        Clause(scope=scope, key=key, kind=draft.kind, text=draft.text) for key, draft in zip(keys, drafts, strict=True)
    )
    return scope


def _keys(environment: Environment, current: ScopeVersion | None, drafts: Sequence[ClauseDraft]) -> list[str]:
    """Verdicts cite keys, so a new clause never takes one that any version has used."""
    history = set(Clause.objects.filter(scope__environment=environment).values_list("key", "kind", "text"))
    in_force = set(current.clauses.values_list("key", "kind")) if current else set()
    if current is None:  # A scope that comes from another site keeps its keys, since its clauses may name them.
        given = [one for one in drafts if re.fullmatch(KEY_LETTERS[one.kind] + "[1-9][0-9]{0,3}", one.key)]
        history = {(one.key, one.kind, one.text) for one in given}
    highest: Counter[str] = Counter()
    for key, kind, _ in history:
        highest[kind] = max(highest[kind], int(key[1:]))
    keys: list[str] = []
    for draft in drafts:
        # Word for word, it is still the same clause, even if someone else removed it in the meantime.
        same_clause = (draft.key, draft.kind) in in_force or (draft.key, draft.kind, draft.text) in history
        if same_clause and draft.key not in keys:
            keys.append(draft.key)
        else:
            highest[draft.kind] += 1
            keys.append(f"{KEY_LETTERS[draft.kind]}{highest[draft.kind]}")
    return keys
