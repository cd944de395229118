"""Highlights in rendered text, so that quoting or finding something does not undo its formatting."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from html import unescape

from django.utils.safestring import SafeString, mark_safe

from rollouts.viewer.places import NOISE
from rollouts.viewer.text import Mark, highlighted

TAG = re.compile(r"(<[^>]*>)")
ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")

Node = tuple[int, int]  # A block, and a piece of it between two tags.


def overlay(rendered: Sequence[str], text: str, marks: Sequence[Mark]) -> tuple[list[SafeString], list[Mark]]:
    """The blocks with the marks drawn in, and the marks whose place in them is not certain."""
    pieces = [TAG.split(html) for html in rendered]
    nodes = {(b, p): unescape(piece) for b, block in enumerate(pieces) for p, piece in enumerate(block) if p % 2 == 0}
    letters: list[tuple[Node, int]] = []
    for node, words in nodes.items():
        noise = {index for match in NOISE.finditer(words) for index in range(*match.span())}
        letters += [(node, index) for index in range(len(words)) if index not in noise]
    shown, source = "".join(nodes[node][index] for node, index in letters), _bare(text)

    drawn: dict[Node, list[Mark]] = defaultdict(list)
    unplaced = []
    for mark in marks:
        needle = re.compile(re.escape(_bare(text[mark.start : mark.end])), re.IGNORECASE)
        in_source = [match.start() for match in needle.finditer(source)] if needle.pattern else []
        in_shown = [match.span() for match in needle.finditer(shown)] if needle.pattern else []
        position = len(_bare(text[: mark.start]))
        if position not in in_source or len(in_source) != len(in_shown):
            unplaced.append(mark)
            continue
        covered: dict[Node, list[int]] = defaultdict(list)
        for node, index in letters[slice(*in_shown[in_source.index(position)])]:
            covered[node].append(index)
        for node, indexes in covered.items():
            drawn[node].append(replace(mark, start=indexes[0], end=indexes[-1] + 1, continues=node != max(covered)))

    for (block, piece), its_marks in drawn.items():
        pieces[block][piece] = highlighted(nodes[block, piece], 0, len(nodes[block, piece]), its_marks)
    return [mark_safe("".join(block)) for block in pieces], unplaced


def _bare(text: str) -> str:
    return NOISE.sub("", ESCAPE.sub(lambda match: chr(int(match[1], 16)), text))
