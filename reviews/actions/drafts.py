"""Saving unsent forms. Each tab counts its own edits, and may replace only an edit that it has seen."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from accounts.prepared import insert, prepared, save
from reviews.models import Draft
from rollouts.models import Rollout

SENT = "sent"  # Stands in for a tab, so that every tab is behind once the form has been sent.


@dataclass(frozen=True)
class Edit:
    tab: str
    seen: Mapping[str, int]  # The latest edit that it knows of each tab, its own included.
    fields: str | None = None  # None: it only asks whether it is behind.

    def has_seen(self, tab: str, edit: int) -> bool:
        return self.seen.get(tab, 0) >= edit


@transaction.atomic
def save_draft(*, actor: User, rollout: Rollout, purpose: Draft.Purpose, edit: Edit) -> Draft | None:
    """Returns the stored draft, untouched, if it holds something that this tab has not seen."""
    draft = _lock(actor, rollout, purpose)
    if not edit.has_seen(draft.tab, draft.edit):
        return None if draft.fields == edit.fields else draft
    if edit.fields is not None:
        draft.fields, draft.tab, draft.edit = edit.fields, edit.tab, edit.seen[edit.tab]
        save(draft, "fields", "tab", "edit")
    return None


def close_draft(*, actor: User, rollout: Rollout, purpose: Draft.Purpose) -> None:
    """In the transaction that stores the form."""
    draft = _lock(actor, rollout, purpose)
    draft.sendings += 1
    draft.fields, draft.tab, draft.edit = "", SENT, draft.sendings
    save(draft, "fields", "tab", "edit", "sendings")


def drafts_of(author: User, rollout_id: int, purpose: Draft.Purpose) -> QuerySet[Draft]:
    """One at most."""
    return Draft.objects.filter(author=author, rollout=rollout_id, purpose=purpose)


def _lock(author: User, rollout: Rollout, purpose: Draft.Purpose) -> Draft:
    if stored := _locked.first(author, rollout.pk, purpose):
        return stored
    new = insert(Draft(author_id=author.pk, rollout=rollout, purpose=purpose), unless_there=True)
    return new if new.pk else _locked(author, rollout.pk, purpose)[0]


@prepared
def _locked(author: User, rollout_id: int, purpose: Draft.Purpose) -> QuerySet[Draft]:
    return drafts_of(author, rollout_id, purpose).select_for_update()
