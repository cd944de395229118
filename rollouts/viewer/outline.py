"""The turns, the files touched and the errors, each with its place."""

from collections import Counter
from dataclasses import dataclass

from django.utils.safestring import SafeString

from rollouts.viewer.calls import UNDESCRIBED, Action, actions_of
from rollouts.viewer.guide import Guide
from rollouts.viewer.passages import Passage, Section
from rollouts.viewer.places import Place, place_of
from rollouts.viewer.results import failure_in
from rollouts.viewer.text import marked

LISTED = 200
GIST = 70
SPEAKERS = {"system": "Instructions", "developer": "Instructions", "user": "User", "assistant": "AI", "tool": "Result"}


@dataclass
class Entry:
    place: Place
    speaker: str
    words: SafeString


@dataclass
class Listing:
    key: str
    title: str
    total: int
    entries: list[Entry]
    next_from: int | None


Outline = list[Listing]


def outline_of(root: Section, guide: Guide, skip: int = 0) -> Outline:
    """Each list holds `LISTED` entries from `skip` on."""
    turns: dict[int, tuple[Passage, str, str]] = {}
    files: dict[str, tuple[Passage, list[str]]] = {}
    errors: list[tuple[Passage, str, str]] = []
    more: Counter[int] = Counter()
    for passage in root.passages():
        actions = list(actions_of(passage, guide))
        for verb, name in (touch for action in actions for touch in action.files):
            verbs = files.setdefault(name, (passage, []))[1]
            verbs += [verb] * (verb not in verbs)
        turn = root.turns[passage.path[0][1] - 1]
        top_level = len(passage.path) == 1
        answers = top_level and passage.kind == "text" and guide.answers_action(root.messages, turn.index)
        is_result = answers or passage.kind in ("result", "error")
        listed = bool(errors) and passage.call is not None and errors[-1][0].call is passage.call
        if is_result and not listed and (failure := failure_in(passage.text, passage.kind == "error")):
            errors.append((passage, "", f"{failure}: {passage.text[: GIST * 3]}" if failure == "Failed" else failure))
        more[turn.number] += len(actions) * top_level
        # What the AI did says more of a turn than what it said, and that more than what it thought.
        known = turns.get(turn.number)
        if top_level and (not known or (known[0].kind != "call" and (actions or known[0].kind == "reasoning"))):
            speaker = SPEAKERS.get("tool" if answers else passage.role, passage.role[:20].capitalize())
            turns[turn.number] = (passage, speaker, _gist(passage, actions, guide))

    gists = [
        (passage, f"{speaker} (1 of {more[number]} actions)" if more[number] > 1 else speaker, words)
        for number, (passage, speaker, words) in turns.items()
    ]
    touched = [(passage, "", f"{name} ({', '.join(verbs)})") for name, (passage, verbs) in files.items()]
    return [
        _listing("errors", "Errors", errors, skip, GIST),
        _listing("files", "Files touched", touched, skip, 300),
        _listing("turns", "Turns", gists, skip, GIST),
    ]


def _gist(passage: Passage, actions: list[Action], guide: Guide) -> str:
    if actions:
        code = next((content for style, content in actions[0].body if style == "code"), "")
        return f"Ran: {code[: GIST * 3]}" if actions[0].sentence == UNDESCRIBED else actions[0].sentence
    spans = guide.shared_spans(passage.text) if passage.role != "assistant" and passage.path[0][1] < 4 else []
    start = spans[0][1] if spans and spans[0][0] == 0 else 0
    return passage.text[start : start + GIST * 3].replace("**", "") or ("(the same for every attempt)" if start else "")


def _listing(key: str, title: str, found: list[tuple[Passage, str, str]], skip: int, length: int) -> Listing:
    entries = []
    for passage, speaker, text in found[skip : skip + LISTED]:
        words = " ".join(text.split())
        entries.append(Entry(place_of(passage), speaker, marked(words[:length] + "…" * (len(words) > length))))
    return Listing(key, title, len(found), entries, skip + LISTED if len(found) > skip + LISTED else None)
