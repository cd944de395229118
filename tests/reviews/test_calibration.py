"""The board: its figures, and what it keeps from whom."""

from datetime import date, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.models import Organisation
from reviews.actions.decisions import decide
from reviews.calibration.board import Board
from reviews.calibration.evidence import Review
from reviews.calibration.scores import over_time
from reviews.methods.agreement import agreement, alpha
from reviews.methods.calibration import Answer
from reviews.methods.pace import is_rushed
from reviews.models import Assignment, Canary
from tests.cast import make_admin, make_user
from tests.reviews.work import CANARY, FALLS_SHORT, GOOD, UNSURE, VIOLATES, Scene, review


@pytest.fixture
def scene(db):
    scene = Scene()
    scene.canaries = scene.add_canaries(4)
    scene.start(size=10)
    scene.firm = Organisation.objects.create(name="A firm")
    scene.ours = scene.auditors[0]
    scene.ours.organisation = scene.firm
    scene.ours.save()
    return scene


def units(*coders):
    return [[label for label in unit if label != "."] for unit in zip(*coders, strict=True)]


@pytest.mark.parametrize(
    ("coders", "published"),
    [
        # The three nominal examples of Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
        (("0100000010", "1110010000"), 0.095),
        (("aabbdcccedda", "babbbccceddd"), 0.692),
        (("123321412...", "1233224125.3", ".3332342251.", "12332441251."), 0.743),
    ],
)
def test_alpha_matches_the_published_examples(coders, published):
    assert alpha(units(*coders)) == pytest.approx(published, abs=0.0005)


def test_agreement_claims_nothing_that_the_labels_cannot_show():
    assert (alpha([]), agreement(["aa"] * 30), agreement(["aa", "bb"] * 4)) == (None, None, None)
    few, many = agreement(["aa", "bb"] * 5), agreement(["aa", "bb"] * 100)
    assert few.low < many.low < many.alpha == 1


def test_rushing_is_by_length_and_unmeasured_is_not_careful():
    assert [is_rushed(*one) for one in [(10, 100), (10, 101), (0, 5), (None, 5), (5, None)]] == [
        False,
        True,
        True,
        None,
        None,
    ]


@pytest.mark.parametrize(("days", "unit", "first"), [(2, "Day", 7), (30, "Week", 5), (200, "Month", 1)])
def test_the_timeline_suits_its_span(days, unit, first):
    start = date(2026, 1, 7)
    answers = {start: Answer.CAUGHT, start + timedelta(days): Answer.MISSED}
    timeline = over_time([Review(1, 1, day, None, None, answer) for day, answer in answers.items()])
    assert (timeline.unit, timeline.periods[0][0].day) == (unit, first)
    assert [scores.catch.share for _, scores in timeline.periods] == [1, 0]


def test_the_admin_sees_rates_over_time_and_by_kind_and_no_environment(scene, client):
    done = [review(scene.ours, said, CANARY) for said in (VIOLATES, VIOLATES, VIOLATES, GOOD)]
    Canary.objects.filter(pk=done[3].canary_id).update(kind=Canary.Kind.HEDGE)
    Assignment.objects.filter(pk=done[0].pk).update(finished_at=done[0].finished_at - timedelta(days=14))
    client.force_login(make_admin())

    subjects = {"auditor": scene.ours, "vendor": scene.firm, "domain": scene.environment.domain}
    for by, subject in subjects.items():
        board = client.get(reverse("calibration"), {"by": by})
        detail = client.get(reverse(f"{by}-calibration", args=[subject.public_id]))
        for page in (board, detail):
            assert "28% to 95% · 3 of 4" in page.text
            assert scene.environment.name not in page.text
        kinds = {name: (rate.hits, rate.tries) for name, rate in detail.context["kinds"]}
        assert kinds == {"Gives several answers": (0, 1), "Another flaw": (3, 3)}
        assert [scores.catch.tries for _, scores in detail.context["timeline"].periods] == [1, 3]
        assert "<svg" in detail.context["chart"]


def test_overturns_rushing_and_pairs_come_from_real_work(scene):
    for said, decided in [(VIOLATES, VIOLATES), (VIOLATES, GOOD), (FALLS_SHORT, GOOD), (UNSURE, GOOD)]:
        decide(actor=scene.senior, escalation=scene.vote(said, said).escalations.get(), judgement=decided)
    scene.vote(GOOD, GOOD)
    first, second, *_ = scene.ours.assignments.order_by("pk")
    Assignment.objects.filter(pk=first.pk).update(active_seconds=3, words=400)
    Assignment.objects.filter(pk=second.pk).update(active_seconds=120, words=400)

    board = Board(make_admin())
    scores = board.total([seat for seat in board.seats if seat.auditor == scene.ours]).scores
    assert (scores.overturned.hits, scores.overturned.tries) == (2, 3)
    assert (scores.rushed.hits, scores.rushed.tries, scores.untimed) == (1, 2, 3)
    assert len(board.pairs) == 4


def test_a_manager_sees_their_own_people_a_block_at_a_time_and_never_themselves(scene, client, monkeypatch):
    monkeypatch.setattr("reviews.calibration.evidence.BLOCK", 4)
    _, theirs, manager = scene.auditors
    manager.organisation, manager.is_vendor_manager = scene.firm, True
    manager.save()
    client.force_login(manager)

    def seen():
        return client.get(reverse("calibration"), {"by": "domain"}).context["rows"]

    before = seen()
    for _ in range(4):
        assert review(manager, GOOD, CANARY).canary
        assert review(theirs, GOOD, CANARY).canary
    for _ in range(3):
        review(scene.ours, GOOD, CANARY)
    assert seen() == before
    [row] = client.get(reverse("calibration")).context["rows"]
    assert (row.seat.auditor, row.seat.watched) == (scene.ours, False)
    assert Board(make_admin()).seats[0].watched

    review(scene.ours, GOOD)
    assert [(row.scores.reviews, row.scores.canaries) for row in seen()] == [(4, 3)]
    statuses = [client.get(reverse("auditor-calibration", args=[one.public_id])).status_code for one in scene.auditors]
    assert statuses == [200, 404, 404]
    client.force_login(make_user(is_vendor_manager=True, organisation=Organisation.objects.create(name="A rival")))
    assert client.get(reverse("vendor-calibration", args=[scene.firm.public_id])).status_code == 404


def test_the_board_takes_no_more_queries_for_more_people(scene, client):
    client.force_login(make_admin())

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(reverse("calibration"))
        return len(made)

    review(scene.ours, GOOD, CANARY)
    few = queries()
    for auditor in scene.auditors:
        review(auditor, GOOD, CANARY)
    assert queries() == few
