import numpy as np
import pytest

from findings.methods.estimate import Estimate, Tally, estimate_share, widen


@pytest.mark.parametrize(
    ("hits", "expected"),
    [((0, 0), (0, 0, 0.021768)), ((6, 0), (0.0075, 0.002902, 0.028947)), ((20, 3), (0.042813, 0.023428, 0.075503))],
)
def test_known_values(hits, expected):
    found = estimate_share([Tally(5_000, 40, hits[0]), Tally(95_000, 160, hits[1])])
    assert (found.share, found.low, found.high) == pytest.approx(expected, abs=1e-6)


def test_a_stratum_reviewed_whole_is_exact():
    assert estimate_share([Tally(10, 10, 3), Tally(1, 1, 0), Tally(9, 9, 1)]) == Estimate(0.2, 0.2, 0.2)


def test_an_unread_stratum_and_one_with_a_single_review_could_be_anything():
    for other in (Tally(30), Tally(30, 1, 0)):
        found = estimate_share([Tally(10, 10, 2), other])
        assert (found.low, found.high) == (0.05, 0.8)


def test_an_undecided_item_is_never_taken_for_clean():
    assert estimate_share([Tally(10, 10, 1, undecided=4)]) == Estimate(0.1, 0.1, 0.5)
    assert estimate_share([Tally(100, 5, 0, undecided=5)]) == Estimate(None, 0, 1)


def test_widening_for_reviewer_error():
    assert widen(Estimate(0.1, 0.05, 0.2)) == Estimate(0.1, 0.048, 0.25)
    assert widen(Estimate(0.9, 0.001, 0.9)) == Estimate(0.9, 0, 1)


@pytest.mark.parametrize("prevalence", [0.005, 0.1, 0.4])
def test_the_interval_covers_the_truth(prevalence):
    rng = np.random.default_rng(0)
    shares = prevalence * np.linspace(0.2, 1.8, 10)
    estimates = [estimate_share([Tally(10**6, 20, x) for x in row]) for row in rng.binomial(20, shares, (1000, 10))]
    assert sum(found.low <= prevalence <= found.high for found in estimates) >= 940
