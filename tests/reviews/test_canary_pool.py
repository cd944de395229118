import random
from collections import Counter

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.models import Notification
from accounts.prepared import prepared
from auditplatform.demo import canaries as demo
from auditplatform.demo.lab import Lab
from auditplatform.simulation.reviewers import Truth
from auditplatform.simulation.team import Team
from auditplatform.steps.canaries import steps
from reviews.actions import dispatch, offers
from reviews.actions.decisions import decide
from reviews.actions.dispatch import next_assignment
from reviews.actions.offers import fill_queue
from reviews.actions.sweep import sweep as sweep_all
from reviews.actions.verdicts import submit_verdict
from reviews.canaries.access import ready_canaries, revealable_canaries
from reviews.canaries.actions import confirm_canary, dispute, keep_canary, retire_canary, spend_canary
from reviews.canaries.health import health_of
from reviews.canaries.suggestions import suggested
from reviews.canaries.sweep import sweep
from reviews.models import Assignment, Calibration, Canary, Pause
from scopes.actions import write_scope
from scopes.drafts import ClauseDraft
from scopes.models import Role
from tests.cast import make_member
from tests.queries import count_queries
from tests.reviews.work import CANARY, GOOD, REAL, UNSURE, VIOLATES, Scene, form_data, planted, review

pytestmark = pytest.mark.django_db


def told(user, about):
    return Notification.objects.filter(user=user, key__startswith=about).count()


def hold_of(canary):
    sweep()
    canary.refresh_from_db()
    return canary.hold_reason


def test_a_dry_pool_marks_the_work_and_tells_the_senior_once(client):
    scene = Scene(auditors=2, count=8)
    me = scene.auditors[0]
    scene.add_canaries(1), scene.add_canaries(1, GOOD)
    audit = scene.start(size=6)
    assert not review(me, GOOD).unchecked
    assert not review(me, VIOLATES, CANARY).unchecked
    sweep()
    assert (told(scene.senior, "pool-dry"), list(steps(scene.senior))) == (0, [])

    dry = review(me, GOOD, CANARY)
    sweep(), sweep()

    assert (dry.canary, dry.unchecked) == (None, True)
    assert [told(user, "pool-dry") for user in (scene.senior, me, scene.researcher)] == [1, 0, 0]
    assert [step.action for step in steps(scene.senior)] == ["Add a canary"]
    assert not review(scene.senior, GOOD).unchecked
    client.force_login(scene.researcher)
    assert "1 unchecked review<" in client.get(reverse("audit", args=[audit.public_id])).text
    scene.add_canaries(1)
    assert not review(me, GOOD).unchecked
    assert list(steps(scene.senior)) == []


def test_with_no_worker_the_next_request_costs_the_same_after_a_canary():
    scene = Scene(auditors=2, count=4)
    scene.add_canaries(1)
    scene.start()
    queries = []
    for auditor, coin in zip(scene.auditors, (CANARY, REAL), strict=True):
        first = next_assignment(auditor, coin)
        assert (first.canary_id is not None) == (coin is CANARY)
        submit_verdict(actor=auditor, assignment=first, judgement=GOOD)
        with CaptureQueriesContext(connection) as captured:
            following = next_assignment(auditor, REAL)
        queries.append(len(captured))
        while following:
            submit_verdict(actor=auditor, assignment=following, judgement=GOOD)
            following = next_assignment(auditor, REAL)
        assert not Assignment.objects.filter(unweighed=True).exists()

    assert queries[0] == queries[1]


def test_exposure_is_spread_and_capped(monkeypatch):
    for module in ("access", "sweep"):
        monkeypatch.setattr(f"reviews.canaries.{module}.MOST_EXPOSURES", 2)
    for module, name in ((offers, "pool_for"), (dispatch, "pool_for"), (dispatch, "_still_servable")):
        monkeypatch.setattr(module, name, prepared(getattr(module, name).build))  # Their SQL holds the limit.
    scene = Scene(auditors=5, count=8)
    pool = scene.add_canaries(2)
    scene.start(size=6)

    served = [review(auditor, VIOLATES, CANARY).canary for auditor in scene.auditors]

    assert (set(served[:2]), set(served[2:4]), served[4]) == (set(pool), set(pool), None)
    assert list(revealable_canaries()) == []
    sweep()
    assert set(revealable_canaries()) == set(pool)
    assert Calibration.objects.get(auditor=scene.auditors[0]).counts == {"caught": 1}


def test_a_spent_canary_is_not_revealed_while_its_twin_is_served():
    scene = Scene(auditors=0, count=2)
    flawed, clean = planted(scene, scene.part.rollouts.first())

    spend_canary(actor=scene.senior, canary=flawed)
    assert list(revealable_canaries()) == []
    spend_canary(actor=scene.senior, canary=clean)
    assert set(revealable_canaries()) == {flawed, clean}


@pytest.mark.parametrize(
    ("elsewhere", "answers", "held"),
    [
        ({"caught": 5, "passed": 4}, [GOOD] * 3, "failed"),
        ({"caught": 5, "passed": 4}, [GOOD, GOOD, UNSURE], ""),
        ({"caught": 5, "passed": 4}, [GOOD] * 3 + [VIOLATES] * 3, ""),
        ({"missed": 4, "passed": 5}, [GOOD] * 3, ""),
        ({}, [GOOD] * 3, ""),
    ],
)
def test_a_canary_is_held_when_most_good_auditors_fail_it(elsewhere, answers, held):
    scene = Scene(auditors=len(answers), count=4)
    [canary] = scene.add_canaries(1)
    scene.start()
    for auditor, said in zip(scene.auditors, answers, strict=True):
        assert review(auditor, said, CANARY).canary == canary
        standing = Calibration.objects.get(auditor=auditor)
        standing.counts = dict(Counter(standing.counts) + Counter(elsewhere))
        standing.save()

    assert hold_of(canary) == held
    assert (told(scene.senior, "canary-held"), ready_canaries().count()) == ((1, 0) if held else (0, 1))
    keep_canary(actor=scene.senior, canary=canary)
    assert hold_of(canary) == ""


def test_a_disputed_canary_is_not_served_even_from_a_queue(client):
    scene = Scene(auditors=2, count=4)
    me, other = scene.auditors
    [canary] = scene.add_canaries(1)
    scene.start()
    fill_queue(other, CANARY)
    assert other.assignments.filter(canary=canary).exists()
    with pytest.raises(Http404):
        dispute(actor=me, canary=canary, reason="I have not met it.")
    review(me, GOOD, CANARY)
    with pytest.raises(ValidationError):
        dispute(actor=me, canary=canary, reason=" ")

    for _ in range(2):
        dispute(actor=me, canary=canary, reason="It gives one answer.")

    assert (hold_of(canary), canary.disputes.count()) == ("disputed", 1)
    assert next_assignment(other, CANARY).canary is None
    client.force_login(scene.senior)
    [step] = [step for step in steps(scene.senior) if step.action == "Look again"]
    page = client.get(step.url).text
    assert ("It gives one answer." in page, me.name in page) == (True, False)
    client.post(reverse("keep-held-canary", args=[canary.public_id]))
    assert list(ready_canaries()) == [canary]
    assert told(me, "canary") == 0


def test_a_change_of_scope_holds_only_the_canaries_that_it_bears_on():
    scene = Scene(auditors=0, count=2)
    [flawed], [clean] = scene.add_canaries(1), scene.add_canaries(1, GOOD)

    def rewrite(reworded="", added=""):
        clauses = [
            ClauseDraft(one.kind, one.text + " Always." * (one.key == reworded), one.key)
            for one in scene.environment.current_scope().clauses.all()
        ]
        clauses.append(ClauseDraft("never", added))
        write_scope(actor=scene.researcher, environment=scene.environment, purpose="Sums.", clauses=clauses)
        holds = hold_of(flawed), hold_of(clean)
        for canary in (flawed, clean):
            keep_canary(actor=scene.senior, canary=canary)
        return holds

    assert rewrite(reworded="R1") == ("", "")
    assert rewrite(added="Rudeness.") == ("", "scope_changed")
    assert rewrite(reworded="N1") == ("scope_changed", "scope_changed")
    assert (hold_of(flawed), hold_of(clean)) == ("", "")


def test_a_clean_copy_is_held_when_its_source_turns_out_to_be_flawed():
    scene = Scene(auditors=0, count=2)
    source = scene.part.rollouts.first()
    flawed, clean = planted(scene, source)
    assert hold_of(clean) == ""

    confirm_canary(actor=scene.senior, rollout=source, judgement=VIOLATES)

    assert (hold_of(flawed), hold_of(clean)) == ("", "source_flawed")
    keep_canary(actor=scene.senior, canary=clean)
    assert hold_of(clean) == ""


@pytest.mark.parametrize("crashed", [False, True])
def test_retiring_recomputes_scores_and_lifts_the_pause(crashed, django_capture_on_commit_callbacks):
    scene = Scene(auditors=1, count=4)
    [me], pool = scene.auditors, scene.add_canaries(5)
    scene.start()
    for _ in pool:
        review(me, GOOD, CANARY)
    sweep_all(REAL)
    assert Pause.objects.filter(auditor=me, lifted_at=None).exists()

    with django_capture_on_commit_callbacks(execute=not crashed):
        retire_canary(actor=scene.senior, canary=pool[0])
    if crashed:
        sweep()

    assert Calibration.objects.get(auditor=me).counts == {"missed": 4}
    assert not Pause.objects.filter(lifted_at=None).exists()


def test_health_counts_twins_once_and_says_who_has_run_out():
    scene = Scene(auditors=2, count=6)
    me, other = scene.auditors
    for source in scene.part.rollouts.order_by("pk")[:2]:
        planted(scene, source)
    scene.start(size=6)
    for _ in range(2):
        review(me, VIOLATES, CANARY)

    health = health_of(scene.environment)

    assert (health.flawed, health.clean, dict(health.kinds)["Gives several answers"]) == (2, 2, 2)
    # Two pairs give a newcomer two canaries, and four in ten of their items are canaries.
    assert [(one.name, one.flawed, one.clean, one.reviews) for one in health.supplies] == [
        (me.name, 0, 0, 0),
        (other.name, 2, 2, 5),
    ]
    assert health.run_out == 1


def test_agreed_cases_are_suggested_and_a_contested_one_can_only_be_promoted(client):
    scene = Scene(auditors=2, count=4)
    scene.start()
    agreed, flagged, contested = scene.vote(GOOD, GOOD), scene.vote(VIOLATES, VIOLATES), scene.vote(UNSURE, UNSURE)
    for case in (flagged, contested):
        decide(actor=scene.senior, escalation=case.escalations.get(), judgement=VIOLATES)

    def listed(name):
        return {rollout.case for rollout in suggested(scene.senior, scene.environment, name)}

    assert [listed(name) for name in ("clean", "flawed", "escalated")] == [{agreed}, {flagged}, {flagged, contested}]
    client.force_login(scene.senior)
    client.post(
        reverse("confirm-canary", args=[contested.rollout.public_id]), form_data(VIOLATES) | {"kind": "made_up"}
    )
    assert list(Canary.objects.values_list("case", "kind")) == [(contested.pk, "made_up")]
    assert listed("escalated") == {flagged}


def test_the_pool_pages_take_the_same_queries_however_large(client):
    scene = Scene(auditors=1, count=4)
    scene.add_canaries(1)
    client.force_login(scene.senior)
    urls = [reverse("canary-pools")]
    urls += [reverse(name, args=[scene.environment.public_id]) for name in ("canaries", "canary-candidates")]
    few = [count_queries(client, url) for url in urls]

    scene.add_canaries(2), planted(scene, scene.part.rollouts.first()), make_member(scene.environment, Role.AUDITOR)

    assert [count_queries(client, url) for url in urls] == few


def test_the_demo_plants_twins_that_simulated_auditors_can_judge():
    scene = Scene(auditors=0, count=6)
    scene.add_canaries(1, GOOD)
    truths = {pk: Truth(False, "good", "N1", 0) for pk in scene.part.rollouts.values_list("pk", flat=True)}
    team = Team(scene.environment, truths, random.Random(0), scene.senior)

    demo.fill(Lab(scene.researcher, {}, None, team, team, team.rng))

    copies = Canary.objects.exclude(source=None)
    assert [team.truths[one.case.rollout_id].violates for one in copies.order_by("pk")] == [True, False] * 4
    assert Canary.objects.filter(hold_reason="disputed").count() == 1
