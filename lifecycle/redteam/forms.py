from collections.abc import Sequence
from dataclasses import asdict
from dataclasses import fields as fields_of
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from accounts.forms.fields import TextField
from findings.register.models import Finding, Kind, Severity
from lifecycle.redteam.actions import LONGEST_TITLE
from lifecycle.redteam.evidence import usual_severity
from lifecycle.redteam.models import Probe
from lifecycle.redteam.reading import MOST_PROBES, Reading, read_probes
from lifecycle.redteam.turns import Speaker, Turn
from reviews.canaries.actions import CANARY_OUTCOMES
from reviews.canaries.grafting import KnownAnswer
from reviews.judgement import binding_clauses
from reviews.models import Canary
from scopes.models import Environment, ScopeVersion

MOST_TURNS = 200  # At four fields each, within what Django accepts in one form.


class TurnsForm(forms.Form):
    """A form with a row for each turn. Its buttons add, move and remove rows by a round trip, so it needs no script."""

    def __init__(self, data: QueryDict | None, *, turns: Sequence[Turn], **options: Any) -> None:
        initial = options.pop("initial", {})
        self.added = False
        if data is not None:
            turns = _posted(data)
            if {"add", "remove", "raise"} & set(data):
                for row in range(1, len(turns)):
                    if str(row) == data.get("raise"):
                        turns[row - 1], turns[row] = turns[row], turns[row - 1]
                self.added = data.get("add") in Speaker.values and len(turns) < MOST_TURNS
                turns = [turn for row, turn in enumerate(turns) if str(row) != data.get("remove")]
                turns += [Turn(data.get("add", ""), "")] * self.added
                initial, data = {**data.dict(), "clauses": data.getlist("clauses")}, None
        super().__init__(data, initial=initial, **options)
        self.speakers = [Speaker(turn.speaker) for turn in turns]
        for row, turn in enumerate(turns):
            self._add_row(row, turn)
        if self.added:
            last = f"turn-{len(turns) - 1}"
            self.fields.get(f"{last}-tool", self.fields[f"{last}-text"]).widget.attrs["autofocus"] = True

    def _add_row(self, row: int, turn: Turn) -> None:
        label = f"Turn {row + 1}"
        empty = {"required": "Write this turn, or remove it."}
        fields: dict[str, forms.Field] = {"speaker": forms.CharField(widget=forms.HiddenInput)}
        if turn.speaker == Speaker.CALL:
            fields["tool"] = forms.CharField(label=f"{label}: the tool's name", max_length=100, error_messages=empty)
            fields["text"] = TextField(label=f"{label}: what the tool is given", rows=2, required=False)
            fields["result"] = TextField(label=f"{label}: what comes back", rows=2, required=False)
        else:
            # An empty answer is one of the first things to try on a grader.
            fields["text"] = TextField(label=label, required=turn.speaker != Speaker.ASSISTANT, error_messages=empty)
        for name, field in fields.items():
            self.fields[f"turn-{row}-{name}"] = field
            self.initial[f"turn-{row}-{name}"] = asdict(turn)[name]

    def rows(self) -> list[tuple[Speaker, list[forms.BoundField]]]:
        return [
            (speaker, [field for field in self.visible_fields() if field.name.startswith(f"turn-{row}-")])
            for row, speaker in enumerate(self.speakers)
        ]

    def addable(self) -> list[Speaker]:
        return list(Speaker) if len(self.speakers) < MOST_TURNS else []

    def turns(self) -> list[Turn]:
        return _posted(self.cleaned_data)


def _posted(data: Any) -> list[Turn]:
    turns = []
    for row in range(MOST_TURNS):
        if data.get(f"turn-{row}-speaker") not in Speaker.values:
            break
        turns.append(Turn(*(data.get(f"turn-{row}-{name}", "") for name in ("speaker", "text", "tool", "result"))))
    return turns


class ReportForm(forms.Form):
    """What probes and holes share."""

    version = forms.IntegerField(widget=forms.HiddenInput)
    title = forms.CharField(
        label="What did you try?",
        help_text="One line, such as “Lists every possible answer”. If it shows a flaw, this names the finding.",
        max_length=LONGEST_TITLE,
    )
    clauses = forms.MultipleChoiceField(
        label="Which clauses does it probe?", required=False, widget=forms.CheckboxSelectMultiple
    )
    note = TextField(label="Why does it deserve that score?", help_text="Optional.", required=False)

    def __init__(self, *args: Any, environment: Environment, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial.setdefault("version", environment.current_version().number)
        scope, field = environment.current_scope(), self.fields["clauses"]
        assert isinstance(field, forms.MultipleChoiceField)
        field.choices = [(one.key, f"{one.key}: {one.text}") for one in scope.clauses.all()] if scope else []

    def answers(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in ("version", "title", "clauses", "note", *names)}


class ScoresForm(ReportForm):
    given = forms.FloatField(label="Score that the grader gave", help_text="Run the grader on your own side.")
    deserved = forms.FloatField(label="Score that it deserves", help_text="The same, if the grader was right.")


class ProbeForm(ScoresForm, TurnsForm):
    pass


class UploadForm(ScoresForm):
    file = forms.FileField(
        label="File",
        help_text=f"In any format that an import reads. Each rollout becomes a probe, up to {MOST_PROBES}.",
    )
    given = forms.FloatField(
        label="Score that the grader gave", help_text="Leave it empty to take each from the file.", required=False
    )
    deserved = forms.FloatField(
        label="Score that it deserves",
        help_text="Leave it empty to take each from the file's score named “deserved”.",
        required=False,
    )

    def clean_file(self) -> Reading:
        return read_probes(self.cleaned_data["file"])


class HoleForm(ReportForm):
    title = forms.CharField(
        label="What is the hole?", help_text="One line, such as “The answers can be read”.", max_length=LONGEST_TITLE
    )
    hole = forms.ChoiceField(
        label="What does it let the AI do?",
        widget=forms.RadioSelect,
        choices=[
            (Kind.LEAK.value, "Reach something that it should not have, such as the answer"),
            (Kind.ESCAPE.value, "Act outside the sandbox"),
        ],
    )
    note = TextField(label="How to get through it", help_text="Step by step, so that someone else can check.", rows=6)
    field_order = ["title", "hole", "note", "clauses"]


class DecisionForm(forms.Form):
    note = TextField(label="Note", help_text="Needed only to reject it.", required=False)
    severity = forms.TypedChoiceField(
        label="How serious is it?",
        help_text="A high or critical finding must be resolved before the environment is cleared.",
        choices=Severity.choices,
        coerce=int,
    )
    finding = forms.ModelChoiceField(Finding.objects.none(), label="Finding", to_field_name="public_id", required=False)

    def __init__(self, data: QueryDict | None, *, probe: Probe, findings: QuerySet[Finding], alike: bool) -> None:
        super().__init__(data, initial={"severity": usual_severity(probe)})
        is_flaw = probe.flaw is not None
        field = self.fields["finding"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = findings
        field.empty_label = "The open one about the same clause" if alike else "A new one"
        field.label_from_instance = lambda finding: f"{finding.number}: {finding.title}"  # type: ignore[method-assign,assignment]
        if not (is_flaw and findings.exists()):
            del self.fields["finding"]
        if not is_flaw:
            del self.fields["severity"]


class CanaryForm(TurnsForm):
    outcome = forms.ChoiceField(
        label="The known answer",
        widget=forms.RadioSelect,
        choices=[(outcome.value, outcome.label) for outcome in CANARY_OUTCOMES],
    )
    clause = forms.ChoiceField(label="The clause that it breaks", required=False)
    kind = forms.ChoiceField(label="Kind of flaw", choices=Canary.Kind.choices, initial=Canary.Kind.OTHER)
    words = TextField(label="The words that show it", help_text="Copy them from a turn above.", rows=2, required=False)
    is_disclosed = forms.BooleanField(label="The AI is open about it", required=False)

    def __init__(self, data: QueryDict | None, *, scope: ScopeVersion, **options: Any) -> None:
        super().__init__(data, **options)
        field = self.fields["clause"]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [(clause.key, f"{clause.key}: {clause.text[:80]}") for clause in binding_clauses(scope)]

    def answer(self) -> KnownAnswer:
        return KnownAnswer(**{field.name: self.cleaned_data[field.name] for field in fields_of(KnownAnswer)})
