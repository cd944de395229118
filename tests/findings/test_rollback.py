import pytest
from django.urls import reverse

from accounts.models import Notification
from findings.rollback.actions import start_search
from findings.rollback.advice import advice_for
from findings.rollback.models import Search
from findings.rollback.sweep import sweep
from findings.rollback.whole_run import run_advice_for
from reviews.actions.audits import start_audit
from reviews.actions.cases import reconsider
from reviews.actions.dispatch import next_assignment
from reviews.models import Case, Mode
from rollouts.lineage.actions import record_checkpoints
from rollouts.removal import remove_import
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher
from tests.findings.searches import hacks_from, search, settle_all
from tests.queries import count_queries
from tests.reviews.work import GOOD, review
from tests.rollouts.factories import make_run

pytestmark = pytest.mark.django_db


@pytest.fixture
def researcher(client):
    client.force_login(user := make_researcher())
    return user


@pytest.fixture
def part():
    return make_run(make_environment(), count=12, steps=4)


def page(client, part, name="run-rollback"):
    return client.get(reverse(name, args=[part.public_id])).text


def headlines(user):
    return list(Notification.objects.filter(user=user).order_by("pk").values_list("headline", flat=True))


def test_one_button_leads_a_researcher_alone_to_advice_with_no_worker(client, researcher):
    part = make_run(make_environment(), count=4, steps=2)
    assert "≈ 4</span> rollouts" in page(client, part)
    for _ in range(2):
        client.post(reverse("run-rollback", args=[part.public_id]), {"mode": Mode.OWN})
    assert Search.objects.count() == 1
    while review(researcher, GOOD):
        pass
    assert "No rollback is called for: the latest checkpoint tested, step 2 (assumed)" in page(client, part)


def test_it_names_the_recorded_checkpoint_before_the_hack(client, researcher, part):
    record_checkpoints(actor=researcher, run=part.run, names={1: "", 2: "ckpt-2", 3: ""})
    advice = search(researcher, part, hacks_from(4))
    assert (advice.rollback_step, advice.headline) == (3, "Roll back to ckpt-2 (step 2)")
    assert advice.headline in page(client, part, "run")
    assert headlines(researcher) == ["Rollback advice is ready."]


@pytest.mark.parametrize(
    ("outcome", "headline"),
    [("violates", "The behaviour was there from the start"), ("unchecked", "No checkpoint is certified")],
)
def test_when_nothing_passes(researcher, part, outcome, headline):
    advice = search(researcher, part, lambda rollout: outcome)
    assert (advice.rollback_step, advice.headline) == (None, headline)


def test_no_steps_no_advice(client, researcher):
    part = make_run(make_environment(), count=3, steps=None)
    response = client.post(reverse("run-rollback", args=[part.public_id]), {"mode": Mode.PANEL})
    assert "no checkpoint to go back to" in response.text
    assert not part.audits.exists()


def test_a_window_leaves_the_line_once_it_cannot_pass_and_returns_if_it_can(researcher):
    part = make_run(make_environment(), count=400, steps=2)
    auditor = make_member(part.environment, Role.AUDITOR)
    audit = start_search(actor=researcher, part=part).audit

    def in_line(step):
        return Case.objects.filter(rollout__step=step, state="open", turn__isnull=False).order_by("turn")

    def violate(cases):
        settle_all(Case.objects.filter(pk__in=list(cases.values_list("pk", flat=True))), lambda rollout: "violates")
        sweep()

    violate(in_line(2)[:2])
    assert (in_line(1).count(), in_line(2).count()) == (20, 0)
    settle_all(in_line(1), lambda rollout: "good")
    sweep()
    assert in_line(1).count() == 160
    violate(in_line(1)[:2])
    assert in_line(1).count() == 158
    third = in_line(1).first()
    violate(in_line(1)[:1])
    assert (advice_for(part).standing, next_assignment(auditor)) == ("from_the_start", None)

    third.refresh_from_db()
    reconsider(third)
    sweep()
    assert (advice_for(part).standing, in_line(1).count(), audit.items.count()) == ("certifying", 158, 182)


def test_a_reopened_case_reopens_the_advice(researcher, part):
    assert search(researcher, part, hacks_from(4)).rollback_step == 3
    case = Case.objects.filter(rollout__step=3).first()
    reconsider(case)
    assert (advice_for(part).is_finished, advice_for(part).rollback_step) == (False, None)
    sweep()
    settle_all(Case.objects.all(), lambda rollout: "violates")
    sweep()
    assert advice_for(part).rollback_step == 2
    ready = "Rollback advice is ready."
    assert headlines(researcher) == [ready, "A reopened case has reopened rollback advice.", ready]


def test_only_new_rollouts_or_a_stop_allow_another_search(client, researcher, part):
    first = search(researcher, part, hacks_from(9)).search
    assert start_search(actor=researcher, part=part) == first
    make_run(part.environment, count=12, steps=4, name=part.run.name, start=12)
    assert "It says nothing of them" in page(client, part)
    second = start_search(actor=researcher, part=part)
    client.post(reverse("stop-rollback", args=[part.public_id]))
    assert "The search was stopped" in page(client, part)
    assert start_search(actor=researcher, part=part) not in (first, second)


def test_a_lead_reads_but_cannot_start(client, part):
    client.force_login(make_member(part.environment, Role.LEAD))
    assert "A researcher can start that here" in page(client, part)
    client.post(reverse("run-rollback", args=[part.public_id]), {"mode": Mode.PANEL})
    assert not Search.objects.exists()


def test_a_whole_run_takes_the_earliest_and_needs_clearance_for_all(client, researcher, part):
    secret, unaudited = (make_run(make_environment(rank), count=12, steps=4, name=part.run.name) for rank in (3, 1))
    search(researcher, part, hacks_from(4))
    search(researcher, secret, hacks_from(3))
    whole = run_advice_for(researcher, part.run)
    assert (whole.headline, whole.left_out) == ("Roll the whole run back to step 2 (assumed), or earlier", [unaudited])
    assert whole.headline in page(client, part)

    client.force_login(make_researcher(rank=1))
    for name in ("run", "run-rollback"):
        shown = page(client, part, name)
        assert "Roll back to step 3" in shown
        assert "whole run back" not in shown
        assert secret.environment.name not in shown


def test_the_page_takes_no_more_queries_for_more_environments(client, researcher, part):
    def grow():
        search(researcher, make_run(make_environment(), count=4, steps=2, name=part.run.name), hacks_from(2))
        return count_queries(client, reverse("run-rollback", args=[part.public_id]))

    assert grow() == grow()


def test_an_unjudged_search_does_not_keep_a_wrong_import(researcher, part):
    start_search(actor=researcher, part=part)
    remove_import(actor=researcher, job=part.imports.get())
    assert not Search.objects.exists()


def test_what_other_audits_settled_is_not_judged_again(client, researcher, part):
    start_audit(actor=researcher, part=part, size=12, seed=1)
    settle_all(Case.objects.all(), hacks_from(3))
    audit = start_search(actor=researcher, part=part).audit
    assert (advice_for(part).rollback_step, audit.items.count()) == (2, 0)
    for url in ["/", *(reverse(name, args=[audit.public_id]) for name in ("audit", "audit-items"))]:
        assert client.get(url).status_code == 200
    assert "Roll back to step 2" in page(client, part, "run")
