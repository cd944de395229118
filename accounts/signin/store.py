"""Django's sessions in PostgreSQL, with the one query that every request makes prepared."""

from datetime import datetime

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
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


@prepared
def _live(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
