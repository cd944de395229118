from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from accounts.models import Notification
from reviews.actions.cases import counted_votes
from reviews.actions.decisions import decide
from reviews.actions.dispatch import next_assignment
from reviews.actions.pauses import pause_auditor
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import skip, submit_verdict
from reviews.calibration.actions.pauses import appeal, lift_pause, record_refresher
from reviews.canaries.actions import retire_canary
from reviews.idle import why_idle
from reviews.models import Calibration, Pause
from tests.cast import make_admin, make_user
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db

NOT_MY_FIELD = replace(UNSURE, unsure_reason="outside_expertise")


@pytest.fixture
def scene():
    scene = Scene()
    scene.canaries = scene.add_canaries(8)
    scene.start(size=10)
    scene.admin, scene.auditor = make_admin(), scene.auditors[0]
    return scene


def miss(auditor, times):
    missed = [review(auditor, GOOD, CANARY).canary for _ in range(times)]
    assert all(canary.flawed for canary in missed)
    return missed


def told(user):
    return list(Notification.objects.filter(user=user, key__contains="pause").order_by("pk").values_list("path"))


def steps(client, user):
    client.force_login(user)
    return {step.title: step.url for step in client.get("/").context["steps"]}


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
    earlier = [review(scene.auditor, GOOD) for _ in range(4)]
    miss(scene.auditor, 5)
    sweep(REAL)
    assert list(Pause.objects.get().voided.order_by("pk")) == earlier[2:]


def test_from_pause_through_appeal_advice_and_refresher_to_reinstatement(scene, client):
    auditor = scene.auditor
    review(auditor, GOOD)
    miss(auditor, 5)
    sweep(REAL)
    pause = Pause.objects.get()
    own, look, decision = (reverse(name, args=[pause.public_id]) for name in ("own-pause", "pause-look", "pause"))

    assert steps(client, auditor)["Your reviewing in Medicine is paused"] == own
    page = client.get(own).text
    assert reverse("refresher", args=[pause.public_id]) in page
    assert pause.get_chart_display() not in page
    assert "Say why" in client.post(own, {"note": " "}).text
    assert [client.post(own, {"note": "I misread it."}).status_code for _ in range(2)] == [302, 302]
    assert "You had written: And more." in client.post(own, {"note": "And more."}).text

    assert steps(client, scene.senior)["1 pause to look at"] == look
    page = client.get(look).text
    assert ("I misread it." in page, page.count("Differs"), auditor.name in page) == (True, 5, False)
    client.post(look, {"advice": "teachable"})
    assert "1 pause to look at" not in steps(client, scene.senior)

    client.force_login(scene.admin)
    page = client.get(decision).text
    assert ("I misread it." in page, "refresher should mend" in page) == (True, True)
    assert scene.environment.name not in page
    client.post(decision, {"decision": "keep", "note": "Take the refresher first."})
    for _ in range(2):
        record_refresher(actor=auditor, pause=pause)
    assert next_assignment(auditor) is None
    assert "Say why" in client.post(decision, {"decision": "reinstate", "note": ""}).text
    client.post(decision, {"decision": "reinstate", "note": "Welcome back."})
    assert "has ended since" in client.post(decision, {"decision": "withdraw", "note": "Too late."}).text

    sweep(REAL)
    assert next_assignment(auditor) is not None
    assert set(Calibration.objects.get().charts.values()) == {0}
    assert pause.voided.count() == 1
    assert [told(auditor), told(scene.senior), told(scene.admin)] == [[(own,)] * 3, [(look,)] * 2, [(decision,)] * 4]
    client.force_login(auditor)
    page = client.get(own).text
    assert ("Take the refresher first." in page, "Welcome back." in page, "should mend" in page) == (True, True, False)


@pytest.mark.parametrize("how", ["by an admin", "by retiring a canary"])
def test_a_mistaken_pause_gives_the_votes_back(scene, how, django_capture_on_commit_callbacks):
    case = scene.vote(GOOD, GOOD)
    missed = miss(scene.auditor, 5)
    sweep(REAL)
    assert len(counted_votes(case)) == 1
    if how == "by an admin":
        lift_pause(actor=scene.admin, pause=Pause.objects.get(), reason="The senior agrees with you.", mistaken=True)
    else:
        with django_capture_on_commit_callbacks(execute=True):
            retire_canary(actor=scene.senior, canary=missed[0])
        assert Pause.objects.get().ending == "unfounded"
    sweep(REAL)

    assert len(counted_votes(case)) == 2
    assert next_assignment(scene.auditor, REAL) is not None
    # Retiring one canary does not forgive the other four misses.
    assert Calibration.objects.get().charts["misses"] == (0 if how == "by an admin" else 6)


def test_a_pause_that_does_not_need_the_retired_canary_stands(scene, django_capture_on_commit_callbacks):
    caught = review(scene.auditor, VIOLATES, CANARY).canary
    miss(scene.auditor, 5)
    sweep(REAL)
    with django_capture_on_commit_callbacks(execute=True):
        retire_canary(actor=scene.senior, canary=caught)
    assert (Calibration.objects.get().counts, Pause.objects.get().lifted_at) == ({"missed": 5}, None)


def test_an_admin_pauses_with_a_reason_and_earlier_work_stands(scene, client, django_capture_on_commit_callbacks):
    case = scene.vote(GOOD, GOOD)
    missed = miss(scene.auditor, 2)
    url = reverse("auditor-calibration", args=[scene.auditor.public_id])
    data = {"domain": scene.environment.domain.public_id, "note": "A conflict of interest."}
    client.force_login(scene.admin)
    assert "Say why" in client.post(url, data | {"note": ""}).text
    assert client.post(url, data).url == client.post(url, data).url
    assert "already paused" in client.post(url, data | {"note": "Again."}).text
    with django_capture_on_commit_callbacks(execute=True):
        retire_canary(actor=scene.senior, canary=missed[0])

    pause = Pause.objects.get()
    case.refresh_from_db()
    assert (next_assignment(scene.auditor), case.state, told(scene.admin)) == (None, "settled", [])
    client.force_login(scene.auditor)
    assert "A conflict of interest." in client.get(reverse("own-pause", args=[pause.public_id])).text
    lift_pause(actor=scene.admin, pause=pause, reason="Cleared up.")
    assert Calibration.objects.get().charts["misses"] == 1.5
    with pytest.raises(ValidationError, match="has ended"):
        appeal(actor=scene.auditor, pause=pause, text="Too late.")


def test_nobody_lifts_their_own_pause(scene):
    other = make_user(is_admin=True)
    pause = pause_auditor(actor=scene.admin, auditor=other, domain=scene.environment.domain, reason="A conflict.")
    with pytest.raises(ValidationError, match="Another admin"):
        lift_pause(actor=other, pause=pause, reason="I am fine.")


def test_a_skipped_canary_counts_as_unsure(scene):
    skip(actor=scene.auditor, assignment=next_assignment(scene.auditor, CANARY), reason="Too long.")
    sweep(REAL)
    assert Calibration.objects.get().counts == {"unsure": 1}


@pytest.mark.parametrize(("said", "chart", "voided"), [(NOT_MY_FIELD, "expertise", 0), (UNSURE, "unsure", 1)])
def test_outside_my_expertise_is_no_error_and_no_way_round_the_canaries(scene, said, chart, voided):
    review(scene.auditor, GOOD)
    for _ in range(7):
        review(scene.auditor, said, CANARY)
    sweep(REAL)
    pause = Pause.objects.get()
    assert Calibration.objects.get().counts == {"unsure": 7}
    assert (pause.chart, pause.voided.count(), pause.wants_refresher) == (chart, voided, bool(voided))
