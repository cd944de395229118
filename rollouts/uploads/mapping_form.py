from typing import Any

import msgspec
from django import forms
from django.utils.text import Truncator

from rollouts.formats import Mapping
from rollouts.formats.mapping import paths
from rollouts.formats.mapping.guess import lay_out
from rollouts.formats.mapping.preview import Preview
from rollouts.formats.mapping.records import Sample
from rollouts.formats.mapping.targets import TARGETS
from rollouts.printable import printable

MAIN = ("messages", "prompt", "response", "reward", "step", "group")


class MappingForm(forms.Form):
    scores = forms.MultipleChoiceField(
        label="Sub-scores",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="Any of them can be made the reward later, without importing again.",
    )
    decimal = forms.ChoiceField(
        label="Decimal mark",
        required=False,
        choices=[("", "Tell from the numbers"), ("point", "Point: 1,234.5"), ("comma", "Comma: 1.234,5")],
    )
    save_as = forms.CharField(
        label="Save this mapping as",
        max_length=100,
        required=False,
        help_text="Optional. It is offered for later uploads with these fields. A name in use is replaced.",
    )

    def __init__(self, data: Any, *, sample: Sample, start: Preview, decimal: str) -> None:
        """`start` is the mapping that the form opens with, tried on the sample."""
        layout = start.layout
        initial: dict[str, Any] = {target: paths.dotted(keys) for target, keys in layout.fields.items()}
        initial |= {"scores": list(map(paths.dotted, layout.scores)), "decimal": decimal}
        super().__init__(data, initial=initial)
        self.sample = sample
        # A saved mapping can name a field that these rows lack, or one inside a list.
        examples = start.examples | {
            path: ""
            for path in map(paths.dotted, [*layout.fields.values(), *layout.scores])
            if path not in start.examples
        }
        choices = [(path, _described(path, example)) for path, example in examples.items() if "\0" not in path]
        for name, target in TARGETS.items():
            self.fields[name] = forms.ChoiceField(
                label=target.label, help_text=target.help, required=False, choices=[("", "None"), *choices]
            )
        offered = {*start.numeric, *initial["scores"]}
        self.fields["scores"].choices = [  # type: ignore[attr-defined]
            (path, printable(path)) for path, _ in choices if path in offered
        ]

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in MAIN]

    def more_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in TARGETS if name not in MAIN]

    def mapping(self) -> Mapping:
        """A target is set to nothing only where it would be guessed, so a saved mapping suits files with more."""
        data = self.cleaned_data
        chosen = {target: data[target] for target in TARGETS if data.get(target)}
        mapping = Mapping(chosen, data.get("scores", []), data.get("decimal", ""), self.sample.part)
        while unwanted := lay_out(self.sample.rows, mapping).fields.keys() - mapping.fields.keys():
            mapping = msgspec.structs.replace(mapping, fields=mapping.fields | dict.fromkeys(sorted(unwanted), ""))
        return mapping


def _described(path: str, example: str) -> str:
    return printable(f"{path}: {Truncator(' '.join(example.split())).chars(40)}" if example else path)
