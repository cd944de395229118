"""The order of the files, and the garbage collector."""

import gc

import pytest

# First among those with a browser, so that the other workers have the rest to do meanwhile. A worker with under three
# tests in hand takes the next file too, so each long test is followed by a file of many short ones.
FIRST = [
    *("test_accessibility.py", "test_typed_browser.py"),
    *("test_audit_loop_browser.py", "test_evidence_browser.py"),
    *("test_whole_life_browser.py", "test_drafts_browser.py"),
    "test_newcomer_browser.py",
]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Files with a browser come last, since Playwright leaves an event loop running in the worker's thread."""
    with_browser = {item.path for item in items if "browser" in item.fixturenames}
    places = {name: place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: (item.path in with_browser, places.get(item.path.name, len(FIRST))))


def pytest_configure() -> None:
    gc.set_threshold(50_000, 10, 10)


def pytest_collection_finish() -> None:
    """Modules and tests last for the whole run, so the collector need not look at them again."""
    gc.collect()
    gc.freeze()
