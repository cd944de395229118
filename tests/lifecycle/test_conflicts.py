from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from accounts.actions.applications import declare_conflicts
from accounts.actions.people import update_person
from accounts.actions.site import rename
from accounts.models import AuditEvent, Notification, Organisation
from scopes.access import live_grants
from scopes.actions import extend, grant, grant_team
from scopes.conflicts.actions import add_parties
from scopes.conflicts.names import is_alike, is_same
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user


@pytest.mark.parametrize(
    ("typed", "name", "same", "alike"),
    [
        ("ACME, Inc.", "Acme Ltd", True, True),
        ("the acme co. ltd", "A.C.M.E.", True, True),
        ("Société Exemple S.A.", "societe-exemple", True, True),
        ("Nord A/S", "Nord", True, True),
        ("Mortar & Pestle", "Mortar and Pestle LLP", True, True),
        ("Ward Soft", "WardSoft", True, True),
        ("Globex; Acme (my employer)", "Acme", True, True),
        ("Ac\u200bme", "Ａｃｍｅ", True, True),
        ("例子公司", "例子公司", True, True),
        ("Acme Health", "Acme", False, True),
        ("Wardsfot Systems", "Wardsoft Systems", False, True),
        ("Globex Ltd", "Acme Ltd", False, False),
        ("Metal works", "Meta", False, False),
        ("—", "…", False, False),
    ],
)
def test_names_match_forgivingly(typed, name, same, alike):
    assert (is_same(typed, name), is_alike(typed, name)) == (same, alike)


@pytest.fixture
def researcher(db, client):
    researcher = make_researcher()
    client.force_login(researcher)
    return researcher


@pytest.fixture
def environment(researcher):
    environment = make_environment(rank=2)
    add_parties(actor=researcher, environment=environment, names=["Acme Ltd"])
    return environment


def soon():
    return timezone.now() + timedelta(days=9)


def assign(client, environment, user, **more):
    answers = {"user": user.public_id, "role": "red_teamer", "expires_at": "2999-01-02", **more}
    return client.post(reverse("grants", args=[environment.public_id]), answers)


def test_every_way_of_granting_refuses_with_the_cause(client, researcher, environment):
    user = make_member(environment, Role.RED_TEAMER)
    user.grants.update(expires_at=timezone.now() - timedelta(days=1))
    declare_conflicts(actor=user, organisations=["ACME, Inc."])
    cause = f"{user} declared a tie to “ACME, Inc.”, and this environment concerns Acme Ltd."

    assert cause in assign(client, environment, user, despite=user.public_id).text
    team = grant_team(actor=researcher, people=[user], environment=environment, role="auditor", expires_at=soon())
    assert team.refused == {user: [cause]}
    with pytest.raises(ValidationError, match="declared a tie"):
        extend(actor=researcher, grant=user.grants.get(), expires_at=soon())
    assert not live_grants().exists()
    assert assign(client, make_environment(), user).status_code == 302


def test_its_own_people_may_design_it_and_do_nothing_else(researcher, environment):
    user = make_user(organisation=Organisation.objects.create(name="acme"))
    given = {"actor": researcher, "user": user, "environment": environment, "expires_at": soon()}
    with pytest.raises(ValidationError, match="belongs to acme"):
        grant(**given, role=Role.RED_TEAMER)
    assert live_grants().get(pk=grant(**given, role=Role.DESIGNER).pk)


def test_a_later_declaration_ends_access_for_good_and_tells_only_cleared_researchers(client, researcher, environment):
    user, uncleared = make_member(environment, Role.RED_TEAMER), make_researcher(rank=1)
    design = reverse("environment-design", args=[environment.public_id])
    client.force_login(user)
    assert client.get(design).status_code == 200

    answer = client.post(reverse("declare-conflicts"), {"organisations": "acme"}, follow=True)
    assert environment.name not in answer.text
    declare_conflicts(actor=user)
    assert client.get(design).status_code == 404
    told = set(Notification.objects.filter(urgent=True).values_list("user", flat=True))
    assert [person.pk in told for person in (researcher, uncleared, user)] == [True, False, False]
    assert "acme" not in str(list(AuditEvent.objects.values_list("details"))).lower()

    client.force_login(researcher)
    assert "declared a tie to “acme”" in client.get(reverse("environment-conflicts", args=[environment.public_id])).text
    assert "once declared a tie to Acme Ltd" in assign(client, environment, user).text


def test_moving_or_renaming_into_a_conflict_ends_access(environment):
    admin, firm = make_admin(), Organisation.objects.create(name="A firm")
    mover, _, bystander = (make_member(environment, Role.AUDITOR, organisation=each) for each in (None, firm, None))
    roles = dict.fromkeys(["is_admin", "is_researcher", "is_vendor_manager"], False)
    acme = Organisation.objects.create(name="Acme")
    update_person(actor=admin, user=mover, name=mover.name, tier=mover.tier, organisation=acme, **roles)
    assert live_grants().count() == 2
    rename(actor=admin, row=firm, name="Acme GmbH")
    assert live_grants().get().user == bystander


def test_naming_an_organisation_shows_whose_access_would_end_first(client, environment):
    user = make_member(environment, Role.AUDITOR)
    declare_conflicts(actor=user, organisations=["Globex"])
    url = reverse("environment-conflicts", args=[environment.public_id])
    assert "has no letter or digit" in client.post(url, {"names": "Globex\n???"}).text
    assert "This ends 1 grant" in client.post(url, {"names": "Globex plc\nacme"}).text
    assert live_grants().exists()

    client.post(url, {"names": "Globex plc\nacme", "ends": user.grants.get().public_id})
    assert [party.name for party in environment.parties.all()] == ["Acme Ltd", "Globex plc"]
    client.post(url, {"remove": "Globex plc"})
    assert (environment.parties.count(), live_grants().count()) == (1, 0)


def test_a_near_match_is_for_a_researcher_to_judge(client, researcher, environment):
    newcomer, working = make_user(), make_member(environment, Role.AUDITOR)
    for user in (newcomer, working):
        declare_conflicts(actor=user, organisations=["Acme Health"])
    assert live_grants().get().user == working
    assert "may have a conflict" in Notification.objects.get(user=researcher).headline
    assert f"{newcomer} has a tie to “Acme Health”" in assign(client, environment, newcomer).text
    assert assign(client, environment, newcomer, despite=working.public_id).status_code == 200
    assert assign(client, environment, newcomer, despite=newcomer.public_id).status_code == 302


def test_only_a_granter_who_is_an_admin_reads_the_details(client, environment):
    user = make_user()
    declare_conflicts(actor=user, details="My sister runs Acme.")
    page = assign(client, environment, user).text
    assert ("only an admin can read" in page, "sister" in page) == (True, False)
    client.force_login(make_researcher(is_admin=True))
    assert "My sister runs Acme." in assign(client, environment, user).text
