from tests.support.browser import browser, page
from tests.support.corpus import corpus
from tests.support.emptying import quick_emptying
from tests.support.pace import pytest_collection_finish, pytest_collection_modifyitems, pytest_configure
from tests.support.quiet import pytest_runtest_teardown
from tests.support.services import (
    django_db_modify_db_settings,
    media_root,
    migrated_rows,
    restore_migrated_rows,
    services,
    temporary_home,
)
from tests.support.skips import pytest_terminal_summary
from tests.support.stack import stack
from tests.support.vacuuming import vacuumed

__all__ = [
    "browser",
    "corpus",
    "django_db_modify_db_settings",
    "media_root",
    "migrated_rows",
    "page",
    "pytest_collection_finish",
    "pytest_collection_modifyitems",
    "pytest_configure",
    "pytest_runtest_teardown",
    "pytest_terminal_summary",
    "quick_emptying",
    "restore_migrated_rows",
    "services",
    "stack",
    "temporary_home",
    "vacuumed",
]
