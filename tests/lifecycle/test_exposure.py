import random
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.urls import reverse
from django.utils import timezone

from accounts.actions.people import update_person
from accounts.models import Organisation
from auditplatform.demo import exposure as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.exposure import steps
from scopes.access import environments_for
from scopes.conflicts.models import EndedByConflict
from scopes.exposure.holdings import Exposure, State
from scopes.exposure.models import ExposureLimits
from scopes.models import Grant, Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user
from tests.queries import count_queries


@pytest.fixture
def researcher(db, client):
    researcher = make_researcher()
    client.force_login(researcher)
    return researcher


@pytest.fixture
def environments(db):
    return [make_environment(rank, with_scope=False) for rank in (1, 1, 1, 3)]


@pytest.fixture
def firm(db):
    return Organisation.objects.create(name="A firm")


def give(user, *environments, role=Role.DESIGNER, days=9):
    until = timezone.now() + timedelta(days=days)
    for environment in environments:
        Grant.objects.create(user=user, environment=environment, role=role, granted_by=user, expires_at=until)


def warned(viewer):
    return {holding.holder: holding.known for holding in Exposure(viewer).too_wide if holding.needs_attention}


def test_the_matrix_follows_the_access_rules(researcher, environments):
    first = environments[0]
    working, unvetted, revoked, gone = (make_member(first, Role.AUDITOR) for _ in range(4))
    unvetted.vettings.update(withdrawn_at=timezone.now())
    revoked.grants.update(revoked_at=timezone.now())
    gone.is_active = False
    gone.save()
    give(make_user(), first, role=Role.RED_TEAMER, days=-1)  # Never accepted the terms, so never saw it.

    states = {who: holding.sights[first.pk][0].state for who, holding in Exposure(researcher).holdings.items()}
    assert states == {working: State.OPEN, unvetted: State.ON_HOLD, revoked: State.PAST, gone: State.ON_HOLD}
    assert [who for who in states if environments_for(who, *Role).exists()] == [working]


def test_the_past_counts_and_a_vendor_adds_up_its_people(researcher, environments, firm):
    alone = make_user()
    give(alone, *environments[:2], days=-1)
    for environment in environments[:2]:
        give(make_user(organisation=firm), environment)
    assert warned(researcher) == {}
    give(alone, environments[2])
    give(make_user(organisation=firm), environments[2])
    assert warned(researcher) == {alone: 3, firm: 3}


def test_a_former_researcher_and_a_former_employer_remember(researcher, environments, firm):
    admin, other = make_admin(), Organisation.objects.create(name="Another firm")
    former, mover = make_researcher(rank=1), make_user(organisation=firm)
    give(mover, *environments[:3])
    roles = dict.fromkeys(["is_admin", "is_researcher", "is_vendor_manager"], False)
    for user, organisation in ((former, None), (mover, other)):
        update_person(actor=admin, user=user, name=user.name, tier=user.tier, organisation=organisation, **roles)
    give(mover, make_environment(with_scope=False))
    assert warned(researcher) == {former: 3, mover: 4, other: 4, firm: 3}


def test_nothing_above_the_viewers_clearance_is_named_or_counted(client, researcher, environments):
    wide, hidden = make_user(), make_user()
    give(wide, *environments[1:])
    give(hidden, environments[3])
    secrets = (environments[3].name, hidden.name, "knows 3")
    assert all(secret in client.get(reverse("exposure")).text for secret in secrets)
    client.force_login(make_researcher(rank=1))
    page = client.get(reverse("exposure")).text
    assert (wide.name in page, any(secret in page for secret in secrets)) == (True, False)


def test_granting_warns_first_singly_and_for_a_team(client, researcher, environments, firm):
    user, last = make_user(organisation=firm), environments[2]
    give(user, *environments[:2])
    answers = {"role": "red_teamer", "expires_at": "2999-01-02", "user": user.public_id, "organisation": firm.public_id}
    url = reverse("grants", args=[last.public_id])
    for page in (
        client.post(url, answers).text,
        client.post(reverse("grant-team", args=[last.public_id]), answers).text,
    ):
        assert f"{user} would know 3 of the 4" in page
        assert "A firm, through its people, would know 3 of the 4" in page
        assert f'{user.public_id}" checked' not in page
    assert not last.grants.exists()
    client.post(url, answers | {"despite": user.public_id})
    assert last.grants.get().user == user


def test_an_accepted_risk_warns_again_when_it_grows(client, researcher, environments):
    user = make_user()
    give(user, *environments[:3])
    url = reverse("accept-exposure", args=[user.public_id])
    assert "Look again" in client.post(url, {"known": "2"}, follow=True).text
    assert len(list(steps(researcher))) == 1
    assert f"Accepted by {researcher}" in client.post(url, {"known": "3"}, follow=True).text
    assert list(steps(researcher)) == []
    give(user, environments[3])
    assert warned(researcher) == {user: 4}


def test_an_admin_sets_the_limits(client, researcher, environments):
    user = make_user()
    give(user, *environments[:2])
    client.force_login(make_admin())
    answers = {"per_person": 2, "per_organisation": 9, "percent": 100}
    for wrong in ({"per_person": 1}, {"percent": 101}, {"per_organisation": "many"}):
        assert client.post(reverse("exposure-limits"), answers | wrong).context["form"].errors.keys() == wrong.keys()
    assert (ExposureLimits.objects.count(), warned(researcher)) == (0, {})
    client.post(reverse("exposure-limits"), answers)
    assert warned(researcher) == {user: 2}


def test_filters_narrow_the_rows_and_queries_do_not_grow(client, researcher, environments, firm):
    def grow():
        give(make_user(organisation=firm), *environments, make_environment(with_scope=False))
        return count_queries(client, reverse("exposure"))

    assert grow() == grow()
    alone = make_member(make_environment(domain="Law"), Role.AUDITOR)

    def rows(**wanted):
        return [row["holding"].holder for row in client.get(reverse("exposure"), wanted).context["rows"]]

    assert rows(q=alone.email.upper()) == rows(domain=alone.vettings.get().domain.public_id) == [alone]
    assert rows(organisation=firm.public_id) == rows(warned="on") == [firm, *firm.people.all()]
    assert client.get(reverse("exposure"), {"q": alone.name}).context["columns"] == [alone.grants.get().environment]
    assert len(rows(domain="nonsense", page="x")) == 4


def test_the_demo_shows_a_warning_and_a_conflict(researcher, environments, firm):
    team = SimpleNamespace(environment=environments[0])
    demo.fill(Lab(make_admin(), {"researcher": researcher}, firm, team, team, random.Random(1)))
    assert "Simulated consultant" in {holder.name for holder in warned(researcher)}
    assert EndedByConflict.objects.get().grant.user.name == "Simulated adviser"
