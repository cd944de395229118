from datetime import timedelta
from itertools import count
from types import SimpleNamespace

import pytest
from django.utils import timezone

from rollouts.models import Import
from rollouts.monitoring import giving_way
from tests.cast import make_environment
from tests.rollouts.factories import make_run


@pytest.mark.parametrize(
    ("state", "added", "hours_ago", "waits"),
    [("running", 0, 0, True), ("done", 500, 0, True), ("done", 499, 0, False), ("running", 500, 2, False)],
)
def test_monitors_wait_only_while_rollouts_pour_in_and_never_for_long(db, monkeypatch, state, added, hours_ago, waits):
    part, naps = make_run(make_environment(), 1), []
    Import.objects.create(part=part, state=state, added=added, touched_at=timezone.now() - timedelta(hours=hours_ago))
    monkeypatch.setattr(giving_way, "LATELY", timedelta(hours=1))
    monkeypatch.setattr(giving_way, "time", SimpleNamespace(monotonic=count().__next__, sleep=naps.append))

    giving_way.give_way(part)

    assert len(naps) == (giving_way.LONGEST_WAIT_SECONDS - 1 if waits else 0)
