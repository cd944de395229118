"""One JSON object a line, made only of what cannot be confidential: the program's own words, numbers and ids.

Any other text might quote a transcript or a secret link, whichever library logs it. So it is withheld, not searched.
"""

import logging
import logging.config
import sys
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPMethod, HTTPStatus
from pathlib import Path
from typing import Any
from uuid import UUID

from celery import Task, current_app, current_task
from django.http import HttpRequest
from pythonjsonlogger.json import JsonFormatter

WITHHELD = "[withheld]"
JOB_ENDINGS = ("raised unexpected", "raised expected", "rejected", "ignored", "INTERNAL ERROR")
MOST_CAUSES = 5
MOST_FRAMES = 30


def configure(config: dict[str, Any]) -> None:
    """Warnings and threads' exceptions would otherwise go straight to the terminal, with their text."""
    logging.config.dictConfig(config)
    logging.captureWarnings(True)
    if threading.excepthook is threading.__excepthook__:
        threading.excepthook = lambda failure: logging.getLogger("threading").error(
            "A thread failed", exc_info=failure.exc_value
        )


class DiscreetFormatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        # Not the library's own choice of fields: it prints every `extra`, and Celery's hold a job's arguments.
        line: dict[str, object] = {
            "time": self.formatTime(record, "%Y-%m-%dT%H:%M:%S%z"),
            "level": record.levelname,
            "logger": record.name,
            "message": _message(record),
            "source": _place(record.pathname, record.lineno, record.funcName),
            "process": record.process,
        }
        if isinstance(request := getattr(record, "request", None), HttpRequest):
            line["method"] = request.method if request.method in HTTPMethod.__members__ else WITHHELD
            # The pattern, not the path, which may be a one-time link.
            line["route"] = request.resolver_match and f"/{request.resolver_match.route}"
        if isinstance(status := getattr(record, "status_code", None), int):
            line["status"] = status
        if current_task:
            line["job"] = current_task.name
        if record.exc_info:
            line["errors"] = _with_causes(record.exc_info[1])
        return self.jsonify_log_record(line)


def _message(record: logging.LogRecord) -> str:
    own_words = _literals_of_callers() | {status.phrase for status in HTTPStatus} | _words_about_jobs(record)
    if not isinstance(record.msg, str) or record.msg not in own_words:
        return WITHHELD

    def shown(value: object) -> object:
        if value is None or isinstance(value, int | float | UUID) or (isinstance(value, str) and value in own_words):
            return value
        if isinstance(value, Task):
            return value.name
        return type(value).__name__ if isinstance(value, BaseException) else WITHHELD

    with suppress(TypeError, ValueError, KeyError):
        if isinstance(record.args, Mapping):
            return record.msg % {name: shown(value) for name, value in record.args.items()}
        if record.args:
            return record.msg % tuple(map(shown, record.args))
    return record.msg


def _words_about_jobs(record: logging.LogRecord) -> set[str]:
    """Celery hands its messages a job's name, id and ending as text."""
    if not record.name.startswith("celery."):
        return set()
    return {*current_app.tasks, *JOB_ENDINGS, *([current_task.request.id] if current_task else [])}


def _literals_of_callers() -> set[str]:
    """The strings written in the code that is logging. A message that was put together beforehand is not among them."""
    found: list[object] = []
    for frame, _ in traceback.walk_stack(sys._getframe()):
        found += frame.f_code.co_consts
        found += [value for name, value in list(frame.f_globals.items()) if name.isupper()]
    return {each for each in found if isinstance(each, str)}


def _with_causes(error: BaseException | None) -> list[dict[str, object]]:
    described: list[dict[str, object]] = []
    while error is not None and len(described) < MOST_CAUSES:
        frames = list(traceback.walk_tb(error.__traceback__))[-MOST_FRAMES:]
        codes = {name: getattr(error, name, None) for name in ("errno", "sqlstate")}
        if codes["sqlstate"]:
            codes["constraint"] = getattr(getattr(error, "diag", None), "constraint_name", None)
        described.append(
            {
                "type": f"{type(error).__module__}.{type(error).__qualname__}",
                **{name: code for name, code in codes.items() if code and (name != "errno" or isinstance(code, int))},
                "stack": [_place(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in frames],
            }
        )
        error = error.__cause__ or error.__context__
    return described


def _place(file: str, line: int, function: str) -> str:
    return f"{'/'.join(Path(file).parts[-3:])}:{line} {function}"
