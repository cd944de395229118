"""A real Chromium. Run as a module, this installs one if the machine has none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from django.db import connections
from playwright.sync_api import Browser, Page, Playwright, expect, sync_playwright

from tests.support.skips import skip_loudly

# Tests check what happens, not how soon: that is for the benchmarks.
expect.set_options(timeout=30_000)

NAMES = (
    "chromium-headless-shell",  # The same engine with no window around it, for a quarter less work.
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# No script on a test's page runs long enough to repay optimising it.
OPTIONS = ["--disable-gpu", "--disable-quic", "--js-flags=--no-opt --no-maglev"]


def find_chromium(playwright: Playwright) -> str | None:
    chosen = os.environ.get("AUDITPLATFORM_CHROMIUM")
    names = [chosen] if chosen else [*NAMES, playwright.chromium.executable_path]
    return next(filter(None, map(shutil.which, names)), None)


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    # Playwright keeps an event loop in this thread. Django takes that for async code: it refuses queries unless
    # told otherwise, and keeps a second set of connections, which would block dropping the test database.
    connections.close_all()
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        program = find_chromium(playwright)
        if program is None:
            skip_loudly("no Chromium was found. Install it, or set AUDITPLATFORM_CHROMIUM to its path.")
        with playwright.chromium.launch(executable_path=program, args=OPTIONS) as chromium:
            yield chromium
        connections.close_all()


@pytest.fixture
def page(browser: Browser) -> Iterator[Page]:
    """A tab with no cookies. For a second person, open another `browser.new_context()`."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        yield context.new_page()


def install_chromium() -> None:
    if os.environ.get("AUDITPLATFORM_CHROMIUM") or shutil.which(NAMES[0]):
        return
    if os.geteuid() == 0 and Path("/etc/debian_version").exists():
        script = f"apt-get update -q && apt-get install -qy --no-install-recommends {NAMES[0]} fonts-liberation"
        subprocess.run(script, shell=True, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})
    with sync_playwright() as playwright:
        if find_chromium(playwright):
            return
    if subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]).returncode:
        print("Could not install Chromium, so the browser tests cannot run.", file=sys.stderr)


if __name__ == "__main__":
    install_chromium()
