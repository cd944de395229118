from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.cast import make_environment, make_researcher
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db
URL = "/api/v1/environments/"


def test_each_token_has_its_own_calls_and_gets_more_each_minute(settings, monkeypatch):
    settings.API_CALLS_A_MINUTE = {"trainer": 3, "researcher": 2}
    now = timezone.now().replace(second=45)
    monkeypatch.setattr(timezone, "now", lambda: now)
    owner = make_researcher()
    script, trainer = caller(owner), caller(owner, "trainer", [make_environment()])

    assert [script.get(URL).status_code for _ in range(3)] == [200, 200, 429]
    assert [trainer.get(URL).status_code for _ in range(4)] == [200, 200, 200, 429]
    refused = script.get(URL)
    assert (refused["Retry-After"], "2 calls a minute" in refused.json()["detail"]) == ("15", True)
    now += timedelta(seconds=15)
    assert [script.get(URL).status_code for _ in range(3)] == [200, 200, 429]


def test_bad_tokens_throttle_their_address_but_not_its_good_tokens(settings):
    settings.API_CALLS_A_MINUTE = settings.API_CALLS_A_MINUTE | {"bad_token": 2}
    stale = Client(headers={"Authorization": "Bearer stale"})

    assert [stale.get(URL).status_code for _ in range(3)] == [401, 401, 429]
    assert 1 <= int(stale.get(URL, headers={"X-Forwarded-For": "192.0.2.9"})["Retry-After"]) <= 60
    assert stale.get(URL, REMOTE_ADDR="192.0.2.1").status_code == 401
    assert caller(make_researcher()).get(URL).status_code == 200
