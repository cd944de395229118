"""Runs a statement whose plan PostgreSQL keeps.

It goes through the driver's thin wrapper of libpq, since a cursor's own bookkeeping takes longer than these statements.
"""

import itertools
import select
import time
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from psycopg import pq
from psycopg.adapt import AdaptersMap, PyFormat, Transformer
from psycopg.pq.abc import PGresult

# Django swaps the driver's compiled reader of times for one in Python. In a session on UTC they agree.
TIME_LOADER: Any = psycopg.adapters.get_loader(psycopg.adapters.types["timestamptz"].oid, pq.Format.TEXT)
# A connection that answered this lately, and has not been hung up on, is not asked whether it still works.
TRUSTED_SECONDS = 2
SUCCESSES = (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK)

_numbers = itertools.count(1)


class _Session:
    """One connection's statements."""

    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self.connection = connection
        self.adapters = AdaptersMap(connection.adapters)
        self.adapters.register_loader("timestamptz", TIME_LOADER)
        self.statements: dict[str, _Statement] = {}
        self.answered_at = 0.0

    def is_sound(self) -> bool:
        if self.connection.closed or time.monotonic() - self.answered_at > TRUSTED_SECONDS:
            return False
        unasked = select.poll()
        unasked.register(self.connection, select.POLLIN)
        return not unasked.poll(0)

    def checked(self, result: PGresult) -> PGresult:
        if result.status in SUCCESSES:
            self.answered_at = time.monotonic()
            return result
        error = psycopg.errors.error_from_result(result)
        raise psycopg.OperationalError(str(error)) if self.connection.closed else error


class _Statement:
    """As much of a cursor as Django's wrappers and query log ask for."""

    def __init__(self, session: _Session, sql: str) -> None:
        self.session = session
        self._query = SimpleNamespace(query=sql.encode())
        self.transformer = Transformer(session)
        self.names: dict[Any, bytes] = {}  # By the types of its values, which for a number follow its size.
        self.knows_columns = False

    def execute(self, _: str, params: Sequence[Any]) -> list[Any]:
        session, transformer = self.session, self.transformer
        link = session.connection.pgconn
        values: Any = transformer.dump_sequence(params, [PyFormat.AUTO] * len(params))
        if link.transaction_status == pq.TransactionStatus.IDLE and not session.connection.autocommit:
            session.checked(link.exec_(b"BEGIN"))
        if (name := self.names.get(transformer.types)) is None:
            name = b"prepared_%d" % next(_numbers)
            session.checked(link.prepare(name, self._query.query, transformer.types))
            self.names[transformer.types] = name
            self.knows_columns = False
        result = session.checked(link.exec_prepared(name, values, transformer.formats))
        transformer.set_pgresult(result, set_loaders=not self.knows_columns)
        self.knows_columns = len(self.names) == 1  # With other types of values, a column's type may differ too.
        try:
            return transformer.load_rows(0, result.ntuples, tuple)
        finally:
            transformer.set_pgresult(None, set_loaders=False)  # Or it would hold on to a huge row.


_sessions: WeakKeyDictionary[Any, _Session] = WeakKeyDictionary()  # By thread.


def run(sql: str, params: Sequence[Any]) -> list[Any]:
    """The rows. `sql` numbers its values: $1, $2."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    session = _sessions.get(database)
    if not (database.health_check_done and session and session.connection is database.connection):
        session = _sessions[database] = _working(database, session)
    statement = session.statements.get(sql) or session.statements.setdefault(sql, _Statement(session, sql))
    if database.execute_wrappers or database.queries_logged or database.needs_rollback:
        return list(database._prepare_cursor(statement).execute(sql, params))
    with database.wrap_database_errors:
        return statement.execute(sql, params)


def _working(database: Any, session: _Session | None) -> _Session:
    if session and session.connection is database.connection and session.is_sound():
        database.health_check_done = True
    database.close_if_health_check_failed()
    database.ensure_connection()
    return session if session and session.connection is database.connection else _Session(database.connection)
