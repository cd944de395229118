"""Times the audit trail's page, export and chaining on synthetic lines.

python benchmarks/trail.py [--lines N]
"""

import argparse
import statistics
import time
from collections.abc import Callable
from itertools import islice

from benchmarks.report import count, print_table
from benchmarks.scratch import own_servers

# Fifty people and twenty environments, a line every ten seconds. They are numbered, but their links are not real.
LINES = """
    INSERT INTO accounts_auditevent (at, actor_id, kind, target_type, target_id, details, number)
    SELECT now() - (%(size)s - n) * interval '10 seconds', (%(people)s::bigint[])[1 + n %% 50],
        CASE WHEN n %% 100000 = 1 THEN 'run.exported' WHEN n %% 3 = 0 THEN 'verdict.submitted' ELSE 'scope.read' END,
        'scopeversion', md5(n::text)::uuid, jsonb_build_object('environment', md5((-(n %% 20))::text)::uuid), n
    FROM generate_series(1, %(size)s) n
"""
REAL_LINES = 2000


def seconds(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def measure(size: int) -> list[tuple[str, str]]:
    from django.db import connection, transaction
    from django.test import Client
    from django.utils import timezone

    from accounts.models import AuditEvent, Tier, User
    from accounts.trail import chain, record
    from accounts.trail.search import place_of

    tier = Tier.objects.last()
    people = [User.objects.create(email=f"{n}@example.org", name=str(n), tier=tier, is_admin=True) for n in range(51)]
    with connection.cursor() as cursor:
        cursor.execute(LINES, {"size": size, "people": [one.pk for one in people]})
        cursor.execute("ANALYZE accounts_auditevent")
    client, old = Client(headers={"host": "localhost"}), AuditEvent.objects.get(number=100)
    client.force_login(people[0])

    def page(**query: str) -> str:
        def load() -> None:
            assert client.get("/audit-trail/", query).status_code == 200

        return f"{1000 * statistics.median(seconds(load) for _ in range(5)):.0f} ms"

    with transaction.atomic():
        for _ in range(REAL_LINES):
            record(None, "user.created", people[0])
    chained = seconds(chain.extend)
    exported = seconds(lambda: list(islice(client.get("/audit-trail/export/").streaming_content, 7)))
    return [
        ("Newest lines", page()),
        ("Oldest lines", page(after=place_of(old))),
        ("A common subject", page(about="reads")),
        ("A rare subject", page(about="exports")),
        ("A busy person", page(person=str(people[1].public_id))),
        ("A person with no line", page(person=str(people[50].public_id))),
        ("The start of an old id", page(id=old.target_id[:8])),
        ("The start of an environment's id", page(id=old.details["environment"][:8])),
        ("An old day", page(until=str(timezone.localdate(old.at)))),
        ("Export", f"{10_000 / exported:,.0f} lines/s"),
        ("Chaining", f"{REAL_LINES / chained:,.0f} lines/s"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=count, default=2_000_000)
    size = parser.parse_args().lines
    with own_servers():
        print_table(("Work", f"At {size:,} lines"), measure(size))


if __name__ == "__main__":
    main()
