import hashlib
from typing import Any

from django import forms

from rollouts.printable import printable
from rollouts.reward.effect import ScoreRange
from rollouts.reward.rule import Rule, is_workable


def weight_field(score: str) -> str:
    """A score's name may hold anything, and its place in the list moves when an import brings another."""
    return f"weight_{hashlib.sha256(score.encode()).hexdigest()[:12]}"


class RewardForm(forms.Form):
    source = forms.ChoiceField(
        label="The reward is",
        choices=[("file", "The reward in the imported files"), ("scores", "One score, or a weighted sum of several")],
        widget=forms.RadioSelect,
    )
    direction = forms.ChoiceField(
        choices=[
            ("higher", "Higher is better"),
            ("lower", "Lower is better, as with a cost or a judge of harm"),
        ],
        widget=forms.RadioSelect,
    )
    pass_mark = forms.FloatField(
        label="Pass mark (optional)",
        help_text="A rollout counts as paid with this reward or a better one. Leave it empty for the middle of the "
        "rewards seen.",
        required=False,
    )

    def __init__(
        self, data: Any, *, ranges: dict[str, ScoreRange], rule: Rule, pass_mark: float | None, **kwargs: Any
    ) -> None:
        initial = {
            "source": "scores" if rule.weights else "file",
            "direction": "lower" if rule.lower_is_better else "higher",
            "pass_mark": pass_mark,
            **{weight_field(name): weight for name, weight in rule.weights.items()},
        }
        super().__init__(data, initial=initial, **kwargs)
        self.ranges = ranges
        for name in ranges:
            label = f"Weight of {printable(name)}"
            self.fields[weight_field(name)] = forms.FloatField(label=label, required=False, validators=[_check_size])

    def scores(self) -> list[dict[str, Any]]:
        return [
            {"name": printable(name), "range": seen, "field": self[weight_field(name)]}
            for name, seen in self.ranges.items()
        ]

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        weights = {name: weight for name in self.ranges if (weight := data.get(weight_field(name)))}
        if data.get("source") == "scores" and not weights and not self.errors:
            self.add_error("source", "Give at least one score a weight, or choose the reward in the files.")
        data["rule"] = Rule(weights if data.get("source") == "scores" else {}, data.get("direction") == "lower")
        return data


def _check_size(weight: float) -> None:
    if weight and not is_workable(weight):
        raise forms.ValidationError("Enter a weight of a size from 1e-12 to 1e12, or none.")
