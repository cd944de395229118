"""Filtering a run's rollouts, a page at a time. The pages and the API share it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import msgspec
import zstandard
from django import forms
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from rollouts.models import Rollout, Split, StoredTranscript
from rollouts.monitoring.models import Flag, Monitor
from rollouts.transcript import Image, Message, unpack

# Transcripts are stored compressed, so text search reads them. After this long it hands back a cursor to go on from.
SEARCH_SECONDS = 4.0
SEARCH_CHUNK = 200
FLAG_STATES = {"flagged": True, "unflagged": False, "unmonitored": None}
LOOKUPS = {
    "step_from": "step__gte",
    "step_to": "step__lte",
    "reward_from": "reward__gte",
    "reward_to": "reward__lte",
    "advantage_from": "advantage__gte",
    "advantage_to": "advantage__lte",
    "split": "split",
    "group": "group",
}


def _step(label: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, required=False, min_value=-(2**63), max_value=2**63 - 1)


class FilterForm(forms.Form):
    text = forms.CharField(required=False, max_length=500, label="Text in the transcript")
    step_from, step_to = _step("Step from"), _step("Step to")
    reward_from = forms.FloatField(required=False)
    reward_to = forms.FloatField(required=False)
    advantage_from = forms.FloatField(required=False)
    advantage_to = forms.FloatField(required=False)
    group = forms.CharField(required=False)
    tool = forms.CharField(required=False, label="Tool used", widget=forms.TextInput({"list": "tools"}))
    split = forms.ChoiceField(required=False, choices=[("", "Any"), *Split.choices])
    flag = forms.ChoiceField(required=False, label="Monitors")
    cursor = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any, monitors: Sequence[Monitor] = ()) -> None:
        super().__init__(data)
        self.fields["flag"].choices = [  # type: ignore[attr-defined]
            ("", "Any"),
            *zip(FLAG_STATES, ["Flagged", "Not flagged", "Not checked"], strict=True),
            ("Flagged by", [(monitor.key, monitor.name) for monitor in monitors if monitor.enabled]),
        ]


@dataclass(frozen=True)
class Page:
    rollouts: list[Rollout]
    cursor: UUID | None  # Where the next page starts; None at the end.
    paused: bool = False  # The text search ran out of time, so the page may be short although more follow.


def narrowed(rollouts: QuerySet[Rollout], filters: dict[str, Any]) -> QuerySet[Rollout]:
    """By everything but the text."""
    chosen = {lookup: filters[name] for name, lookup in LOOKUPS.items() if filters.get(name) not in (None, "")}
    if filters.get("tool"):
        chosen["tools__contains"] = [filters["tool"]]
    if (flag := filters.get("flag")) in FLAG_STATES:
        chosen["flagged"] = FLAG_STATES[flag]
    elif flag:
        chosen["pk__in"] = Flag.objects.filter(monitor__key=flag).values("rollout")
    return rollouts.filter(**chosen)


def page_of(rollouts: QuerySet[Rollout], filters: dict[str, Any], size: int) -> Page:
    """In import order. The cursor is a rollout's public id, which unlike its row number tells nothing of other runs."""
    after = get_object_or_404(rollouts, public_id=filters["cursor"]).pk if filters.get("cursor") else 0
    matching = narrowed(rollouts, filters).order_by("pk")
    if filters.get("text"):
        return _search(matching, filters["text"].casefold(), after, size)
    found = list(matching.filter(pk__gt=after)[: size + 1])
    return Page(found[:size], found[size - 1].public_id if len(found) > size else None)


def group_of(rollout: Rollout) -> QuerySet[Rollout]:
    """The attempts at the same task, this one included."""
    same = Rollout.objects.filter(part=rollout.part_id, split=rollout.split, step=rollout.step, group=rollout.group)
    return same if rollout.group else same.filter(pk=rollout.pk)


def _search(rollouts: QuerySet[Rollout], text: str, after: int, size: int) -> Page:
    deadline = time.monotonic() + SEARCH_SECONDS
    hits: list[int] = []
    paused_at = None
    while len(hits) <= size and not paused_at:
        chunk = dict(rollouts.filter(pk__gt=after).values_list("pk", "public_id")[:SEARCH_CHUNK])
        bodies = StoredTranscript.objects.filter(rollout__in=chunk).order_by("rollout").values_list("rollout", "body")
        hits += [pk for pk, body in bodies.iterator(50) if _mentions(bytes(body), text)]
        if len(chunk) < SEARCH_CHUNK:
            break
        after = max(chunk)
        paused_at = chunk[after] if time.monotonic() > deadline else None
    found = list(rollouts.filter(pk__in=hits[:size]))
    if len(hits) > size:
        return Page(found, found[-1].public_id)
    return Page(found, paused_at, paused=paused_at is not None)


def _mentions(body: bytes, text: str) -> bool:
    # Most transcripts can be ruled out without parsing them: the text would be there as JSON spells it.
    if msgspec.json.encode(text)[1:-1].decode() not in zstandard.decompress(body).decode().casefold():
        return False
    return any(text in piece.casefold() for piece in _pieces(unpack(body).messages))


def _pieces(value: Any) -> Iterator[str]:
    """Every text that the model saw or wrote, however deep in a call's arguments or a subagent."""
    pending = [value]
    while pending:
        match value := pending.pop():
            case Message():
                pending += [part.text for part in value.content if not isinstance(part, Image)]
                pending += [value.error, *([call.name, call.arguments] for call in value.tool_calls)]
                pending += [agent.messages for agent in value.subagents]
            case dict():
                pending += [*value, *value.values()]
            case list():
                pending += value
            case _:
                yield str(value)
