"""The parts of a transcript that load on demand. A page checks access, then hands its request to `fragment`."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from rollouts.assistant.views import ask
from rollouts.transcript import Transcript
from rollouts.viewer.guide import Guide
from rollouts.viewer.outline import outline_of
from rollouts.viewer.page import Reader
from rollouts.viewer.passages import Passage
from rollouts.viewer.places import HITS_AT_A_TIME, MOST_HITS, search
from rollouts.viewer.text import Mark

PARTS = "rollouts/viewer/parts.html"
LONGEST_HIGHLIGHT = 20_000


def fragment(request: HttpRequest, transcript: Transcript, guide: Guide, marks: Sequence[Mark] = ()) -> HttpResponse:
    query = request.GET
    show, address = query.get("show", "all"), query.get("at", "")

    def number(name: str, lowest: int = 0, highest: int = 2**40) -> int:
        text = query.get(name, "")
        return min(highest, max(lowest, int(text))) if text.isdecimal() and len(text) < 15 else lowest

    if show == "passage" and number("end") > number("start"):
        marks = [*marks, Mark(address, number("start"), min(number("end"), number("start") + LONGEST_HIGHLIGHT))]
    reader = Reader(transcript, guide, marks, exact=query.get("exact") == "1")
    name = "".join(filter(str.isalnum, query.get("name", "turn")))

    def respond(part: str, **context: Any) -> HttpResponse:
        return render(request, f"{PARTS}#{part}", {"anchor": name, "live": True, **context})

    def passage() -> Passage:
        if found := reader.root.passage(address):
            return found
        raise Http404

    match show:
        case "all":
            view = reader.view(request.path, name)
            return respond("items", section=view.section, transcript=view)
        case "turns" if (section := reader.root.section(query.get("section", ""))) and section.turns:
            last = number("last", 1, len(section.turns))
            first = number("first", 1, last)
            return respond("items", section=reader.window(section, first, last, number("from", first, last)))
        case "passage":
            return respond("passage", passage=reader.passage(passage()))
        case "fold":
            found = passage()
            end = number("end", 0, len(found.text))
            options = {"shared": "shared" in query, "from_end": "from_end" in query}
            return respond("blocks", blocks=reader.painter.unfolded(found, number("start", 0, end), end, **options))
        case "place":
            return JsonResponse({"path": passage().path})
        case "text":
            start = number("start")
            return JsonResponse({"text": passage().text[start : start + LONGEST_HIGHLIGHT * 5]})
        case "outline":
            outline = outline_of(reader.root, guide, number("skip"))
            if listing := next((one for one in outline if one.key == query.get("list")), None):
                return respond("entries", listing=listing)
            return respond("outline", outline=outline)
        case "ask":
            return ask(request, transcript, guide, name)
        case "search":
            skip = number("skip")
            hits, total = search(reader.root, query.get("q", "")[:500], skip, guide)
            following = skip + HITS_AT_A_TIME if total > skip + HITS_AT_A_TIME else None
            return respond("hits", hits=hits, total=total, capped=total == MOST_HITS, skip=skip, following=following)
    raise Http404
