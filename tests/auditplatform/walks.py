"""Opening every URL as someone who may, for the checks that hold on all pages."""

import re
from collections import Counter
from copy import deepcopy
from dataclasses import dataclass

from django.db import connection, transaction
from django.test import Client
from django.urls import reverse

from accounts.models import AuditEvent
from tests.auditplatform.test_trainer_reads_nothing import calls
from tests.auditplatform.url_rules import RULES
from tests.rollouts.test_api import caller

WIDEST_FIRST = ["researcher", "admin", "lead", "senior", "auditor", "designer", "red_teamer", "vendor_manager"]
SLOW_AND_FIXED = {"api-schema"}
VALUES = re.compile(r"%s(, )?")


@dataclass
class Visit:
    response: object
    text: str
    queries: list[str]
    lines: list[AuditEvent]  # What it added to the trail.

    def repeated_more_than(self, earlier):
        """Queries that it sent then and sends more often now. One that is new is a branch, and not a row's."""
        then, now = (Counter(VALUES.sub("", sql) for sql in visit.queries) for visit in (earlier, self))
        return [sql[sql.find(" FROM ") :][:120] for sql in now if now[sql] > max(then[sql], 1)]


class Walker:
    def __init__(self, scene):
        self.scene, self.inputs, self.clients = scene, calls(scene), {"token": caller(scene.researcher)}

    def pages(self, also=()):
        """Pairs of a URL's name and a role: the one that sees most there, and those of `also` that may open it."""
        for name, (_, allowed) in RULES.items():
            if name not in SLOW_AND_FIXED:
                roles = [role for role in [*WIDEST_FIRST, *sorted(allowed)] if role in allowed] or ["token"]
                yield from ((name, role) for role in dict.fromkeys([roles[0], *(set(also) & set(allowed))]))

    def client(self, role):
        if role not in self.clients:
            self.clients[role] = Client()
            if user := self.scene.people[role]:
                self.clients[role].force_login(user)
        self.clients[role].raise_request_exception = False
        return self.clients[role]

    def open(self, name, role, query=None, watch=None):
        """Leaves no row and no cookie behind."""
        given = self.scene.arguments[RULES[name][0]] if RULES[name][0] else []
        url = reverse(name, args=given if isinstance(given, list) else [given])
        client, queries = self.client(role), []
        cookies = deepcopy(client.cookies)

        def logged(execute, sql, *rest):
            queries.append(sql)
            if watch:
                watch(sql)
            return execute(sql, *rest)

        with transaction.atomic():
            newest = AuditEvent.objects.order_by("pk").values_list("pk", flat=True).last()
            with connection.execute_wrapper(logged):
                response = client.get(url, self.inputs.get((name, "GET"), [{}])[-1] | (query or {}))
                text = response.getvalue().decode(errors="replace")
            lines = [] if response.status_code >= 500 else list(AuditEvent.objects.filter(pk__gt=newest))
            transaction.set_rollback(True)
        client.cookies = cookies
        return Visit(response, text, queries, lines)
