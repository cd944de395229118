from collections.abc import Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet

from accounts.forms.fields import TextField
from accounts.models import User
from findings.register.models import Kind
from lifecycle.portfolio.access import tags_for
from lifecycle.portfolio.actions import concerns
from lifecycle.portfolio.actions.tags import tag_name
from lifecycle.portfolio.models import Concern
from lifecycle.portfolio.scopes import TaggedClause, TaggedScope
from lifecycle.portfolio.suggestions import Suggester
from scopes.access import environments_for
from scopes.models import ClauseKind, Environment

KNOWN_TAGS = {"list": "known-tags", "autocomplete": "off"}
NO_SUCH_TAG = "That tag has been renamed or is no longer used. Choose another."


def _tag_field(user: User, label: str, blank: str) -> forms.Field:
    return forms.ModelChoiceField(
        tags_for(user),
        to_field_name="public_id",
        label=label,
        empty_label=blank,
        required=False,
        error_messages={"invalid_choice": NO_SUCH_TAG},
    )


def _environments_field(user: User, label: str, required: bool) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        environments_for(user),
        to_field_name="public_id",
        widget=forms.CheckboxSelectMultiple,
        label=label,
        required=required,
        error_messages={"required": "Choose at least one.", "invalid_choice": "Choose from this list."},
    )


def _environment_field(environments: QuerySet[Environment], label: str) -> forms.Field:
    return forms.ModelChoiceField(
        environments,
        to_field_name="public_id",
        label=label,
        empty_label="Choose an environment",
        error_messages={"required": "Choose an environment."},
    )


class SearchForm(forms.Form):
    q = forms.CharField(label="Search the scopes", required=False, widget=forms.SearchInput)

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["tag"] = _tag_field(user, "Tag", "Any")
        self.fields["environments"] = _environments_field(user, "Environments", required=False)


class TagNamesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        return [tag_name(name) for name in super().clean(value).split(",") if name.strip()]


class TaggingForm(forms.Form):
    """For each clause: the tags that the page showed, those that are ticked, and those that were typed."""

    def __init__(self, *args: Any, scope: TaggedScope, suggester: Suggester, **options: Any) -> None:
        super().__init__(*args, **options)
        self.scope, self.suggester = scope, suggester
        for clause in scope.clauses:
            self.fields[f"add-{clause.key}"] = TagNamesField(
                label=f"Add tags to {clause.key}",
                required=False,
                widget=forms.TextInput({**KNOWN_TAGS, "placeholder": "Add a tag"}),
            )

    def _posted(self, prefix: str, key: str) -> list[str]:
        return forms.MultipleHiddenInput().value_from_datadict(self.data, self.files, f"{prefix}-{key}") or []

    def changes(self) -> dict[str, dict[str, list[str]]]:
        """Against what the page showed, so that what someone else did meanwhile stays."""
        add, remove = {}, {}
        for clause in self.scope.clauses:
            shown, ticked = set(self._posted("shown", clause.key)), set(self._posted("ticked", clause.key))
            add[clause.key] = [*(ticked - shown), *self.cleaned_data[f"add-{clause.key}"]]
            remove[clause.key] = list(shown - ticked)
        return {"add": add, "remove": remove}

    def groups(self) -> Iterator[tuple[ClauseKind, list[dict[str, Any]]]]:
        for kind, clauses in self.scope.groups():
            yield kind, [self._row(clause) for clause in clauses]

    def _row(self, clause: TaggedClause) -> dict[str, Any]:
        shown = self._posted("shown", clause.key) if self.is_bound else [tag.name for tag in clause.tags]
        ticked = self._posted("ticked", clause.key) if self.is_bound else shown
        offered = dict.fromkeys([*shown, *ticked, *self.suggester.suggest(clause)])
        field = self[f"add-{clause.key}"]
        return {"clause": clause, "shown": shown, "ticked": ticked, "offered": list(offered), "field": field}


class RenameForm(forms.Form):
    name = forms.CharField(
        label="New name",
        help_text="Give another tag's name to merge the two. This holds in every environment, and cannot be undone.",
        widget=forms.TextInput(KNOWN_TAGS),
        error_messages={"required": "Give the tag a name."},
    )


class ConcernForm(forms.Form):
    title = forms.CharField(max_length=200, error_messages={"required": "Give the concern a title."})
    text = TextField(
        label="What the model may learn",
        help_text="Only researchers who are cleared for all of its environments can read this.",
        rows=4,
        error_messages={"required": "Say what the model may learn."},
    )

    def __init__(self, *args: Any, user: User, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["environments"] = _environments_field(user, "The environments that it is about", required=True)
        self.fields["tag"] = _tag_field(user, "The behaviour, if it is about one", "None")
        self.fields["flaw"] = forms.ChoiceField(
            label="The kind of flaw, if it is about one", choices=[("", "None"), *Kind.choices], required=False
        )


class StepForm(forms.Form):
    """One way to move a concern on."""

    heading: str
    explanation: str
    button: str
    note_label: str

    def __init__(self, *args: Any, user: User, concern: Concern, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user, self.concern = user, concern
        self.add_fields()
        self.fields["note"] = TextField(label=self.note_label, error_messages={"required": "Write your reason."})

    def add_fields(self) -> None:
        pass

    def save(self) -> None:
        raise NotImplementedError


class FixForm(StepForm):
    heading = "A fix"
    explanation = "One of these environments has since had a new design or scope, had a finding verified, or retired."
    button = "Settle with this fix"
    note_label = "How that answers the concern"

    def add_fields(self) -> None:
        self.fields["environment"] = _environment_field(self.concern.environments.all(), "What was fixed")

    def save(self) -> None:
        concerns.settle_with_fix(actor=self.user, concern=self.concern, **self.cleaned_data)


class CounterExampleForm(StepForm):
    heading = "A counter-example"
    explanation = "Another environment, trained alongside these, shows the model where the behaviour must stop."
    button = "Link it and settle"
    note_label = "How it shows the model where to stop"

    def add_fields(self) -> None:
        others = concerns.possible_counter_examples(self.user, self.concern)
        self.fields["environment"] = _environment_field(others, "The counter-example")

    def save(self) -> None:
        concerns.settle_with_counter_example(actor=self.user, concern=self.concern, **self.cleaned_data)


class ClausesForm(StepForm):
    heading = "A clause in each scope"
    explanation = (
        "Each clause goes to its environment as an ordinary proposal, and the last approval settles the concern. "
        "Its auditors will read it, so write a rule that stands alone and hints at no other environment."
    )
    button = "Propose the clauses"
    note_label = "The reason that each environment's designer, red team and lead will read"

    kind = forms.ChoiceField(
        label="Add it under",
        choices=[(kind.value, kind.label) for kind in concerns.BOUNDING_KINDS],
        initial=ClauseKind.RULING,
        widget=forms.RadioSelect,
    )

    def add_fields(self) -> None:
        self.environments = {f"clause-{one.public_id}": one for one in concerns.lacking_a_clause(self.concern)}
        for name, environment in self.environments.items():
            self.fields[name] = TextField(
                label=f"The clause for {environment}", rows=2, error_messages={"required": "Write the clause."}
            )

    def save(self) -> None:
        data = self.cleaned_data
        texts = {environment: data[name] for name, environment in self.environments.items()}
        concerns.propose_clauses(
            actor=self.user, concern=self.concern, kind=data["kind"], texts=texts, note=data["note"]
        )


class DismissForm(StepForm):
    heading = "Not a problem"
    explanation = "The concern was mistaken, or the tasks differ in a way that the model can see and should act on."
    button = "Dismiss the concern"
    note_label = "Why it is not a problem"

    def save(self) -> None:
        concerns.dismiss(actor=self.user, concern=self.concern, **self.cleaned_data)


class ReopenForm(StepForm):
    heading = "Reopen it"
    explanation = "Its environments cannot pass portfolio review until it is settled again."
    button = "Reopen the concern"
    note_label = "Why it is not settled after all"

    def save(self) -> None:
        concerns.reopen(actor=self.user, concern=self.concern, **self.cleaned_data)


WAYS: dict[str, type[StepForm]] = {
    "fix": FixForm,
    "counter-example": CounterExampleForm,
    "clauses": ClausesForm,
    "dismiss": DismissForm,
    "reopen": ReopenForm,
}
