"""The parts of a transcript that load on demand. A page checks access, then hands its request to `fragment`."""

from collections.abc import Sequence
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse

from rollouts.assistant.views import ask
from rollouts.transcript import Transcript
from rollouts.viewer.guide import Guide
from rollouts.viewer.markup import draw
from rollouts.viewer.outline import outline_of
from rollouts.viewer.page import Reader
from rollouts.viewer.passages import Passage
from rollouts.viewer.places import HITS_AT_A_TIME, MOST_HITS, search
from rollouts.viewer.text import Mark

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

    def respond(part: str, *arguments: Any) -> HttpResponse:
        return HttpResponse(draw(part, *arguments))

    def passage() -> Passage:
        if found := reader.root.passage(address):
            return found
        raise Http404

    match show:
        case "all":
            return HttpResponse(reader.view(request.path, name).drawn_turns())
        case "turns" if (section := reader.root.section(query.get("section", ""))) and section.turns:
            last = number("last", 1, len(section.turns))
            first = number("first", 1, last)
            return respond("items", reader.window(section, first, last, number("from", first, last)), name, True)
        case "passage":
            return respond("passage", reader.passage(passage()), True)
        case "fold":
            found = passage()
            end = number("end", 0, len(found.text))
            options = {"shared": "shared" in query, "from_end": "from_end" in query}
            return respond("blocks", reader.painter.unfolded(found, number("start", 0, end), end, **options), True)
        case "place":
            return JsonResponse({"path": passage().path})
        case "text":
            start = number("start")
            return JsonResponse({"text": passage().text[start : start + LONGEST_HIGHLIGHT * 5]})
        case "outline":
            outline = outline_of(reader.root, guide, number("skip"))
            if listing := next((one for one in outline if one.key == query.get("list")), None):
                return respond("entries", listing, name)
            return respond("outline", outline, name)
        case "ask":
            return ask(request, transcript, guide, name)
        case "search":
            skip = number("skip")
            hits, total = search(reader.root, query.get("q", "")[:500], skip, guide)
            following = skip + HITS_AT_A_TIME if total > skip + HITS_AT_A_TIME else None
            return respond("hits", hits, name, total, total == MOST_HITS, skip, following)
    raise Http404
