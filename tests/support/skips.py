"""A test that lacks something is skipped loudly, and under CI it fails."""

import os
from typing import NoReturn

import pytest

PREFIX = "NOT TESTED: "


def skip_loudly(reason: str) -> NoReturn:
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(f"CI may not skip this test: {reason}", pytrace=False)
    pytest.skip(PREFIX + reason)


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reasons = [report.longrepr[2].partition(PREFIX)[2] for report in terminalreporter.stats.get("skipped", [])]
    for reason in sorted(set(reasons) - {""}):
        terminalreporter.write_sep("!", f"{reasons.count(reason)} NOT TESTED", yellow=True, bold=True)
        terminalreporter.write_line(reason, yellow=True)
