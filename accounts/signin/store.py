"""Django's sessions in PostgreSQL, with the one query that every request makes prepared."""

from datetime import datetime

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.db import OperationalError
from django.db.models import QuerySet
from django.utils import timezone

from accounts.prepared import prepared


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        session = _live.first(key, timezone.now()) if key.isalnum() else None  # A cookie can hold anything.
        if session is None:
            self._session_key = None
        return session

    def save(self, must_create: bool = False) -> None:
        try:
            super().save(must_create)
        except UpdateError as error:
            # Django takes any database error for a deleted session, and would answer an outage with 400.
            if isinstance(cause := error.__context__, OperationalError):
                raise cause from cause.__cause__
            raise


@prepared
def _live(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
