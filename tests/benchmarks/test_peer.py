"""The benchmark beside Label Studio still drives the real pages, notices lost work, and judges the right way round."""

import json
from urllib.parse import urlsplit

import pytest

from benchmarks.peer import measures, ours
from benchmarks.peer.lab import growing, opening
from benchmarks.peer.results import LARGE, OURS, PEER, SMALL, Results, judge, rows
from benchmarks.peer.transcripts import ENDINGS, FLAWED
from reviews.models import Calibration, Case, Verdict
from rollouts.models import Rollout, StoredTranscript
from rollouts.monitoring.scanning import behind


class InThisDatabase(ours.Ours):
    """With no worker to wait for."""

    def finish_verdicts(self):
        pass

    def stored_verdicts(self):
        return Verdict.objects.count()


def test_a_grown_lab_is_whole_and_its_auditors_can_work_in_it(live_server, monkeypatch):
    for module, name, value in [
        (growing, "IMPORTED", 200),
        (growing, "CANARY_SHARE", 0.2),
        (opening, "AUDITORS", 2),
        (opening, "CANARIES_OF_EACH_KIND", 1),
        (opening, "ITEMS", 20),
    ]:
        monkeypatch.setattr(module, name, value)
    lab = opening.open_lab()
    growing.add_run(lab, 400)
    growing.add_history(lab, 100)

    assert (Rollout.objects.count(), StoredTranscript.objects.count()) == (400, 400)
    assert list(lab.part.step_summaries.order_by("step").values_list("step", "rollouts")) == [(0, 200), (1, 200)]
    assert not behind().exists()
    assert Verdict.objects.count() == 100
    outcomes = set(Case.objects.values_list("rollout__reward", "decision__outcome"))
    assert outcomes == {(ending.reward, ending.label) for ending in ENDINGS}
    assert sum(sum(one.counts.values()) for one in Calibration.objects.all()) > 0

    opening.start_work(lab)
    site = InThisDatabase(urlsplit(live_server.url).port, "", opening.ways_in(lab), pid=0)
    auditor = site.reviewers()[0]
    auditor.page = auditor.page.replace(ours.ending_in(auditor.page).words.encode(), FLAWED.words.encode())
    figures = measures.latency(site, auditor, seconds=0)

    assert Verdict.objects.latest("pk").label == "violates"
    assert 0 < figures["submit and next p50"] < figures["whole cycle p50"]

    assert auditor.cycle(whole=False).keys() == {"verdict", "dispatch", "item page", "submit and next"}

    monkeypatch.setattr(site, "stored_verdicts", lambda: 0)
    with pytest.raises(RuntimeError, match="1 verdicts were acknowledged, but 0 are in the database"):
        measures.latency(site, auditor, seconds=0)


@pytest.mark.parametrize(
    ("figure", "sides", "verdict"),
    [
        ("import", {OURS: [1, 700, 9000], PEER: [100]}, ("7.00×", "6×: met", "10×: NOT MET")),
        ("whole cycle p50", {OURS: [50], PEER: [200]}, ("4.00×", "5×: NOT MET", "10×: NOT MET")),
        ("whole cycle p50", {LARGE: [60], SMALL: [50]}, ("1.20×", "at most 1.3×: met", "at most 1.1×: NOT MET")),
        ("memory", {OURS: [1001]}, ("", "at most 1,000: NOT MET", "at most 600: NOT MET")),
    ],
)
def test_medians_are_judged_and_every_repeat_is_saved(tmp_path, figure, sides, verdict):
    results = Results(tmp_path / "results.json", {})
    for side, values in sides.items():
        for value in values:
            results.add(side, {figure: value})

    [line], holds = judge(results, rows(1_000_000, 10_000, 100_000))

    assert (line[3:], holds) == (verdict, "NOT" not in verdict[1])
    saved = json.loads(results.path.read_text())["figures"]
    assert {side: saved[side][figure] for side in saved} == sides
