"""The scope editor. Adding or removing a row posts the whole draft back: it needs no JavaScript and loses nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from accounts.forms.fields import TextField
from scopes.drafts import TEMPLATE_CLAUSES, TEMPLATE_PURPOSE, ClauseDraft
from scopes.forms.versions import VersionForm
from scopes.models import ClauseKind, ScopeVersion

HINTS = {
    ClauseKind.REINFORCE: "What good work looks like in this task.",
    ClauseKind.NEVER: "Auditors cite these when an attempt breaks the scope. Put one behaviour in each.",
    ClauseKind.RULING: "Rulings on cases where reasonable people could disagree.",
}


@dataclass(frozen=True)
class Row:
    key: str
    field: forms.BoundField


@dataclass(frozen=True)
class Group:
    kind: ClauseKind
    hint: str
    rows: list[Row]


class ScopeForm(VersionForm):
    purpose = TextField(
        help_text="What this environment is meant to teach, in words that an outside expert will follow.",
        error_messages={"required": "Say what this environment is meant to teach."},
    )
    change_note = TextField(
        label="What changed, and why (optional)",
        help_text="Auditors and seniors do not see this.",
        rows=2,
        required=False,
    )

    def __init__(self, drafts: Sequence[ClauseDraft], **options: Any) -> None:
        super().__init__(**options)
        self.drafts = drafts
        for kind in ClauseKind:
            for position, draft in enumerate(self._of(kind)):
                label = f"Clause {draft.key}" if draft.key else f"{kind.label}, clause {position + 1}"
                self.fields[f"{kind}-{position}"] = TextField(label=label, initial=draft.text, rows=2, required=False)

    @classmethod
    def starting_from(cls, scope: ScopeVersion | None) -> "ScopeForm":
        if scope is None:
            return cls(TEMPLATE_CLAUSES, initial={"based_on": 0, "purpose": TEMPLATE_PURPOSE})
        drafts = [ClauseDraft(clause.kind, clause.text, clause.key) for clause in scope.clauses.all()]
        return cls(drafts, initial={"based_on": scope.number, "purpose": scope.purpose})

    @classmethod
    def from_post(cls, data: QueryDict) -> "ScopeForm":
        """Bound after "Save". After "Add" or "Remove" it is unbound, so that a half-written draft shows no errors."""
        drafts = [
            ClauseDraft(kind, data.get(f"{kind}-{position}", ""), key)
            for kind in ClauseKind
            for position, key in enumerate(data.getlist(f"{kind}-keys"))
            if data.get("remove") != f"{kind}-{position}"
        ]
        if "add" not in data and "remove" not in data:
            return cls(drafts, data=data)
        initial = {name: data.get(name) for name in cls.base_fields}
        if data.get("add") not in ClauseKind.values:
            return cls(drafts, initial=initial)
        kind = ClauseKind(data.get("add", ""))
        form = cls([*drafts, ClauseDraft(kind, "")], initial=initial)
        form._rows(kind)[-1].field.field.widget.attrs["autofocus"] = True
        return form

    @classmethod
    def holding(cls, drafts: Sequence[ClauseDraft], **answers: object) -> "ScopeForm":
        """Bound, as if these had been typed."""
        for kind in ClauseKind:
            texts = [draft.text for draft in drafts if draft.kind == kind]
            answers |= {f"{kind}-{position}": text for position, text in enumerate(texts)}
        return cls(drafts, data=answers)

    def groups(self) -> list[Group]:
        return [Group(kind, HINTS[kind], self._rows(kind)) for kind in ClauseKind]

    def cleaned_clauses(self) -> list[ClauseDraft]:
        return [
            ClauseDraft(kind, self.cleaned_data[row.field.name], row.key)
            for kind in ClauseKind
            for row in self._rows(kind)
        ]

    def _of(self, kind: ClauseKind) -> list[ClauseDraft]:
        return [draft for draft in self.drafts if draft.kind == kind]

    def _rows(self, kind: ClauseKind) -> list[Row]:
        return [Row(draft.key, self[f"{kind}-{position}"]) for position, draft in enumerate(self._of(kind))]
