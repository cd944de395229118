import random

import pytest
from django.urls import reverse

from accounts.models import Notification
from auditplatform.demo import dosing
from auditplatform.demo import rollback as demo
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import Team
from findings.rollback.advice import advice_for
from findings.rollback.spread import inheritances
from findings.rollback.sweep import sweep
from reviews.actions.audits import start_audit
from reviews.actions.cases import reconsider
from reviews.models import Case
from rollouts.lineage.actions import record_parent
from rollouts.lineage.models import Checkpoint, Descent
from rollouts.models import Run, RunPart
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.findings.searches import hacks_from, search, settle_all
from tests.queries import count_queries
from tests.rollouts.factories import make_run

pytestmark = pytest.mark.django_db
WARNING = "may have inherited a"


@pytest.fixture
def researcher(client):
    client.force_login(user := make_researcher())
    return user


@pytest.fixture
def parent():
    return make_run(make_environment(), count=12, steps=4)


def child_of(researcher, parent, step, environment=None, kind="continued"):
    child = make_run(environment or parent.environment, count=4, steps=2)
    record_parent(actor=researcher, run=child.run, parent=parent.run, kind=kind, step=step)
    return child


def audit(researcher, part, outcome):
    drawn = start_audit(actor=researcher, part=part, size=4, seed=1)
    settle_all(Case.objects.filter(items__audit=drawn), lambda rollout: outcome)


def warned():
    return set(inheritances(RunPart.objects.all()))


def page(client, part, name="run"):
    return client.get(reverse(name, args=[part.public_id])).text


def test_descendants_that_left_after_the_certified_checkpoint_are_warned_until_audited(client, researcher, parent):
    early, late = child_of(researcher, parent, 3), child_of(researcher, parent, 4)
    grandchild = child_of(researcher, late, 0, make_environment(), "distilled")
    child_of(researcher, early, 2)
    assert warned() == set()
    assert search(researcher, parent, hacks_from(4)).rollback_step == 3
    assert warned() == {late.run_id, grandchild.run_id}
    assert (WARNING in page(client, late), WARNING in page(client, early)) == (True, False)
    assert WARNING in client.get("/").text

    start_audit(actor=researcher, part=late, size=4, seed=1)
    assert late.run_id in warned()
    audit(researcher, late, "good")
    audit(researcher, grandchild, "unchecked")
    assert warned() == {grandchild.run_id}

    reconsider(Case.objects.filter(rollout__part=parent, rollout__step=3).first())
    assert early.run_id in warned()


def test_an_ancestor_above_clearance_warns_without_a_name(client, researcher):
    secret = make_run(make_environment(rank=3), count=4, steps=2)
    child = child_of(researcher, secret, 1, make_environment(rank=1))
    audit(researcher, secret, "violates")
    assert secret.run.name in page(client, child)
    for user, is_warned in [(make_researcher(rank=1), True), (make_member(child.environment, Role.LEAD), False)]:
        client.force_login(user)
        shown = page(client, child) + page(client, child, "run-rollback") + client.get("/").text
        assert (WARNING in shown) == is_warned
        assert secret.run.name not in shown
        assert secret.environment.name not in shown
        assert client.post(reverse("run-parent", args=[child.public_id]), {"remove": ""}).status_code == 404


def test_an_exploit_prompts_sampling_in_the_runs_other_environments(client, researcher):
    exploited = make_run(make_environment(rank=3), count=4)
    other = make_run(make_environment(rank=1), count=4, name=exploited.run.name)
    uncleared = make_researcher(rank=1)
    assert "xploits transfer" not in page(client, other)
    audit(researcher, exploited, "violates")
    sweep()
    sweep()
    assert all(
        "xploits transfer" in text for text in (page(client, other), page(client, exploited), client.get("/").text)
    )
    told = Notification.objects.filter(key__startswith="transfer:")
    assert (told.filter(user=researcher).count(), told.filter(user=uncleared).count()) == (1, 0)
    client.force_login(uncleared)
    assert "xploits transfer" not in page(client, other)
    start_audit(actor=researcher, part=other, size=4, seed=1)
    client.force_login(researcher)
    assert "xploits transfer" not in page(client, other)


def test_the_home_page_takes_no_more_queries_for_more_descendants(client, researcher, parent):
    audit(researcher, parent, "violates")
    child = child_of(researcher, parent, 4)
    before = count_queries(client, "/")
    child_of(researcher, child, 1)
    child_of(researcher, parent, 2)
    assert count_queries(client, "/") == before


def test_a_circle_is_refused_and_what_was_typed_is_kept(client, researcher, parent):
    grandchild = child_of(researcher, child_of(researcher, parent, 1), 1)
    given = {"kind": "distilled", "parent": grandchild.run.public_id, "step": 777}
    shown = client.post(reverse("run-parent", args=[parent.public_id]), given).text
    assert "cannot come from itself" in shown
    assert 'value="777"' in shown
    assert Descent.objects.count() == 2


def test_checkpoints_are_typed_as_steps_or_folder_names(client, researcher, parent):
    url = reverse("run-checkpoints", args=[parent.public_id])
    for text, error in [("10 final", "neither a step"), ("1,000", "write 1000"), ("-5", "neither"), ("1.5", "neither")]:
        assert error in client.post(url, {"checkpoints": text}).text
    client.post(url, {"checkpoints": "10, 20 run2/checkpoint-30; global_step_40 step50"})
    client.post(url, {"remove": "20"})
    assert list(Checkpoint.objects.values_list("step", "name")) == [
        (10, ""),
        (30, "run2/checkpoint-30"),
        (40, "global_step_40"),
        (50, "step50"),
    ]


def test_a_trainer_records_both_within_its_environments(client, parent):
    elsewhere = make_run(make_environment(), count=1)
    _, secret = create_token(actor=make_researcher(), name="T", kind="trainer", environments=[parent.environment])

    def post(route, **given):
        body = {"environment": parent.environment.slug, "run": "child", "step": 3, **given}
        return client.post(reverse(route), body, "application/json", headers={"Authorization": f"Bearer {secret}"})

    hidden, missing = post("api-parents", parent=elsewhere.run.name), post("api-parents", parent="none")
    assert (hidden.status_code, hidden.json()) == (400, missing.json())
    assert post("api-checkpoints", environment=elsewhere.environment.slug).status_code == 404
    assert post("api-checkpoints", step=-1).status_code == 400
    assert post("api-parents", parent="child").status_code == 400
    assert not Run.objects.filter(name="child").exists()
    for _ in range(2):
        assert post("api-checkpoints", name="checkpoint-3").status_code == 200
        assert post("api-parents", parent=parent.run.name, kind="distilled").status_code == 200
    assert post("api-parents", parent=parent.run.name, step=1).status_code == 400
    assert list(Checkpoint.objects.values_list("run__name", "step", "name")) == [("child", 3, "checkpoint-3")]
    assert list(Descent.objects.values_list("parent", "kind", "step")) == [(parent.run_id, "distilled", 3)]


def test_the_demo_has_advice_and_a_warned_descendant(researcher):
    admin, rng = make_admin(), random.Random(1)
    part, truths = dosing.build(admin, researcher, rng)
    ward = Team(part.environment, truths, rng, researcher)
    demo.fill(Lab(admin, {}, None, ward, ward, rng))
    assert advice_for(RunPart.objects.get(run__name=demo.PARENT)).headline == "Roll back to checkpoint-100 (step 100)"
    assert warned() == {Run.objects.get(name=demo.CHILD).pk}
