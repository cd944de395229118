from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from lifecycle.bugs.actions import judge
from lifecycle.bugs.chart import reports_over_time
from lifecycle.bugs.models import BugReport
from tests.cast import make_environment, make_researcher
from tests.lifecycle.bug_reports import file_reports

pytestmark = pytest.mark.django_db
NOW = datetime(2026, 3, 4, 12, 30, tzinfo=UTC)


def test_each_span_gets_its_unit_with_the_quiet_periods_and_only_peoples_upholding(monkeypatch):
    environment = make_environment()
    file_reports(make_environment())
    assert reports_over_time(environment) is None
    upheld = file_reports(environment, count=2)
    judge(actor=make_researcher(), bug=upheld[0].bug, verdict="upheld")
    [late] = file_reports(environment, "An empty file passed.")
    BugReport.objects.filter(pk=late.pk).update(created_at=NOW, status="upheld", by_default=True)
    monkeypatch.setattr(timezone, "now", lambda: NOW)

    for days, first, last, count in [
        (1, "3 Mar 12:00", "4 Mar 12:00", 25),
        (10, "22 Feb", "4 Mar", 11),
        (63, "29 Dec", "2 Mar", 10),
        (400, "Jan 2025", "Mar 2026", 15),
    ]:
        upheld[0].bug.reports.update(created_at=NOW - timedelta(days=days))
        oldest, *quiet, newest = [tuple(vars(one).values()) for one in reports_over_time(environment).periods]
        assert (oldest, newest) == ((first, 2, 2, 0), (last, 1, 0, 1))
        assert [one[1:] for one in quiet] == [(0, 0, 0)] * (count - 2)
