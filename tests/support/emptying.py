"""Emptying the tables after a transactional test.

Django's TRUNCATE makes new files for every table and index, used or not, and its permissions are then made again.
"""

from collections.abc import Iterator

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase

from auditplatform.operations.backups.schema import quoted, run

# Django would fill these two again with the same rows.
KEPT = {"auth_permission", "django_content_type"}
truncate = TransactionTestCase._fixture_teardown


def delete_rows(case: TransactionTestCase) -> None:
    if run("SHOW is_superuser") != [("on",)]:
        truncate(case)
        return
    tables = set(connection.introspection.django_table_names(only_existing=True, include_views=False)) - KEPT
    with transaction.atomic():
        run("SET LOCAL session_replication_role = replica")  # No foreign key and no trigger objects.
        run(f"LOCK {quoted(*sorted(tables))} IN EXCLUSIVE MODE")  # Waits for a write that is still under way.
        run(";".join(f"DELETE FROM {quoted(table)}" for table in tables))


@pytest.fixture(scope="session", autouse=True)
def quick_emptying() -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TransactionTestCase, "_fixture_teardown", delete_rows)
        yield
