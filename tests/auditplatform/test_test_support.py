import pytest

from accounts.models import Tier
from tests.support.skips import skip_loudly


def test_a_browser_reaches_the_real_stack(stack, page):
    assert page.goto(f"{stack.url}/healthz").json() == {"status": "ok"}
    assert Tier.objects.count() == 3


@pytest.mark.parametrize("turn", [1, 2])
def test_every_transactional_test_starts_with_the_default_tiers(transactional_db, turn):
    assert sorted(Tier.objects.values_list("rank", flat=True)) == [1, 2, 3]


@pytest.mark.parametrize(("ci", "outcome"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_a_skip_fails_under_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="no browser") as raised:
        skip_loudly("no browser")
    assert raised.type is outcome
