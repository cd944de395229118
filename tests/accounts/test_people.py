from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from accounts import actions
from accounts.access import current_vettings
from accounts.models import AuditEvent, Domain, Organisation, Tier
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user, tier
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


def save(client, user, **changes):
    form = {"name": user.name, "tier": user.tier_id, "is_admin": user.is_admin, **changes}
    response = client.post(reverse("person", args=[user.public_id]), form)
    user.refresh_from_db()
    return response


def test_each_change_to_a_person_has_its_own_line_in_the_trail(client):
    user = make_user(1)
    client.force_login(make_admin())

    save(client, user, tier=tier(2).pk, is_researcher=True)
    save(client, user, is_researcher=True)

    assert list(AuditEvent.objects.order_by("id").values_list("kind", "details")) == [
        ("user.clearance_changed", {"before": "Standard", "after": "Confidential"}),
        ("user.role_given", {"role": "Researcher"}),
    ]


@pytest.mark.parametrize("deed", ["raise your own clearance", "give yourself a role", "vet yourself"])
def test_a_two_person_rule_holds_until_single_person_mode_is_on(client, deed):
    admin, domain = make_admin(1), Domain.objects.create(name="Law")
    client.force_login(admin)
    attempt = {
        "raise your own clearance": lambda: save(client, admin, tier=tier(2).pk, name="Renamed"),
        "give yourself a role": lambda: save(client, admin, is_researcher=True, name="Renamed"),
        "vet yourself": lambda: client.post(
            reverse("vet-person", args=[admin.public_id]), {"domain": domain.pk, "evidence": "A law degree."}
        ),
    }[deed]

    assert f"You cannot {deed}" in attempt().text
    assert (admin.name != "Renamed", AuditEvent.objects.count()) == (True, 0)

    client.post(reverse("single-person-mode"), {"mode": "on"})
    assert attempt().status_code == 302


def test_the_last_admin_stays(client):
    admin = make_admin()
    make_admin(is_active=False)
    client.force_login(admin)

    assert "last admin" in save(client, admin, is_admin=False).text
    assert "last admin" in client.post(reverse("deactivate-person", args=[admin.public_id]), follow=True).text

    make_admin()
    assert save(client, admin, is_admin=False).url == reverse("home")
    assert not admin.is_admin


def test_vetting_again_replaces_the_record_so_one_withdrawal_ends_it(client):
    admin, user, domain = make_admin(), make_user(), Domain.objects.create(name="Law")
    actions.vet(actor=admin, user=user, domain=domain, evidence="A degree.")
    renewed = actions.vet(
        actor=admin, user=user, domain=domain, evidence="A licence.", expires_at=timezone.now() + timedelta(days=9)
    )
    assert list(current_vettings()) == [renewed]
    client.force_login(admin)

    page = client.post(reverse("withdraw-vetting", args=[renewed.public_id]), follow=True).text

    assert list(current_vettings()) == []
    assert "2 earlier records" in page


def test_a_vendor_manager_reads_only_their_own_people_and_changes_nothing(client):
    ours, theirs = (Organisation.objects.create(name=name) for name in ("Our vendor", "Their vendor"))
    environment = make_environment()
    colleague = make_member(environment, Role.AUDITOR, organisation=ours)
    stranger = make_member(environment, Role.AUDITOR, organisation=theirs)
    colleague.vettings.update(evidence="The admin’s private note.")
    client.force_login(make_user(is_vendor_manager=True, organisation=ours))

    pages = [reverse("people"), reverse("people") + "?q=medicine", reverse("person", args=[colleague.public_id])]
    for page in (client.get(url).text for url in pages):
        assert colleague.name in page
        assert [
            secret for secret in (stranger.name, theirs.name, environment.name, "private note") if secret in page
        ] == []
    hidden, missing = (client.get(reverse("person", args=[id])) for id in (stranger.public_id, uuid4()))
    assert (hidden.status_code, hidden.content) == (404, missing.content)
    assert save(client, colleague, tier=tier(3).pk).status_code == 404


@pytest.mark.parametrize("name", ["vet-person", "deactivate-person", "reactivate-person", "password-link"])
def test_only_an_admin_learns_that_a_write_exists(client, name):
    url = reverse(name, args=[make_user().public_id])
    client.force_login(make_admin())
    assert client.get(url).status_code == 405

    client.force_login(make_researcher())
    assert (client.get(url).status_code, client.post(url).status_code) == (404, 404)


def test_the_actions_check_the_actor_themselves():
    actor, user, domain = make_user(), make_user(), Domain.objects.create(name="Law")
    for action, arguments in [
        (actions.create_user, {"email": "new@example.org", "name": "New", "tier": tier(1)}),
        (actions.invite, {"email": "new@example.org", "tier": tier(1)}),
        (actions.set_clearance, {"user": user, "tier": tier(1)}),
        (actions.set_active, {"user": user, "active": False}),
        (actions.vet, {"user": user, "domain": domain}),
        (actions.make_password_link, {"user": user}),
        (actions.add_domain, {"name": "New"}),
        (actions.add_organisation, {"name": "New"}),
        (actions.add_tier, {"name": "New"}),
        (actions.rename, {"row": domain, "name": "New"}),
        (actions.set_single_person_mode, {"on": True}),
    ]:
        with pytest.raises(ValidationError, match="Only an admin"):
            action(actor=actor, **arguments)


def test_a_tier_slots_in_without_changing_the_order_of_the_others(client):
    _, middle, _ = (tier(rank) for rank in (1, 2, 3))
    client.force_login(make_admin())

    client.post(reverse("site-settings"), {"add": "tier", "tier-name": "Internal", "tier-below": middle.pk})
    client.post(reverse("site-settings"), {"add": "tier", "tier-name": "Top"})
    client.post(reverse("rename-tier", args=[middle.public_id]), {"name": "Partners"})

    assert [row.name for row in Tier.objects.all()] == ["Standard", "Internal", "Partners", "Restricted", "Top"]


@pytest.mark.parametrize(("name", "reason"), [(" LAW ", "already in the list"), ("x" * 81, "at most 80 characters")])
def test_a_bad_name_is_refused_with_the_reason(client, name, reason):
    Domain.objects.create(name="Law")
    client.force_login(make_admin())

    assert reason in client.post(reverse("site-settings"), {"add": "domain", "domain-name": name}).text
    assert Domain.objects.count() == 1


def test_no_admin_page_makes_more_queries_for_more_rows(client):
    admin, user = make_admin(), make_user()
    client.force_login(admin)
    urls = [reverse(name) for name in ("people", "invitations", "site-settings", "audit-trail")]
    urls.append(reverse("person", args=[user.public_id]))

    def grow(number):
        domain = actions.add_domain(actor=admin, name=f"Domain {number}")
        organisation = actions.add_organisation(actor=admin, name=f"Vendor {number}")
        actions.invite(actor=admin, email=f"new{number}@example.org", tier=tier(1), organisation=organisation)
        for person in (user, user, make_user(organisation=organisation)):
            actions.vet(actor=make_admin(), user=person, domain=domain, evidence=str(uuid4()))
        return [count_queries(client, url) for url in urls]

    assert grow(1) == grow(2) == grow(3)
