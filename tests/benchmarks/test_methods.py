"""Small, seeded runs of the benchmarks of the pause rule, of consensus and of the replay."""

import random

import numpy as np
import pytest

from benchmarks import consensus, crowd_replay, pause_rule
from benchmarks.report import Target, check
from reviews.methods import calibration
from reviews.methods import consensus as product
from reviews.methods.calibration import Answer, run_charts

WITHOUT_CROWD_KIT = {name: crowd_replay.METHODS[name] for name in ("Weighted", "Majority")}


def missed(targets):
    return [target.name for target in targets if not target.met]


def test_a_missed_target_is_named_and_fails_the_run(capsys):
    assert check([Target("on the line", 9, 9)]) == 0
    assert check([Target("on the line", 9, 9), Target("over", 9.1, 9)]) == 1
    assert "| over | 9.1 | 9 | FAIL |" in capsys.readouterr().out


def test_the_shortened_history_pauses_exactly_when_the_whole_one_does():
    rng, rule = random.Random(1), pause_rule.Charts()
    for _ in range(40):
        whole, short = [], ()
        while short is not None:
            whole.append(rng.choice(list(Answer)))
            short = rule.after(short, whole[-1])
            totals, alarm = run_charts(whole)
            assert (short is None) == (alarm is not None)
            assert alarm or run_charts(short)[0] == totals


def test_the_last_ten_rule_waits_for_a_full_window_and_forgets_what_left_it():
    rule, right, wrong = pause_rule.LastTen(7), (Answer.PASSED,), (Answer.MISSED,)
    assert rule.after(wrong * 8, Answer.MISSED) == wrong * 9
    assert rule.after(wrong * 9, Answer.UNSURE) == wrong * 9
    assert rule.after(right * 7 + wrong * 3, Answer.FALSE_ALARM) is None
    assert rule.after(wrong * 3 + right * 7, Answer.FALSE_ALARM) == wrong * 2 + right * 7 + wrong


def test_the_pause_rule_meets_its_targets_and_a_hastier_one_does_not(monkeypatch):
    def measure(auditors):
        return pause_rule.measure(pause_rule.Charts(), auditors, seed=1, bad=list(pause_rule.LONGEST_DELAYS))

    assert missed(pause_rule.targets(measure(120))) == []
    monkeypatch.setattr(calibration, "PAUSE_AT", 4)
    assert "False pauses per 1,000 items: good" in missed(pause_rule.targets(measure(20)))


def test_consensus_meets_its_targets_and_a_hastier_rule_does_not(monkeypatch):
    def measure(pools):
        return consensus.measure(0.4, pools, 1000, np.random.default_rng(1))

    figures = measure(12)
    assert missed(consensus.targets(0.4, figures[consensus.RULE])) == []
    assert figures[consensus.MAJORITY].missed == pytest.approx(14, abs=2)
    monkeypatch.setattr(product, "THRESHOLD", 0.1)
    assert missed(consensus.targets(0.4, measure(3)[consensus.RULE])) == ["At 40%: violations missed, %"]


@pytest.fixture
def folder(tmp_path):
    """Four people are always right, and six always say 1."""
    truth = {item: item % 2 for item in range(200)}
    labels = [f"{item},{who},{answer if who < 4 else 1}" for item, answer in truth.items() for who in range(10)]
    (tmp_path / "label.csv").write_text("\n".join(["item,worker,label", *labels]))
    (tmp_path / "truth.csv").write_text("\n".join(["item,truth", *(f"{item},{one}" for item, one in truth.items())]))
    return tmp_path


def test_the_replay_learns_from_canaries_that_it_does_not_score(folder):
    (crowd,) = crowd_replay.read_crowds(folder).values()
    canaries, rest = crowd_replay.split(crowd, random.Random(1))
    assert (len(canaries.truth), len(rest), canaries.truth.keys() & rest.keys()) == (40, 160, set())

    for replay in crowd_replay.replay(crowd, WITHOUT_CROWD_KIT, repeats=2, seed=1):
        assert replay.accuracies[10] == {"Weighted": 100, "Majority": pytest.approx(50, abs=6)}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("label.csv", "item,label\n0,1", "lacks the column 'worker'"),
        ("label.csv", "item,worker,label\n0,0,yes", "must be 0 or 1, not 'yes'"),
        ("label.csv", "item,worker,label\n0,0,1", "10 labels on each"),
        ("labels.yaml", "1: {1: true}", "gt.yaml"),
    ],
)
def test_the_replay_says_what_is_wrong_with_its_labels(folder, capsys, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(SystemExit):
        crowd_replay.main([str(folder)], WITHOUT_CROWD_KIT)
    assert cause in capsys.readouterr().err


def test_majority_vote_on_all_the_real_labels_gives_the_published_accuracy(corpus):
    accuracies = {
        name: round(crowd_replay.accuracy(crowd_replay.majority(crowd.labels, crowd), crowd.truth), 1)
        for name, crowd in crowd_replay.read_crowds(corpus / "crowd-labels").items()
    }
    assert accuracies == {"rte": 89.7, "bluebirds": 75.9}


def test_each_command_prints_its_tables(folder, capsys):
    pause_rule.main(["--auditors", "2"])
    consensus.main(["--pools", "1", "--items", "300"])
    crowd_replay.main([str(folder), "--repeats", "2"], WITHOUT_CROWD_KIT)
    lines = capsys.readouterr().out.splitlines()
    assert sum(line.endswith(("| pass |", "| FAIL |")) for line in lines) == 10 + 12
    assert any(line.startswith(f"| {folder.name} | 10 | 100.0 |") for line in lines)
