"""Reads lessons: Markdown under a YAML heading, with fenced `check`, `game` and `diagram` blocks of YAML."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import TypeVar

import msgspec
import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token

from curriculum.course.folders import BUILT_IN, content_folders
from curriculum.course.lessons import Block, Check, Drawing, Game, Heading, Lesson, Prose, exercises_in
from curriculum.plain_yaml import explain, read_yaml
from reviews.regions import Mark, draw

T = TypeVar("T")
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
FILE_NAME = re.compile(r"(\d{1,6})-([a-z0-9][a-z0-9-]{0,59})\.md")
HEADING = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.S)


class BadLesson(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause.rstrip('.')}.")


@dataclass(frozen=True)
class Shelf:
    lessons: list[Lesson]
    problems: list[str]


def load_course() -> Shelf:
    """A lab's lesson replaces ours of the same key. One that cannot be read is left out, and named in `problems`."""
    shelves = [read_folder(folder) for folder in content_folders()]
    by_key = {lesson.key: lesson for shelf in shelves for lesson in shelf.lessons}
    in_order = sorted(by_key.values(), key=lambda lesson: (lesson.position, lesson.key))
    return Shelf(in_order, [problem for shelf in shelves for problem in shelf.problems])


def read_folder(folder: Path) -> Shelf:
    lessons: dict[str, Lesson] = {}
    try:
        names = {path.name for path in folder.iterdir()}
        paths = sorted((folder / "lessons").iterdir()) if "lessons" in names else []
    except OSError as error:
        return Shelf([], [f"{error.filename}: the folder cannot be read ({error.strerror})."])
    problems = [
        f"{folder / name}: move it into the folder “lessons”." for name in sorted(names) if FILE_NAME.fullmatch(name)
    ]
    for path in paths:
        if path.name.startswith("."):
            continue
        try:
            status = path.stat()
            read = _read_file(path, (status.st_mtime_ns, status.st_size))
        except OSError as error:
            read = f"it cannot be read ({error.strerror})."
        if isinstance(read, str):
            problems.append(f"{path}: {read}")
        elif read.heading.domain and any(BUILT_IN.glob(f"lessons/*[0-9]-{read.key}.md")):
            problems.append(f"{path}: “{read.key}” replaces everyone's lesson. Rename it, or remove its `domain`.")
        elif lessons.setdefault(read.key, read) is not read:
            problems.append(f"{path}: another lesson in this folder is also called “{read.key}”.")
    return Shelf(list(lessons.values()), problems)


@lru_cache(maxsize=512)
def _read_file(path: Path, version: tuple[int, int]) -> Lesson | str:
    """The lesson, or what is wrong with it. `version` makes an edited file miss the cache."""
    name = FILE_NAME.fullmatch(path.name)
    if not name:
        return "name it with its place in the course and a key in small letters, such as 065-dosing.md."
    try:
        return parse_lesson(path.read_text(encoding="utf-8-sig"), key=name[2], position=int(name[1]))
    except UnicodeDecodeError:
        return "it is not UTF-8 text. Save it again as UTF-8."
    except BadLesson as error:
        return str(error)


def parse_lesson(text: str, *, key: str, position: int) -> Lesson:
    text = text.replace("\xa0", " ")  # Pasted from a word processor, it would undo a heading or an indent.
    top = HEADING.match(text)
    if not top:
        raise BadLesson(1, "start with `title:` and `summary:` between two lines of three dashes")
    heading = _parse_yaml(top[1], Heading, line=text.count("\n", 0, top.start(1)))
    # Blank lines stand in for the heading, so that line numbers stay those of the file.
    body = "\n" * top[0].count("\n") + text[top.end() :]
    blocks: list[Block] = []
    prose: list[Token] = []
    keys: set[str] = set()
    for token in MARKDOWN.parse(body):
        if token.type != "fence" or token.info.strip() in ("", "text"):
            prose.append(token)
            continue
        line = token.map[0] + 1 if token.map else 1
        if token.level:
            raise BadLesson(line, "a check, game or diagram cannot stand inside a list or a quotation")
        block = _parse_block(token.info.strip(), token.content, line)
        for exercise in exercises_in(block):
            if exercise.key in keys:
                raise BadLesson(line, f"the key “{exercise.key}” is used twice in this lesson")
            keys.add(exercise.key)
        blocks += [*_rendered(prose), block]
        prose = []
    blocks += _rendered(prose)
    if not blocks:
        raise BadLesson(body.count("\n") + 1, "there is nothing under the heading")
    return Lesson(key, position, heading, blocks)


def _rendered(tokens: list[Token]) -> list[Block]:
    return [Prose(MARKDOWN.renderer.render(tokens, MARKDOWN.options, {}))] if tokens else []


def _parse_block(kind: str, text: str, line: int) -> Block:
    if kind == "check":
        return _parse_yaml(text, Check, line)
    if kind == "game":
        return _parse_yaml(text, Game, line)
    if kind != "diagram":
        raise BadLesson(line, f"there is no kind of block called “{kind}”. Use check, game, diagram or text")
    drawing = _parse_yaml(text, Drawing, line)
    lettered = zip(ascii_uppercase, drawing.attempts, strict=False)
    marks = [Mark(letter, point.text, frozenset(point.inside)) for letter, point in lettered]
    try:
        return draw(drawing.title, drawing.layout, marks)
    except ValueError as error:
        raise BadLesson(line, str(error)) from error


def _parse_yaml(text: str, shape: type[T], line: int) -> T:
    """`line` is the one before the text."""
    try:
        return msgspec.convert(read_yaml(text), shape, strict=False)
    except yaml.MarkedYAMLError as error:
        offset = error.problem_mark.line + 1 if error.problem_mark else 0
        raise BadLesson(line + offset, explain(error)) from error
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise BadLesson(line, str(error).replace("`$.", "`")) from error
