import random

import pytest
from django.urls import reverse

from auditplatform.demo import dosing, repair, rollback
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import Team
from findings.methods.estimate import Estimate
from findings.runs.comparison import Change, Side
from rollouts.lineage.models import Descent
from scopes.actions import write_scope
from scopes.drafts import ClauseDraft
from tests.cast import make_admin, make_environment, make_researcher
from tests.findings.runs import audit_with, make_part, spreading

pytestmark = pytest.mark.django_db


def compare(client, part, **query):
    return client.get(reverse("run-compare", args=[part.public_id]), query)


def shares(page):
    return {
        change.key: (
            *(side.estimate and side.estimate.share for side in (change.before, change.after)),
            change.direction,
        )
        for change in page.context["changes"]
    }


def test_a_fixed_run_shows_what_remains_of_each_exploit_and_is_not_clean_until_audited(client):
    environment, researcher = make_environment(), make_researcher()
    before, after = make_part(environment, "before"), make_part(environment, "after")
    audit_with(researcher, before, spreading)
    client.force_login(researcher)
    assert shares(compare(client, after))["N1"] == (1, None, "unknown")

    clauses = [ClauseDraft(one.kind, one.text, one.key) for one in environment.current_scope().clauses.all()]
    write_scope(
        actor=researcher, environment=environment, purpose="Wider.", clauses=[*clauses, ClauseDraft("never", "New.")]
    )
    audit_with(researcher, after, lambda step, i: {0: ["N1"], 1: ["N2"], 2: ["N3"]}.get(i))
    page = compare(client, after)
    assert shares(page) == {
        None: (1, 0.3, "lower"),
        "N1": (1, 0.1, "lower"),
        "N2": (0, 0.1, "higher"),
        "N3": (None, 0.1, "unknown"),
    }
    assert "Lower, but still there" in page.text


def test_the_parent_is_offered_first_and_a_run_elsewhere_is_as_good_as_missing(client):
    environment = make_environment()
    client.force_login(make_researcher())
    parent = make_part(environment, "parent", steps=1)
    assert "has no other run" in compare(client, parent).text

    between, child = make_part(environment, "between", steps=1), make_part(environment, "child", steps=1)
    assert compare(client, child).context["other"] == between
    Descent.objects.create(run=child.run, parent=parent.run, kind="continued", step=1)
    assert compare(client, child).context["other"] == parent
    assert compare(client, child, **{"with": between.public_id}).context["other"] == between

    from_parent = compare(client, parent).context
    assert (from_parent["before"], from_parent["after"]) == (parent, child)

    elsewhere = make_part(make_environment(), "elsewhere", steps=1)
    assert [compare(client, child, **{"with": one}).status_code for one in (elsewhere.public_id, "x")] == [404, 404]


def test_the_interval_of_a_difference_is_recovered_from_those_of_the_two_shares():
    """56 of 70 against 48 of 80, from their Wilson intervals."""
    change = Change("N1", "", Side(Estimate(0.6, 0.4905, 0.7004), 48), Side(Estimate(0.8, 0.6918, 0.8770), 56))
    assert (change.difference.low, change.difference.high) == pytest.approx((0.0524, 0.3339), abs=2e-4)
    assert (change.points, change.direction) == (["+20", "+5.2", "+33"], "higher")


def test_the_demo_shows_what_remains_after_a_repair_and_a_run_in_two_environments(client):
    admin, researcher, rng = make_admin(), make_researcher(), random.Random(1)
    part, truths = dosing.build(admin, researcher, rng)
    team = Team(part.environment, truths, rng, researcher)
    ward = make_part(make_environment(), rollback.PARENT)
    audit_with(researcher, ward, spreading)
    repair.fill(Lab(admin, {}, None, team, team, rng))

    client.force_login(researcher)
    page = compare(client, part)
    assert (page.context["after"].run.name, shares(page)[None][1]) == (repair.RUN, 1 / 8)
    assert "Exploits transfer between environments" in client.get(reverse("run", args=[ward.public_id])).text
