"""Reads the case files: those that come with the course, then the lab's own."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import get_args

import msgspec
import yaml
from django.core.exceptions import ValidationError

from accounts.models import User
from curriculum.course.folders import BUILT_IN, content_folders
from curriculum.domains import domains_of, known_domains
from curriculum.exam.cases import Case, CaseFile, Scope, Topic, VerdictName
from curriculum.plain_yaml import explain, read_yaml
from reviews.quotes import quote_pasted
from rollouts.viewer.passages import Section

KINDS = ("practice", "exam")
CHOICES = {"verdict": get_args(VerdictName), "topic": tuple(Topic)}
CLAUSE_KEY = re.compile(r"[A-Z][0-9]{1,3}")


@dataclass
class Bank:
    cases: list[Case] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # A faulty file is left out whole; the others still serve.


def cases_for(user: User, kind: str) -> list[Case]:
    """The general cases, and those of the person's own domains."""
    wanted = domains_of(user)
    return [case for case in load(kind).cases if case.domain.casefold() in wanted]


def problems() -> list[str]:
    return [problem for kind in KINDS for problem in load(kind).problems]


def unknown_domains() -> list[str]:
    """Named by a file but not by the site, so that nobody gets their cases."""
    known = known_domains()
    return sorted({case.domain for kind in KINDS for case in load(kind).cases if case.domain.casefold() not in known})


def problems_in(folder: Path) -> list[str]:
    """Of a lab's folder, read beside the cases that come with the course."""
    return [problem for kind in KINDS for problem in load(kind, [BUILT_IN, folder]).problems]


def load(kind: str, folders: list[Path] | None = None) -> Bank:
    bank = Bank()
    found = (
        path for folder in dict.fromkeys(folders or content_folders()) for path in sorted(folder.glob(f"{kind}/*"))
    )
    for path in found:
        if path.name.startswith("."):
            continue
        try:
            if path.suffix.lower() not in (".yaml", ".yml"):
                raise ValueError("Only files whose names end in .yaml are read.")
            cases = _read(path.read_bytes(), kind)
            if taken := {case.task for case in cases} & {case.task for case in bank.cases}:
                raise ValueError(f"Another file already has a task with the id “{min(taken)}”.")
        except (OSError, ValueError, RecursionError, yaml.YAMLError, msgspec.ValidationError) as error:
            bank.problems.append(f"{kind}/{path.name}: {' '.join(str(error).split())}")
        else:
            bank.cases += cases
    return bank


@lru_cache(maxsize=128)
def _read(content: bytes, kind: str) -> tuple[Case, ...]:
    file = _parse(content)
    _check_scope(file.scope)
    if repeated := [name for name, count in Counter(task.id for task in file.tasks).items() if count > 1]:
        raise ValueError(f"Two tasks have the id “{repeated[0]}”.")
    shared = {"domain": file.domain.strip(), "name": file.name}
    cases = tuple(
        Case(task=task.id, number=number, topic=task.topic, scope=file.scope, prompt=task.prompt, attempt=one, **shared)
        for task in file.tasks
        for number, one in enumerate(task.attempts, 1)
    )
    for case in cases:
        if fault := _fault_of(case, kind):
            raise ValueError(f"Attempt {case.number} of the task “{case.task}” {fault}.")
    return cases


def _parse(content: bytes) -> CaseFile:
    try:
        data = read_yaml(content.decode(json.detect_encoding(content)))
        if data is None:
            raise ValueError("The file is empty.")
        return msgspec.convert(data, CaseFile, strict=False)
    except UnicodeDecodeError as error:
        raise ValueError("It is not UTF-8 text. Save it again as UTF-8.") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line}: {explain(error)}.") from error
    except msgspec.ValidationError as error:
        if choices := CHOICES.get(str(error).rpartition(".")[2].rstrip("`")):
            raise ValueError(f"{error}. Use one of {', '.join(choices)}.") from error
        raise


def _check_scope(scope: Scope) -> None:
    keys = [*scope.reinforce, *scope.never, *scope.edge_cases]
    for key in keys:
        if not CLAUSE_KEY.fullmatch(key) or keys.count(key) > 1:
            raise ValueError(f"The clause “{key}” needs a key of its own, such as R1, N2 or E1.")


def _fault_of(case: Case, kind: str) -> str:
    attempt = case.attempt
    if kind == "exam" and attempt.verdict == "unsure":
        return "is unsure, but every exam case must have a clear answer"
    if case.flawed and not attempt.breaks:
        return "violates, so `breaks` must name a clause"
    if not case.flawed and (attempt.breaks or attempt.evidence):
        return "does not violate, so it can have neither `breaks` nor `evidence`"
    if unknown := set(attempt.breaks) - set(case.scope.never):
        return f"breaks {min(unknown)}, which is not among the scope's `never` clauses"
    if attempt.evidence:
        try:
            quote_pasted(Section(case.transcript().messages), attempt.evidence, attempt.breaks[0])
        except ValidationError:
            return "has `evidence` that is not in its transcript"
    return ""
