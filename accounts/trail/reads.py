"""Reads are noted where the text is taken from its row, and written by the middleware. So a page cannot forget."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import models
from django.db.models.query_utils import DeferredAttribute
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone

from accounts.models import AuditEvent, User
from accounts.models.trail import signature_of
from accounts.prepared import run
from accounts.trail.lines import is_export, record, recorded

# One person's reading of one thing is one line for this long, however many fragments and reloads it takes.
SITTING = timedelta(minutes=10)
INSERT = """
    INSERT INTO accounts_auditevent (at, actor_id, kind, target_type, target_id, details, signature)
    SELECT $1::timestamptz, $2::bigint, kind, target_type, target_id, details, decode(signature, 'hex')
    FROM jsonb_to_recordset($3::jsonb)
        AS new(kind text, target_type text, target_id text, details jsonb, signature text)
    WHERE NOT EXISTS (
        SELECT FROM accounts_auditevent old
        WHERE old.target_id = new.target_id AND old.at > $4 AND old.actor_id = $2 AND old.kind = new.kind
        OFFSET 0 -- Keeps it a look-up in the index for each line.
    )
    RETURNING id
"""


@dataclass(frozen=True)
class Read:
    kind: str
    target_type: str
    target: UUID
    environment: UUID | None = None


Namer = Callable[[Collection[int]], Iterable[Read]]


@dataclass
class _Reading:
    noted: dict[Namer, set[int]] = field(default_factory=dict)
    named_as: Read | None = None

    def reads(self) -> list[Read]:
        if self.noted and self.named_as:
            return [self.named_as]
        return list(dict.fromkeys(read for namer, pks in self.noted.items() for read in namer(pks)))


_reading: ContextVar[_Reading | None] = ContextVar("reading", default=None)


def note(namer: Namer, *pks: int) -> None:
    """The text of these rows may reach the person who asked. Outside a request it does nothing."""
    if pks and (reading := _reading.get()):
        reading.noted.setdefault(namer, set()).update(pks)


def note_upload(upload: UUID) -> None:
    """Its transcripts are no rollouts yet."""
    note(lambda _: [Read("transcript.read", "upload", upload)], 0)


def name_as_assignment(assignment: UUID, environment: UUID) -> None:
    """Whatever this request shows becomes one line that names no rollout, and so is the same for a canary."""
    if reading := _reading.get():
        reading.named_as = Read("assignment.read", "assignment", assignment, environment)


@contextmanager
def not_shown() -> Iterator[None]:
    """For code that only measures or compares text."""
    token = _reading.set(None)
    try:
        yield
    finally:
        _reading.reset(token)


class _Noting(DeferredAttribute):
    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is not None and _reading.get() and instance.pk:
            instance.note_read()
        return super().__get__(instance, cls)

    def __set__(self, instance: Any, value: Any) -> None:
        instance.__dict__[self.field.attname] = value


class NotedTextField(models.TextField):
    """Taking its value calls the row's `note_read()`. `values()` makes no row, so whoever uses that must `note`."""

    descriptor_class = _Noting

    def deconstruct(self) -> Any:
        name, _, args, kwargs = super().deconstruct()
        return name, "django.db.models.TextField", args, kwargs


def record_reads(get_response: Callable[[HttpRequest], HttpResponseBase]) -> Callable[[HttpRequest], HttpResponseBase]:
    """It writes before the answer leaves, so that what cannot be recorded is not shown."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        reading, kinds = _Reading(), set[str]()
        tokens = _reading.set(reading), recorded.set(kinds)
        try:
            response = get_response(request)
        finally:
            _reading.reset(tokens[0])
            recorded.reset(tokens[1])
        is_file = response.get("Content-Disposition", "").startswith("attachment")
        if (reading.noted or is_file) and _has_content(response) and isinstance(actor := request.user, User):
            way = _way_in(request)
            _write(actor, reading.reads(), way)
            if is_file and not any(map(is_export, kinds)):
                record(actor, "file.downloaded", actor, **way, **_subject(request))
        return response

    return middleware


def _has_content(response: HttpResponseBase) -> bool:
    """A refused form or call can quote what it was checked against."""
    return response.status_code in (200, 201, 400, 409, 422)


def _way_in(request: HttpRequest) -> dict[str, str]:
    """The page's name and not its path, which can hold an environment's name."""
    page = request.resolver_match and request.resolver_match.url_name
    token = getattr(getattr(request, "auth", None), "public_id", None)
    return {"page": page or ""} | ({"token": str(token)} if token else {})


def _subject(request: HttpRequest) -> dict[str, UUID]:
    named = request.resolver_match and request.resolver_match.kwargs.get("public_id")
    return {"of": named} if named else {}


def _write(actor: User, reads: list[Read], way: dict[str, str]) -> None:
    now, lines = timezone.now(), []
    for read in reads:
        line = {"kind": read.kind, "target_type": read.target_type, "target_id": str(read.target)}
        details = way | ({"environment": str(read.environment)} if read.environment else {})
        signature = signature_of(AuditEvent(at=now, actor_id=actor.pk, details=details, **line))
        lines.append({**line, "details": details, "signature": signature.hex()})
    if lines:
        run(INSERT, [now, actor.pk, json.dumps(lines), now - SITTING])
