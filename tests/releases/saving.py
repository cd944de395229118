"""Writes the database as plain SQL, beside a manifest of what must still be found in it."""

import json
import lzma
import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from django.db import connection

from accounts.models import User
from auditplatform.local import environment
from auditplatform.local.programs import find_postgres
from auditplatform.local.users import User as SystemUser
from auditplatform.operations.backups.schema import our_tables
from findings.register.models import Finding
from findings.report.models import Report
from reviews.models import Verdict
from rollouts.monitoring.models import Flag
from tests.releases.database import FOLDER, describe_all

LARGEST = 1_500_000
# Every migration may add to these.
DJANGOS_OWN = {"auth_permission", "cache", "django_content_type", "django_migrations", "django_session"}
# psql's own commands, and a setting that only PostgreSQL 17 knows.
NOT_PORTABLE = re.compile(r"^(\\(un)?restrict \w+|SET transaction_timeout = 0;|-- Dumped (from|by) .*)\n", re.MULTILINE)


def save() -> str:
    tables = describe_all({name: columns for name, columns in our_tables().items() if name not in DJANGOS_OWN})
    dump = NOT_PORTABLE.sub("", _dump())
    local = [FOLDER.parents[1], environment.data_home(), sys.prefix, Path(tempfile.gettempdir(), "auditplatform")]
    if found := [str(path) for path in local if str(path) in dump]:
        sys.exit(f"The dump names this machine's {found[0]}.")
    packed = lzma.compress(dump.encode())
    if len(packed) > LARGEST:
        sys.exit(f"The dump takes {len(packed):,} bytes, and may take {LARGEST:,}.")
    name = version("auditplatform")
    (FOLDER / f"{name}.sql.xz").write_bytes(packed)
    lines = [f"{json.dumps(table)}: {json.dumps(described)}" for table, described in tables.items()]
    pages = ",\n".join(map(json.dumps, _pages()))
    (FOLDER / f"{name}.json").write_text(f'{{"pages": [\n{pages}\n], "tables": {{\n' + ",\n".join(lines) + "\n}}\n")
    empty = [table for table, described in tables.items() if not described["rows"]]
    return f"Wrote {name}.sql.xz ({len(packed):,} bytes). Of {len(tables)} tables, these are empty: {', '.join(empty)}."


def _dump() -> str:
    programs = find_postgres(environment.data_home(), user=SystemUser(), major=connection.pg_version // 10_000)
    url = environment.with_database(environment.database_url(), connection.settings_dict["NAME"])
    options = ["--no-owner", "--no-privileges", "--no-comments", "--rows-per-insert=500", "--exclude-table-data=cache"]
    return subprocess.run([programs / "pg_dump", *options, url], stdout=subprocess.PIPE, check=True).stdout.decode()


def _pages() -> list[dict]:
    """For people whose access never expires, each with words of the old data that it must show."""
    finding, report = Finding.objects.earliest("pk"), Report.objects.earliest("pk")
    ward, part = finding.environment, report.draft.audit.part
    flag = Flag.objects.filter(passage__regex=r"^[A-Za-z ]{12}").earliest("pk")
    reviewer = Verdict.objects.earliest("pk").assignment.auditor
    pages = [
        ("researcher", "environment", ward, ward.name),
        ("researcher", "scope", ward, ward.current_scope().purpose[:30]),
        ("researcher", "rollout", flag.rollout, flag.passage[:12]),
        ("researcher", "audit", report.draft.audit, part.run.name),
        ("researcher", "finding", finding, finding.title),
        ("researcher", "report", report, part.environment.name),
        ("admin", "person", reviewer, reviewer.email),
        ("admin", "audit-trail", None, User.objects.get(email="admin@example.org").name),
    ]
    return [
        {"as": f"{role}@example.org", "url": name, "arguments": [str(row.public_id)] if row else [], "shows": words}
        for role, name, row, words in pages
    ]
