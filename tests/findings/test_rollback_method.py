import pytest

from benchmarks import rollback as benchmark
from findings.methods import rollback
from findings.methods.rollback import Reading, Sample, Standing, Window, plan_windows, progress_of

HUNDRED_STEPS = [(step, 16) for step in range(1, 101)]


def large(scan=0, test=None, unchecked=0):
    tested = Sample(160) if test is None else Sample(160, 160 - test - unchecked, test, unchecked)
    return Reading(5000, Sample(20, 20 - scan, scan), tested)


def test_the_allowance_and_sample_sizes_follow_from_the_bound():
    assert rollback.upper_bound(rollback.CERTIFYING_ALLOWS, 160) <= 0.05 < rollback.upper_bound(3, 160)
    for tolerance, size in [(0.05, 74), (0.02, 186), (0.01, 373)]:
        assert rollback.upper_bound(0, size) <= tolerance < rollback.upper_bound(0, size - 1)


@pytest.mark.parametrize(("population", "allowed"), [(1, 0), (24, 0), (25, 1), (160, 6), (175, 7), (180, 7), (181, 2)])
def test_a_small_window_is_read_whole(population, allowed):
    assert Reading(population, Sample(0), Sample(0)).allowed == allowed
    assert rollback.certifying_positions(population) == (range(population) if population <= 180 else range(20, 180))


def test_without_checkpoints_there_are_ten_equal_windows():
    assert plan_windows(HUNDRED_STEPS) == [Window(first, first + 9, 160) for first in range(1, 100, 10)]
    assert plan_windows([(30, 2), (10, 5)]) == [Window(10, 10, 5), Window(30, 30, 2)]
    assert plan_windows([]) == []


def test_a_checkpoint_is_judged_by_the_steps_after_it():
    assert plan_windows(HUNDRED_STEPS, [40, 75, 100, 900]) == [
        Window(1, 40, 640),
        Window(41, 75, 560, checkpoint=40),
        Window(76, 100, 400, checkpoint=75),
    ]
    assert plan_windows([(10, 1), (50, 1)], [0, 20, 30]) == [Window(10, 10, 1, 0), Window(50, 50, 1, 30)]


def test_checkpoints_that_divide_nothing_or_too_much():
    assert [one.checkpoint for one in plan_windows(HUNDRED_STEPS, [0, 100])] == [0] + [None] * 9
    many = plan_windows(HUNDRED_STEPS, range(100))
    assert (len(many), sum(one.population for one in many), many[-1].checkpoint) == (40, 1600, 99)


@pytest.mark.parametrize(
    ("readings", "standing", "window"),
    [
        ([large(), large(1), large(2)], Standing.CERTIFYING, 1),
        ([large(), large(1, test=2), large(2)], Standing.CERTIFIED, 1),
        ([large(), large(1, test=3), large(2)], Standing.CERTIFYING, 0),
        ([large(), large(test=1, unchecked=2), large(2)], Standing.CERTIFYING, 0),
        ([large(), large(test=0)], Standing.CERTIFIED, 1),
        ([large(), large(6), large(test=0)], Standing.CERTIFYING, 0),  # A passing episode is not jumped over.
        ([large(2), large(20)], Standing.CERTIFYING, 0),
        ([large(2, test=3), large(20)], Standing.FROM_THE_START, None),
        ([large(test=0, unchecked=3), large(20)], Standing.NONE_CERTIFIED, None),
        ([Reading(5000, Sample(20, 19), Sample(160)), large(test=0)], Standing.SCANNING, None),
        ([Reading(5000, Sample(20, 20), Sample(160, 159))], Standing.CERTIFYING, 0),
    ],
)
def test_scan_certify_and_step_back(readings, standing, window):
    progress = progress_of(readings)
    assert (progress.standing, progress.window) == (standing, window)


def test_a_behaviour_that_died_down_is_told_from_one_that_stayed():
    assert rollback.quiet_ending([large(), large(5), large(), large(1), large()]) == 3
    assert rollback.quiet_ending([large(), large(5), large()]) == 0
    assert rollback.quiet_ending([large(), large(), large(), large(9)]) == 0


def test_the_benchmark_fails_a_search_that_skips_certifying(monkeypatch):
    monkeypatch.setattr("sys.argv", ["rollback", "--runs", "15"])
    monkeypatch.setattr(rollback, "CERTIFYING_ALLOWS", 160)
    assert benchmark.main() == 1
