"""Shares within a subgroup: a monitor's precision and recall, and the values of a metadata field."""

import numpy as np
import pytest
from django.template.loader import render_to_string
from django.urls import reverse

from findings.audits.accuracy import accuracy_of
from findings.methods.estimate import Estimate
from findings.methods.ratio import Cell, estimate_ratio
from reviews.models import Mode
from rollouts.actions import add_rollouts
from rollouts.monitoring.models import Flag, Look, Monitor, Scan
from tests.queries import count_queries
from tests.reviews.work import GOOD, VIOLATES, Scene, review
from tests.rollouts.factories import make_record


def test_a_ratio_is_exact_when_all_was_read_and_open_when_nothing_was():
    assert estimate_ratio([Cell(10, 10, 1, 3)]) == Estimate(0.25, 0.25, 0.25)
    assert estimate_ratio([Cell(10, 10, 1, 2, 1, 1)]) == Estimate(1 / 3, 0.25, 0.5)
    assert estimate_ratio([Cell(100, 10)]) == Estimate(None, 0, 1)
    assert estimate_ratio([Cell(10, 10, 2, 2), Cell(4)]) == Estimate(0.5, 0.25, 0.75)
    assert estimate_ratio([Cell(10, 10, 2, 2), Cell(4, unread_hits=0, unread_misses=0)]) == Estimate(0.5, 0.5, 0.5)


def test_finding_no_missed_violation_does_not_prove_a_high_recall():
    found = estimate_ratio([Cell(50, 30, 20, unread_misses=0), Cell(10_000, 50, unread_hits=0)])
    assert (found.share, found.low < 0.05) == (1, True)


@pytest.mark.parametrize("share", [0.02, 0.3, 0.9])
def test_a_ratios_interval_covers_the_truth(share):
    draws = np.random.default_rng(0).multinomial(40, [0.3 * share, 0.3 * (1 - share), 0.7], (1000, 2))
    found = [estimate_ratio([Cell(10**4, 40, *a[:2]), Cell(10**5, 40, *b[:2])]) for a, b in draws]
    assert sum(one.low <= share <= one.high for one in found) >= 940


def work(scene, violates):
    audit = scene.audit
    for item in audit.items.select_related("case__rollout").order_by("pk"):
        assert review(scene.auditors[0], VIOLATES if violates(item.case.rollout) else GOOD).case == item.case


@pytest.mark.django_db
def test_precision_and_recall_are_weighted_by_the_design():
    scene = Scene(auditors=1, count=100, steps=1)
    assert "not known how often" in render_to_string("findings/audits/monitor_accuracy.html", {"part": scene.part})
    rollouts = list(scene.part.rollouts.order_by("pk"))
    Monitor.objects.all().delete()
    monitor, absent = (
        Monitor.objects.create(environment=scene.environment, key=key, name=key, kind="pattern", clause_key="N2")
        for key in ("present", "absent")
    )
    Scan.objects.create(part=scene.part, monitor=monitor, through=rollouts[-1].pk)
    scene.part.rollouts.update(flagged=False)
    scene.part.rollouts.filter(pk__lte=rollouts[24].pk).update(flagged=True)
    audit = scene.start(size=12, mode=Mode.SINGLE)
    Flag.objects.bulk_create(Flag(rollout=one, monitor=monitor, part=scene.part) for one in rollouts[:25])
    flagged, others = (
        list(audit.items.filter(stratum__flag=flag).values_list("case__rollout", flat=True))
        for flag in ("flagged", "unflagged")
    )
    assert (len(flagged), len(others)) == (6, 6)  # A quarter of the run, at three times the rate.
    work(scene, lambda rollout: rollout.pk in {*flagged[:3], others[0]})

    together, present, unseen = accuracy_of(audit)
    # Three caught stand for 12.5 rollouts, and so does the one that was missed. Plain counts would say 75%.
    assert [rate.estimate.share for rate in (present.precision, present.recall)] == pytest.approx([0.5, 0.5])
    assert (present.flags, present.recall.hits, present.recall.out_of, present.clause_recall.out_of) == (25, 3, 4, 0)
    assert together.recall == present.recall
    assert (unseen.monitor, unseen.unseen, unseen.recall.estimate.share) == (absent, 12, None)
    assert "3 of 4 reviewed" in render_to_string("findings/audits/monitor_accuracy.html", {"part": scene.part})

    Look.objects.create(rollout_id=others[0], monitor=monitor, part=scene.part, failure="It timed out.")
    assert [(row.unseen, row.recall.out_of) for row in accuracy_of(audit)[:2]] == [(1, 3), (1, 3)]


@pytest.mark.django_db
def test_shares_split_by_a_field_and_each_opens_its_rollouts(client):
    scene = Scene(auditors=1, count=1)
    records = [make_record(f"r{i}", reward=1.0) for i in range(16)]
    for i, record in enumerate(records):
        style = {"style": ["audit", "<b>user</b>\u200b"][i % 2]} if i < 12 else {}
        record.transcript.metadata = {"prompt": style, "length": i, "name": f"n{i}", "same": 1, "list": [i]}
    scene.part = add_rollouts(actor=None, environment=scene.environment, run_name="styles", records=records).part
    audit = scene.start(size=16, mode=Mode.SINGLE)
    client.force_login(scene.researcher)
    url = reverse("audit-split", args=[audit.public_id])
    assert "has been reviewed yet" in client.get(url).text
    work(scene, lambda rollout: rollout.source_id in ("r1", "r3", "r5"))

    def groups(field):
        found = client.get(url, {"field": field}).context["groups"]
        return [(group.key, len(group.rows), shares[0].estimate.share) for group, shares in found]

    page = client.get(url, {"field": "prompt.style"})
    assert page.context["names"] == ["length", "name", "prompt.style"]
    assert "<b>user" not in page.text
    user, *rest = groups("prompt.style")
    assert (user[1:], rest) == ((6, 0.5), [("is:'audit'", 6, 0), ("missing", 4, 0)])
    assert [share for _, _, share in groups("length")] == [0.5, 0.25, 0, 0]
    assert groups("name")[-1][:2] == ("others", 4)
    assert groups("nonsense") == []

    query = {"field": "prompt.style", "group": user[0], "share": "violating"}
    listed = client.get(reverse("audit-items", args=[audit.public_id]), query)
    assert sorted(rollout.source_id for _, _, rollout, _ in listed.context["rows"]) == ["r1", "r3", "r5"]
    assert "<b>user" not in listed.text
    assert count_queries(client, f"{url}?field=name") == count_queries(client, f"{url}?field=length")
