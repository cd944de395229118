"""Vega-Lite charts, drawn to SVG on the server. Their data is numbers only, and their colours are the page's."""

import hashlib
import json
from typing import Any

from django.core.cache import cache
from django.utils.safestring import SafeString, mark_safe

Spec = dict[str, Any]

INK, LINE = "var(--muted)", "var(--line)"
CONFIG = {
    "font": "Liberation Sans, Arial, sans-serif",
    "view": {"stroke": None},
    "axis": {
        "labelColor": INK,
        "titleColor": INK,
        "gridColor": LINE,
        "domainColor": LINE,
        "tickColor": LINE,
        "labelFontSize": 13,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "titlePadding": 10,
        "aria": False,
    },
    "mark": {"aria": False},
}


def draw(spec: Spec) -> SafeString:
    source = json.dumps({**spec, "background": None, "config": CONFIG}, sort_keys=True)
    key = f"chart:{hashlib.sha256(source.encode()).hexdigest()}"
    svg = cache.get(key)
    if svg is None:
        import vl_convert  # Starts a JavaScript engine, which most processes never need.

        svg = vl_convert.vegalite_to_svg(source, allowed_base_urls=[])
        cache.set(key, svg, timeout=24 * 60 * 60)
    return mark_safe(svg)
