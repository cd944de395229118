"""The manual's links lead somewhere, and the commands and files that it names exist."""

import re
from functools import cache
from pathlib import Path

from django.core.management import get_commands
from markdown_it import MarkdownIt
from markdown_it.token import Token

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("client/*.md"), *ROOT.glob("docs/**/*.md")]
MARKDOWN = MarkdownIt().enable("table")
# Not the folder, as in `auditplatform/urls.py`, nor the end of a longer name.
COMMAND = re.compile(r"(?:^|[ /])auditplatform +([a-z][\w-]*)", re.MULTILINE)
SOURCE_FILE = re.compile(r"(?:^|python |pytest )((?:[\w-]+/)+[\w-]+\.(?:py|jinja))\b", re.MULTILINE)


@cache
def tokens(page: Path) -> list[Token]:
    return [token for block in MARKDOWN.parse(page.read_text()) for token in [block, *(block.children or [])]]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them. A repeated heading's numbered anchor is left out, since it moves."""
    found = tokens(page)
    headings = [found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    links = []
    for token in tokens(page):
        links += [str(token.attrs[name]) for name in ("href", "src") if name in token.attrs]
        if token.type.startswith("html"):
            links += re.findall(r'(?:href|src)="(.*?)"', token.content)

    def resolves(link: str) -> bool:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in links if not re.match(r"[a-z]+:", link) and not resolves(link)]


def unknown_names(page: Path) -> list[str]:
    code = "\n".join(token.content for token in tokens(page) if token.type in ("code_inline", "code_block", "fence"))
    commands = [name for name in COMMAND.findall(code) if name not in {*get_commands(), "help"}]
    return commands + [path for path in SOURCE_FILE.findall(code) if not (ROOT / path).exists()]


def test_every_relative_link_and_anchor_resolves():
    assert ROOT / "docs/reference/api.md" in PAGES
    assert [(page.name, link) for page in PAGES for link in broken_links(page)] == []


def test_every_command_and_source_file_that_is_named_exists():
    assert [(page.name, name) for page in PAGES for name in unknown_names(page)] == []


def test_the_checks_find_what_is_wrong_and_nothing_else(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A run's page\n\n"
        '[a](#a-runs-page) [b](page.md#gone) [c](https://example.org) ![d](gone.png) <img src="lost.png">\n\n'
        "| Run | In |\n| --- | --- |\n| `auditplatform serve`, `auditplatform fly` | [e](gone.md) `tests/gone.py` |\n\n"
        "```sh\n# Gone\n.venv/bin/auditplatform swim tests/test_manual.py\n```\n"
    )
    assert broken_links(page) == ["page.md#gone", "gone.png", "lost.png", "gone.md"]
    assert unknown_names(page) == ["fly", "swim", "tests/gone.py"]
