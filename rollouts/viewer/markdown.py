"""Markdown that can neither load, link nor hide anything. Links, images and HTML stay the text that they are."""

import re
from collections.abc import Sequence
from html import escape, unescape
from itertools import groupby

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from rollouts.viewer.text import is_ordinary, show_invisible

PARSER = MarkdownIt("zero", {"breaks": True, "maxNesting": 20}).enable(
    ["backticks", "blockquote", "code", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
)
# Only these begin an inline rule that is enabled. The parser's own rule for text stops at twenty more signs.
INLINE_SIGN = re.compile(r"[\n`*_]")
# Without any of these a text is only paragraphs, as many turns are, and needs no parser.
SIGNS = "`*_|"
ODD_SPACE = re.compile(r"[^\S \n]")
BLOCK_SIGN = re.compile(r"\n ?(?:[-+#>~]|\d+[.)])|\n  ")
BULLETS = {"-": "minus", "+": "plus", "*": "dot"}
CLEANER = nh3.Cleaner(
    tags={
        *("p", "br", "hr", "strong", "em", "code", "pre", "blockquote", "ul", "ol", "li"),
        *("div", "table", "thead", "tbody", "tr", "th", "td"),
    },
    attributes={"li": {"value"}, "div": {"tabindex"}},
    allowed_classes={"p": {"heading", "language"}, "ul": set(BULLETS.values()), "div": {"wide"}},
)
FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
BARE_CODE = re.compile(r"^(?:def|class|function|for|if|while) [^\n]*[:{] *\r?\n[ \t]+\S", re.MULTILINE)
# The parser or the cleaner would replace these without a trace.
UNPARSEABLE = re.compile("[\0\ud800-\udfff]|\r(?!\n)")
TAG = re.compile(r"<[^>]*>")
NOT_A_LETTER = re.compile(r"[\W_]+")
ASCII_SIGNS = {code: None for code in range(128) if NOT_A_LETTER.match(chr(code))}  # The same, and far quicker.


def _plain_text(state: StateInline, silent: bool) -> bool:
    sign = INLINE_SIGN.search(state.src, state.pos, state.posMax)
    start, state.pos = state.pos, sign.start() if sign else state.posMax
    if not silent:
        state.pending += state.src[start : state.pos]
    return state.pos > start


PARSER.inline.ruler.at("text", _plain_text)


def is_bare_code(text: str) -> bool:
    """A program with no fence around it, whose indentation and comments Markdown would mangle."""
    unfenced = FENCED.sub("", text) if "```" in text else text
    return ("\n " in unfenced or "\n\t" in unfenced) and BARE_CODE.search(unfenced) is not None


def render_markdown(text: str) -> SafeString | None:
    """None where rendering would lose a word, as it does with a table's surplus cells: show that text plain."""
    is_odd = not is_ordinary(text)
    if is_odd and UNPARSEABLE.search(text):
        return None
    if any(map(text.__contains__, SIGNS)) or BLOCK_SIGN.search(f"\n{text}") or (is_odd and ODD_SPACE.search(text)):
        return _parsed(text)
    return show_invisible(_paragraphs(text))


def _paragraphs(text: str) -> str:
    lines = escape(text, quote=False).split("\n")
    runs = groupby((line.strip() for line in lines), key=bool)
    return "".join(f"<p>{'<br>'.join(run)}</p>" for has_words, run in runs if has_words)


def _parsed(text: str) -> SafeString | None:
    lines = text.replace("\r\n", "\n").split("\n")
    html = CLEANER.clean(_blocks(PARSER.parse(text), lines))
    shown = unescape(TAG.sub("", re.sub(r'<li value="(\d+)">', r"\1", html)))
    return show_invisible(html) if _letters(shown) == _letters(text) else None


def _letters(text: str) -> str:
    return text.translate(ASCII_SIGNS) if text.isascii() else NOT_A_LETTER.sub("", text)


def _blocks(tokens: Sequence[Token], lines: list[str]) -> str:
    html = []
    remaining = iter(tokens)
    for token in remaining:
        source = lines[slice(*token.map)] if token.map else []
        if (
            token.type == "paragraph_open"
            and token.level == 0
            and any(line.startswith(("  ", "\t")) for line in source)
        ):
            # Indentation means something in a traceback or a listing, and a paragraph would drop it.
            html.append(f"<pre>{escape(chr(10).join(source))}</pre>")
            next(remaining), next(remaining)
        elif token.type == "inline":
            html.append(_inline(token.children or []))
        elif token.type in ("fence", "code_block"):
            language = f'<p class="language">{escape(token.info)}</p>' if token.info.strip() else ""
            html.append(f"{language}<pre>{escape(token.content.removesuffix(chr(10)))}</pre>")
        elif token.type.startswith("heading"):
            # Never a real heading: those belong to the page, and one could pass for a change of speaker.
            html.append('<p class="heading">' if token.nesting > 0 else "</p>")
        elif token.type == "bullet_list_open":
            # The sign stays as written: "- 500 ml" may be a loss of fluid, and not a bullet.
            html.append(f'<ul class="{BULLETS[token.markup]}">')
        elif token.tag == "table":
            html.append('<div class="wide" tabindex="0"><table>' if token.nesting > 0 else "</table></div>")
        elif token.type == "list_item_open" and token.info:
            html.append(f'<li value="{token.info}">')
        elif not token.hidden:
            html.append(f"</{token.tag}>" if token.nesting < 0 else f"<{token.tag}>")
    return "".join(html)


def _inline(tokens: Sequence[Token]) -> str:
    html: list[str] = []
    literal: list[bool] = []
    for token in tokens:
        if token.nesting > 0:
            # `__init__` and `2*3*4` are not emphasis.
            follows_a_word = bool(html) and (html[-1][-1:].isalnum() or html[-1].endswith((")", "/")))
            literal.append("_" in token.markup or follows_a_word)
            html.append(token.markup if literal[-1] else f"<{token.tag}>")
        elif token.nesting < 0:
            html.append(token.markup if literal.pop() else f"</{token.tag}>")
        elif token.type == "code_inline":
            html.append(f"<code>{escape(token.content)}</code>")
        elif token.type.endswith("break"):
            html.append("<br>")
        elif token.content:
            html.append(escape(token.content))
    return "".join(html)
