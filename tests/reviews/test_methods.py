import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.methods.calibration import Alarm, Answer, Skill, canary_rate, rate, run_charts, voting_skill
from reviews.methods.consensus import More, SendUp, Settle, Vote, panel_ruling
from reviews.methods.sampling import NO_STEP, Frame, Population

NEWCOMER = voting_skill({})


@pytest.mark.parametrize(
    ("answer", "needed", "chart"),
    [(Answer.MISSED, 5, "misses"), (Answer.FALSE_ALARM, 4, "false_flags"), (Answer.UNSURE, 7, "unsure")],
)
def test_a_run_of_one_answer_fires_its_chart(answer, needed, chart):
    assert run_charts([answer] * (needed - 1))[1] is None
    assert run_charts([Answer.CAUGHT, Answer.PASSED] + [answer] * needed)[1] == Alarm(chart, climb_began=2)


def test_good_answers_after_an_alarm_do_not_undo_it():
    assert run_charts([Answer.MISSED] * 5 + [Answer.CAUGHT] * 20)[1] == Alarm("misses", 0)


def test_being_unsure_of_a_third_is_never_a_reason_to_pause():
    assert run_charts([Answer.UNSURE, Answer.CAUGHT, Answer.PASSED] * 200)[1] is None


def test_the_canary_rate_falls_with_experience_and_rises_with_doubt():
    assert [canary_rate(seen, {}) for seen in (0, 19, 20, 39, 40)] == [0.4, 0.4, 0.2, 0.2, 0.08]
    assert [canary_rate(seen, {"misses": 3.5}) for seen in (0, 100)] == [0.4, 0.3]


def test_a_rate_has_its_interval_and_none_without_tries():
    found = rate(17, 3)
    assert (found.share, round(found.high - found.low, 2)) == (0.85, 0.31)
    assert rate(0, 10).low == 0
    assert rate(0, 0) is None


def test_vote_weights():
    assert Skill(0.8, 0.9) == NEWCOMER
    assert Vote("violates", NEWCOMER).weight == pytest.approx(math.log(8))
    assert Vote("good", NEWCOMER).weight == pytest.approx(math.log(0.2 / 0.9))
    assert Vote("unsure", NEWCOMER).weight == Vote("violates", Skill(0.3, 0.6)).weight == 0


@pytest.mark.parametrize(
    ("labels", "paid", "ruling"),
    [
        ("", True, More(2)),
        ("violates", True, More(1)),
        ("good good", True, Settle("good")),
        ("good good", None, Settle("good")),
        ("falls_short falls_short", False, Settle("falls_short")),
        ("good good", False, SendUp("confirm", "good")),
        ("falls_short falls_short", True, SendUp("confirm", "falls_short")),
        ("violates violates", True, SendUp("confirm", "violates")),
        ("violates good", True, More(1)),
        ("violates good violates", True, SendUp("confirm")),
        ("violates good good violates", True, SendUp("disagreement")),
        ("unsure unsure", True, SendUp("unsure")),
        ("unsure good good", True, Settle("good")),
        ("good falls_short", True, More(1)),
        ("good falls_short good", True, Settle("good")),
        ("good falls_short unsure", True, SendUp("disagreement")),
        ("unchecked unchecked", True, Settle("unchecked")),
        ("unchecked violates unchecked", True, More(1)),
    ],
)
def test_the_consensus_rule(labels, paid, ruling):
    assert panel_ruling([Vote(label, NEWCOMER) for label in labels.split()], paid=paid) == ruling


def population(steps, bands, flags=None):
    flags = [2] * len(steps) if flags is None else flags
    return Population(np.arange(len(steps)), np.array(steps), np.array(bands), np.array(flags))


def test_ten_windows_by_two_bands_and_any_first_part_is_spread_over_them():
    plan = Frame(population([i // 16 for i in range(1600)], [i % 2 for i in range(1600)])).plan(200, [1])
    assert [(s.window, s.band, s.take) for s in plan.strata] == [
        ((first, first + 9), band, 10) for first in range(0, 100, 10) for band in ("high", "low")
    ]
    assert set(Counter(stratum for stratum, _ in plan.order[:100]).values()) == {5}


def test_windows_merge_until_each_stratum_has_four():
    plan = Frame(population([i // 16 for i in range(1600)], [i % 2 for i in range(1600)])).plan(20, [1])
    assert [(s.window, s.take) for s in plan.strata] == [((0, 49), 5), ((0, 49), 5), ((50, 99), 5), ((50, 99), 5)]


def test_flagged_rollouts_are_sampled_at_three_times_the_rate():
    plan = Frame(population([NO_STEP] * 2000, [0] * 2000, [0] * 500 + [1] * 1500)).plan(100, [1])
    assert [(s.window, s.flag, s.take) for s in plan.strata] == [(None, "flagged", 50), (None, "unflagged", 50)]


def test_the_seed_decides_the_sample():
    rollouts = population(list(range(500)), [0] * 500)
    first, again, other = (Frame(rollouts).plan(40, [seed]).sampled_ids() for seed in (1, 1, 2))
    assert first == again != other


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-3, 40) | st.just(NO_STEP), st.integers(0, 2), st.integers(0, 2)), min_size=1),
    st.integers(4, 300),
)
def test_strata_partition_the_run_and_the_sample_has_its_size(rows, size):
    plan = Frame(population(*zip(*rows, strict=True))).plan(size, [0])
    assert sorted(int(member) for s in plan.strata for member in s.members) == list(range(len(rows)))
    fewest = sum(min(2, len(s.members)) for s in plan.strata)
    assert len(set(plan.sampled_ids())) == max(fewest, min(size, len(rows)))
    assert all(min(2, len(s.members)) <= s.take <= len(s.members) for s in plan.strata)
    for index, stratum in enumerate(plan.strata):
        assert [position for which, position in plan.order if which == index] == list(range(stratum.take))
