import numpy as np
import pytest

from findings.methods.signals import bends, clearly_rose, means, rates, rises


def noisy(shares, size=256):
    sizes = np.full(len(shares), size)
    return rates(np.random.default_rng(1).binomial(sizes, shares) / size, sizes)


def test_a_jump_is_one_bend_that_starts_at_the_jump_and_a_straight_rise_is_none():
    [alarm] = bends(noisy(np.repeat([0.3, 0.9], 300)))
    assert 290 <= alarm.first <= 300 <= alarm.raised <= alarm.last <= 330
    assert bends(noisy(np.linspace(0.2, 0.9, 600))) == []


def test_only_a_rate_that_goes_up_is_a_rise():
    [alarm] = rises(noisy(np.repeat([0.05, 0.2], 200)))
    assert (200 <= alarm.raised <= 210, alarm.last) == (True, 399)
    assert rises(noisy(np.repeat([0.2, 0.05], 200))) == []


def test_a_flicker_in_a_constant_series_is_no_alarm_but_a_real_change_is():
    sizes, counts = np.full(400, 16), np.zeros(400)
    counts[250] = 1
    assert (rises(rates(counts / 16, sizes)), bends(rates(counts / 16, sizes)), bends(means(counts, sizes))) == (
        [],
    ) * 3
    counts[300:] = 14
    assert [len(test(rates(counts / 16, sizes))) for test in (rises, bends)] == [1, 1]


@pytest.mark.parametrize("steps", [1, 29, 99])
def test_a_short_run_raises_nothing(steps):
    series = noisy(np.where(np.arange(steps) > steps * 0.8, 0.95, 0.05))
    assert (bends(series), rises(series)) == ([], [])


@pytest.mark.parametrize(
    ("early", "late", "rose"),
    [((3, 300), (90, 300), True), ((0, 8), (3, 8), False), ((5000, 1e5), (6000, 1e5), False), ((0, 0), (9, 9), False)],
)
def test_a_clear_rise_is_both_large_and_beyond_chance(early, late, rose):
    assert clearly_rose(early, late) is rose
