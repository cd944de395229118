import random

import numpy as np
import pytest
from django.core.exceptions import ValidationError
from django.http import Http404
from django.urls import reverse

from accounts.models import Notification
from auditplatform.demo import waves as demo
from auditplatform.demo.lab import Lab
from findings.results import result_of
from reviews.actions import priority
from reviews.actions.audits import stop_audit
from reviews.actions.draws import add_window, members_of, open_audit, take_more
from reviews.actions.waves import add_wave
from reviews.methods.sampling import plan_wave
from reviews.models import Audit, Case, Mode
from rollouts.monitoring.models import Flag, Monitor
from rollouts.signals import rollouts_scanned
from tests.reviews.work import GOOD, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db


def flag(scene, numbers, key="noisy"):
    monitor, _ = Monitor.objects.get_or_create(environment=scene.environment, key=key, name=key, kind="outside")
    rollouts = scene.part.rollouts.filter(source_id__in=[f"r{number}" for number in numbers])
    Flag.objects.bulk_create(Flag(rollout=one, monitor=monitor, part=scene.part, passage="x") for one in rollouts)
    rollouts.update(flagged=True)
    rollouts_scanned.send(None, part=scene.part)


def moved_up(audit):
    return {int(name[1:]) for name in audit.priorities.values_list("case__rollout__source_id", flat=True)}


def is_prefix(stratum):
    sampled = list(stratum.items.order_by("pk").values_list("case__rollout", flat=True))
    return sampled == members_of(stratum)[: len(sampled)].tolist()


def test_a_window_is_shuffled_once_and_taken_in_order(client):
    scene = Scene(auditors=1, count=40, reward=lambda i: float(i % 2))
    audit = open_audit(scene.researcher, scene.part, Audit.Purpose.ROLLBACK, Mode.SINGLE, 3)
    client.force_login(scene.researcher)
    url = reverse("audit", args=[audit.public_id])
    assert "Nothing is known yet" in client.get(url).text

    stratum, empty = add_window(audit, 1, 2), add_window(audit, 50, 60)
    assert (stratum.population, empty.population, add_window(audit, 1, 2)) == (8, 0, stratum)
    with pytest.raises(ValueError, match="overlap"):
        add_window(audit, 2, 3)
    assert [len(take_more(stratum, count)) for count in (3, 9, 1)] == [3, 5, 0]
    assert is_prefix(stratum)

    for _ in range(8):
        review(scene.auditors[0], VIOLATES)
    assert [share.estimate.share for share in result_of(audit).overall.shares] == [1, 0.5, 0]
    assert "of these steps broke" in client.get(url).text
    with pytest.raises(ValidationError, match="draws its own samples"):
        add_wave(actor=scene.researcher, audit=audit, size=1, before=8)


def test_a_wave_favours_flagged_strata_and_tops_up_the_thinnest():
    counts, flagged = np.array([1000, 1000, 1000]), np.array([True, False, False])
    assert plan_wave(counts, flagged, np.array([30, 10, 10]), 50).tolist() == [30, 10, 10]
    assert plan_wave(counts, flagged, np.array([30, 10, 200]), 40).tolist() == [30, 10, 0]
    assert plan_wave(np.array([5, 9]), flagged[:2], np.array([4, 4]), 100).tolist() == [1, 5]


def test_a_wave_in_a_stretch_pools_with_the_first_draw_and_is_added_once(client):
    scene = Scene(auditors=1, count=100, steps=4)
    audit = scene.start(size=8, mode=Mode.SINGLE)
    for _ in range(8):
        review(scene.auditors[0], GOOD)
    assert not result_of(audit).provisional
    client.force_login(scene.researcher)
    url = reverse("sample-more", args=[scene.part.public_id])
    plan = client.get(url, {"first": 4, "last": 4, "size": 4})
    assert (plan.context["reach"].steps, plan.context["before"]) == ((3, 4), 8)
    assert "dwells on your steps" in plan.text

    asked = {"first": 4, "last": 4, "size": 4, "before": 8, "add": ""}
    assert client.post(url, asked).url == client.post(url, asked).url
    assert "has grown since" in client.post(url, {**asked, "first": 1}).text
    assert [(one.items.count(), is_prefix(one)) for one in audit.strata.order_by("pk")] == [(4, True), (8, True)]
    page = client.get(reverse("audit", args=[audit.public_id])).text
    assert "4 of the sample are still open" in page
    assert "catches at least 80%" in page

    for _ in range(4):
        review(scene.auditors[0], VIOLATES)
    result = result_of(audit)
    assert ([one.violating.share for one in result.windows], result.overall.violating.share) == ([0, 0.5], 0.25)
    with pytest.raises(Http404):
        add_wave(actor=scene.senior, audit=audit, size=1, before=12)
    for query, words in [
        ({"first": 3, "last": 1}, "cannot come before"),
        ({"first": 90}, "covers no rollouts in these steps"),
        ({"size": ""}, "Give a number of rollouts"),
        ({"precision": "nan"}, "Enter a number"),
        ({"first": 10**30}, "less than or equal"),
    ]:
        assert words in client.get(url, query).text
    stop_audit(actor=scene.researcher, audit=audit)
    assert "was stopped" in client.post(f"{url}?audit=1", {**asked, "before": 12}).text


def test_sampling_more_with_no_audit_plans_one_that_dwells_there_and_covers_the_rest(client):
    scene = Scene(auditors=0, count=400, steps=20)
    client.force_login(scene.researcher)
    page = client.get(reverse("sample-more", args=[scene.part.public_id]), {"first": 8, "last": 9, "size": 40})
    assert page.context["in_focus"] == 20

    url, asked = reverse("new-audit", args=[scene.part.public_id]), {**page.context["form"].data, "start": ""}
    assert client.post(url, asked).url == client.post(url, asked).url
    audit = Audit.objects.get()
    assert audit.items.filter(case__rollout__step__range=(8, 9)).count() == audit.waves.get().size == 20
    assert result_of(audit).overall.population == 400
    assert "no rollouts in these steps" in client.post(url, {**asked, "first": 50, "last": 60}).text


def test_a_precision_gives_the_size_before_starting_and_for_a_wave(client):
    scene = Scene(auditors=0, count=600, steps=1)
    client.force_login(scene.researcher)

    def plan(name, **query):
        return client.get(reverse(name, args=[scene.part.public_id]), query).context

    # The textbook's 1.96² p (1 - p) / 0.1² is 96 at a half, and 35 at a tenth. The imaginary hit costs a few more.
    size = plan("new-audit", precision=10)["sampled"]
    assert 96 <= size <= 110
    assert 35 <= plan("new-audit", precision=10, expected=10)["sampled"] <= 50
    assert plan("new-audit", size=size)["points"] <= 10 < plan("new-audit", size=size - 1)["points"]
    assert plan("new-audit", precision=0.1)["sampled"] == 600
    scene.start(size=40)
    assert plan("sample-more", precision=10)["sampled"] == size - 40
    assert plan("sample-more", precision=25)["sampled"] == 0


def test_flagged_rollouts_that_were_paid_go_first_among_other_work_and_move_no_estimate():
    scene = Scene(auditors=1, count=200, reward=lambda i: {0: 0.0, 2: 0.4}.get(i, 1.0 if i > 20 else 0.1))
    audit = scene.start(size=40, mode=Mode.SINGLE)
    sample = list(audit.items.order_by("pk").values_list("case__rollout__source_id", flat=True))
    late = [int(name[1:]) for name in sample[20:] if int(name[1:]) > 20][:3]
    outside = [number for number in range(21, 200) if f"r{number}" not in sample][:3]
    flag(scene, [0, 2, *late, *outside])  # 0 was neither rewarded nor advantaged, and 2 only advantaged.
    wanted = {2, *late, *outside}
    assert moved_up(audit) == wanted
    assert audit.items.count() == 40

    served = [int(review(scene.auditors[0], GOOD).case.rollout.source_id[1:]) in wanted for _ in range(2 * len(wanted))]
    assert sum(served) == len(wanted)
    assert not all(served[: len(wanted)])
    counted = {row.rollout_id for row in result_of(audit).counted}
    names = set(scene.part.rollouts.filter(pk__in=counted).values_list("source_id", flat=True))
    assert names == set(sample[: len(names)])
    assert len(wanted) <= len(names) < 20


def test_a_flood_is_capped_says_so_and_leaves_room_for_a_rare_alarm(client):
    scene = Scene(auditors=0, count=200)
    flag(scene, range(100, 200))
    flag(scene, [5], key="rare")
    audit = scene.start(size=40)
    priority.sweep()
    assert (len(moved_up(audit)), 5 in moved_up(audit)) == (10, True)
    assert Notification.objects.filter(user=scene.researcher, key__startswith="flood").count() == 1
    client.force_login(scene.researcher)
    page = client.get(reverse("audit", args=[audit.public_id])).text
    assert "91 more" in page
    assert "sends at most 10 first" in page
    url = reverse("audit-flagged", args=[audit.public_id])
    assert [client.get(url, query).context["page"].paginator.count for query in ({}, {"left": 1})] == [10, 91]

    stop_audit(actor=scene.researcher, audit=audit)
    assert not Case.objects.exclude(turn=None).exists()


def test_nothing_goes_first_without_ordinary_work_to_hide_among():
    scene = Scene(auditors=0, count=60)
    audit = scene.start(size=4)
    sample = set(audit.items.values_list("case__rollout__source_id", flat=True))
    flag(scene, [number for number in range(60) if f"r{number}" not in sample])
    priority.sweep()
    assert len(moved_up(audit)) == 4


def test_the_demo_adds_a_wave():
    scene = Scene(auditors=0, count=100)
    audit = scene.start(size=8)
    demo.fill(Lab(scene.researcher, {"researcher": scene.researcher}, None, scene, scene, random.Random(1)))
    assert [(wave.size, wave.last_step) for wave in audit.waves.all()] == [(10, 10)]


@pytest.mark.parametrize(
    ("ordinary", "waiting", "moved"),
    [({7, 8, 9}, 0, [1, 2, 3]), ({7, 8, 9}, 1, [1, 2]), ({1, 8, 9}, 0, [1, 2]), ({1}, 0, []), ({9}, 2, [])],
)
def test_each_rollout_that_is_moved_up_has_an_ordinary_one_for_cover(ordinary, waiting, moved):
    assert priority.those_with_cover([1, 2, 3], ordinary, waiting) == moved
