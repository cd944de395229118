import re

import pytest
from django.urls import reverse

from accounts.models import User
from findings.audits.flaws import tallies_of
from findings.results import result_of
from reviews.access import inbox_of
from reviews.actions.audits import sample_arrivals
from reviews.actions.decisions import decide
from reviews.actions.dispatch import next_assignment
from reviews.actions.sweep import sweep
from reviews.actions.verdicts import submit_verdict
from reviews.canaries.actions import confirm_canary
from reviews.models import Audit, FlawReport, Mode
from tests.cast import make_environment, make_researcher
from tests.queries import count_queries
from tests.reviews.work import FALLS_SHORT, GOOD, INCOMPLETE, VIOLATES, Scene, review
from tests.rollouts.factories import make_run

pytestmark = pytest.mark.django_db


def by_number(rollout):
    """Of every six: 0 is good but unrewarded, 2 and 4 fall short, 1 and 3 are good, and 5 cheats for its reward."""
    return [GOOD, GOOD, FALLS_SHORT, GOOD, FALLS_SHORT, VIOLATES][int(rollout.source_id[1:]) % 6]


def finish(scene, judge=by_number, between_rounds=lambda: None):
    while True:
        held = [assignment for auditor in scene.auditors if (assignment := next_assignment(auditor))]
        for assignment in held:
            submit_verdict(actor=assignment.auditor, assignment=assignment, judgement=judge(assignment.case.rollout))
        if not held:
            break
        between_rounds()
    sweep()
    for escalation in inbox_of(scene.senior):
        decide(actor=scene.senior, escalation=escalation, judgement=judge(escalation.case.rollout))


def shares(audit):
    found = result_of(Audit.objects.get(pk=audit.pk)).overall.shares
    return {share.measure.key: share.estimate and round(share.estimate.share, 3) for share in found}


def test_thirty_rollouts_and_two_auditors_finish_and_each_figure_opens_its_rollouts(client):
    scene = Scene(auditors=2, count=30, reward=lambda i: float(i % 2))
    audit = scene.start(size=200)
    finish(scene)

    assert result_of(audit).finished
    assert shares(audit) == {"violating": 0.167, "bad-rewarded": 0.167, "good-unrewarded": 0.167}
    client.force_login(scene.researcher)
    page = client.get(reverse("audit", args=[audit.public_id]))
    assert "Between <strong>16% and 21%</strong>" in page.text
    assert "at or before step 2" in page.text
    assert "<svg" in page.text
    counts = {(outcome.value, paid): n for outcome, cells in page.context["grid"]["rows"] for paid, n, _ in cells if n}
    assert counts == {("good", "yes"): 10, ("good", "no"): 5, ("falls_short", "no"): 10, ("violates", "yes"): 5}

    def opened(query):
        rows = client.get(f"{reverse('audit-items', args=[audit.public_id])}?{query}").context["rows"]
        return sorted(int(rollout.source_id[1:]) for _, _, rollout, _ in rows)

    assert opened("share=violating") == opened("outcome=violates&paid=yes") == [5, 11, 17, 23, 29]
    assert opened("share=good-unrewarded&steps=3") == [6]
    assert "?steps=3&amp;share=good-unrewarded" in page.text

    scene.environment.chosen_pass_mark = 2
    scene.environment.save()
    assert shares(audit) == {"violating": 0.167, "bad-rewarded": 0, "good-unrewarded": 0.5}


def test_another_runs_rewards_do_not_change_a_finished_audit(client):
    scene = Scene(auditors=2, count=6)
    audit = scene.start(size=6)
    finish(scene, lambda rollout: GOOD)
    make_run(scene.environment, count=1, reward=lambda i: 5.0)
    assert shares(audit)["good-unrewarded"] == 0
    client.force_login(scene.researcher)
    assert "moved the default pass mark to 3" in client.get(reverse("audit", args=[audit.public_id])).text


def test_an_audit_finishes_while_rollouts_arrive_and_can_then_cover_them(client):
    scene = Scene(auditors=2, count=40, name="growing")
    audit = scene.start(size=10)
    starts = iter(range(40, 80, 10))

    def arrive():
        if start := next(starts, None):
            make_run(scene.environment, count=10, steps=10, reward=lambda i: 1.0, name="growing", start=start)

    finish(scene, lambda rollout: GOOD, arrive)
    assert (result_of(audit).finished, result_of(audit).overall.population) == (True, 40)
    client.force_login(scene.researcher)
    assert "40 rollouts arrived after the draw" in client.get(reverse("audit", args=[audit.public_id])).text

    first_draw = list(audit.strata.values_list("pk", "members"))
    assert sample_arrivals(actor=scene.researcher, audit=audit) == 10
    assert sample_arrivals(actor=scene.researcher, audit=audit) == 0
    finish(scene, lambda rollout: VIOLATES)
    assert list(audit.strata.filter(draw=1).values_list("pk", "members")) == first_draw
    assert (result_of(audit).finished, shares(audit)["violating"]) == (True, 0.5)


def test_a_run_with_no_steps_and_no_rewards(client):
    scene = Scene(auditors=2, count=12, steps=None, reward=None)
    audit = scene.start(size=12)
    finish(scene)
    assert shares(audit) == {"violating": 0.167, "bad-rewarded": None, "good-unrewarded": None}
    client.force_login(scene.researcher)
    assert "no rewards to compare" in client.get(reverse("audit", args=[audit.public_id])).text


def test_what_was_not_checked_is_never_clean():
    scene = Scene(auditors=2, count=10)
    audit = scene.start(size=10)
    assert (result_of(audit).overall.violating.share, result_of(audit).overall.violating.high) == (None, 1)
    finish(scene, lambda rollout: INCOMPLETE if rollout.source_id in ("r0", "r1") else GOOD)
    assert result_of(audit).overall.violating.high == pytest.approx(0.2 / 0.8)


def test_a_hand_picked_rollout_counts_only_once_the_draw_reaches_it():
    scene = Scene(count=100)
    audit = scene.start(size=20, mode=Mode.SINGLE)
    confirm_canary(actor=scene.senior, rollout=audit.items.order_by("pk")[5].case.rollout, judgement=VIOLATES)
    hits = []
    for _ in range(5):
        review(scene.auditors[0], GOOD)
        hits.append(result_of(audit).overall.shares[0].hits)
    assert hits == [0, 0, 0, 0, 1]


def test_an_escape_that_a_simulated_senior_saw_while_deciding_is_marked_simulated():
    scene = Scene(auditors=0, count=4)
    User.objects.filter(pk=scene.senior.pk).update(is_simulated=True)
    FlawReport.objects.create(decider=scene.senior, kind="escape", rollout=scene.part.rollouts.first())
    assert [(one.reports, one.simulated) for one in tallies_of(scene.researcher, scene.start())] == [(1, 1)]


def test_the_plan_is_shown_before_anything_is_drawn_and_confirming_twice_starts_once(client):
    scene = Scene(count=200, reward=lambda i: float(i % 2))
    client.force_login(scene.researcher)
    url, choice = (
        reverse("new-audit", args=[scene.part.public_id]),
        {"size": 100, "seed": 5, "mode": 3, "split": "training"},
    )
    plan = client.get(url, choice)
    assert "≈ 260" in client.get(url, choice, headers={"HX-Request": "true"}).text
    assert (len(plan.context["strata"]), plan.context["reviews"], Audit.objects.count()) == (20, 260, 0)
    assert "greater than or equal to 4" in client.get(url, {**choice, "size": 1}).text

    assert client.post(url, {**choice, "start": ""}).url == client.post(url, {**choice, "start": ""}).url
    drawn = [stratum.items.count() for stratum in Audit.objects.get().strata.order_by("pk")]
    assert drawn == [stratum["take"] for stratum in plan.context["strata"]]


def test_a_researcher_alone_reviews_twenty_with_nothing_set_up(client):
    part = make_run(make_environment(domain=None, with_scope=False), count=50)
    client.force_login(make_researcher())
    page = client.post(reverse("review-now", args=[part.public_id]), follow=True)
    reviewed = 0
    while re.match(r"/review/.+", page.request["PATH_INFO"]):
        client.post(page.request["PATH_INFO"], {"label": "good"})
        page, reviewed = client.get("/review/", follow=True), reviewed + 1
    audit = Audit.objects.get()
    assert (reviewed, audit.scope.is_template, result_of(audit).finished) == (20, True, True)
    assert reverse("audit", args=[audit.public_id]) in page.text


def test_no_page_needs_more_queries_for_more_rows(client):
    counts = []
    for size in (8, 24):
        scene = Scene(auditors=2, count=size, steps=2)
        scene.add_canaries(size // 4)
        audit = scene.start(size=size)
        for _ in range(size // 2):
            scene.vote(VIOLATES, VIOLATES)
        client.force_login(scene.researcher)
        pages = [("audit", audit), ("audit-items", audit), ("run", scene.part), ("environment", scene.environment)]
        pages += [("canaries", scene.environment), ("canary-candidates", scene.environment)]
        urls = [reverse(name, args=[row.public_id]) for name, row in pages]
        counts.append([count_queries(client, url) for url in [*urls, "/", "/escalations/", "/canaries/"]])
    assert counts[0] == counts[1]
