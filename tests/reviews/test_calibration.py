import pytest
from django.urls import reverse

from accounts.models import Organisation
from reviews.actions.decisions import decide, retire_canary
from reviews.actions.dispatch import next_assignment
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import skip, submit_verdict
from reviews.idle import why_idle
from reviews.models import Calibration, Pause
from tests.cast import make_admin, make_user
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene()
    scene.canaries = scene.add_canaries(8)
    scene.start(size=10)
    return scene


def miss(auditor, times):
    for _ in range(times):
        assert review(auditor, GOOD, CANARY).canary.flawed


def test_a_stamper_is_paused_at_the_sweep_and_their_work_goes_back(scene):
    stamper, colleague, third = scene.auditors
    by_consensus = scene.vote(GOOD, GOOD)
    by_senior = scene.vote(UNSURE, UNSURE)
    decide(actor=scene.senior, escalation=by_senior.escalations.get(), judgement=GOOD)
    miss(stamper, 5)
    held = next_assignment(stamper, REAL)
    assert not Pause.objects.exists()

    sweep(REAL)

    assert Pause.objects.values_list("auditor", "chart").get() == (stamper.pk, "misses")
    assert next_assignment(stamper) is None
    assert why_idle(stamper).headline == "Your reviewing in Medicine is paused"
    for case in (by_consensus, by_senior):
        case.refresh_from_db()
    assert (by_consensus.state, by_senior.state) == ("open", "settled")
    assert review(third, GOOD).case == by_consensus
    assert [len(decision.votes) for decision in by_consensus.decisions.all()] == [2, 2]

    submit_verdict(actor=stamper, assignment=held, judgement=GOOD)
    assert review(colleague, GOOD).case.state == "open"


def test_work_from_long_before_the_lapse_stands(scene, monkeypatch):
    monkeypatch.setattr("reviews.actions.pauses.DOUBTFUL_ITEMS_BEFORE", 2)
    stamper = scene.auditors[0]
    earlier = [review(stamper, GOOD) for _ in range(4)]
    miss(stamper, 5)
    sweep(REAL)
    assert list(Pause.objects.get().voided.order_by("pk")) == earlier[2:]


def test_an_admin_lifts_a_pause_and_the_charts_start_again(scene, client):
    stamper = scene.auditors[0]
    miss(stamper, 5)
    sweep(REAL)
    client.force_login(make_admin())
    url = reverse("pause", args=[Pause.objects.get().public_id])
    assert "Say why" in client.post(url, {"note": ""}).text
    client.post(url, {"note": "We went through the scope together."})
    sweep(REAL)
    assert next_assignment(stamper) is not None
    assert set(Calibration.objects.get().charts.values()) == {0}


def test_a_skipped_canary_counts_as_unsure(scene):
    auditor = scene.auditors[0]
    skip(actor=auditor, assignment=next_assignment(auditor, CANARY), reason="Too long.")
    sweep(REAL)
    assert Calibration.objects.get().counts == {"unsure": 1}


def test_a_retired_canary_stops_counting(scene, django_capture_on_commit_callbacks):
    missed = review(scene.auditors[0], GOOD, CANARY).canary
    review(scene.auditors[0], VIOLATES, CANARY)
    with django_capture_on_commit_callbacks(execute=True):
        retire_canary(actor=scene.senior, canary=missed)
    assert Calibration.objects.get().counts == {"caught": 1}


def test_the_board_shows_rates_with_intervals_and_a_vendor_only_their_own(scene, client):
    ours, theirs, _ = scene.auditors
    ours.organisation = Organisation.objects.create(name="A firm")
    ours.save()
    for said in (VIOLATES, VIOLATES, VIOLATES, GOOD):
        review(ours, said, CANARY)

    client.force_login(make_admin())
    page = client.get(reverse("calibration")).text
    assert "28% to 95% · 3 of 4" in page
    assert theirs.name in page
    assert scene.environment.name not in page

    client.force_login(make_user(is_vendor_manager=True, organisation=ours.organisation))
    page = client.get(reverse("calibration")).text
    assert (ours.name in page, theirs.name in page) == (True, False)
