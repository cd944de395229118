from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from accounts.actions import vet
from accounts.models import AuditEvent, User
from accounts.models.vetting import Terms
from scopes.access import live_grants
from scopes.actions import extend, grant, revoke
from scopes.eligibility import Eligibility
from scopes.models import Grant, Role
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user, tier
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


def in_days(days):
    return timezone.now() + timedelta(days=days)


def vetted(environment):
    user = make_user(environment.tier.rank)
    vet(actor=make_admin(), user=user, domain=environment.domain)
    user.acceptances.create(terms=Terms.current())
    return user


def assign(client, environment, user, role=Role.AUDITOR, days=30):
    form = {"user": user.public_id, "role": role, "expires_at": in_days(days).date()}
    return client.post(reverse("grants", args=[environment.public_id]), form)


def change(user, **fields):
    User.objects.filter(pk=user.pk).update(**fields)


def remove_domain(environment, user):
    environment.domain = None
    environment.save()


def make_former_designer(environment, user):
    Grant.objects.create(
        user=user, environment=environment, role=Role.DESIGNER, granted_by=user, expires_at=in_days(-1)
    )


OBSTACLES = {
    "is cleared for Standard": lambda environment, user: change(user, tier=tier(1)),
    "is not vetted for Medicine": lambda environment, user: user.vettings.update(expires_at=in_days(-1)),
    "has no domain": remove_domain,
    "was a designer": make_former_designer,
    "is a researcher": lambda environment, user: change(user, is_researcher=True),
    "is deactivated": lambda environment, user: change(user, is_active=False),
}


def test_a_grant_opens_the_environment_and_revoking_shuts_it_at_the_next_request(client):
    environment, researcher = make_environment(), make_researcher()
    auditor, url = vetted(environment), reverse("scope", args=[environment.public_id])
    client.force_login(researcher)
    assign(client, environment, auditor, days=0)
    client.force_login(auditor)
    assert client.get(url).status_code == 200

    for _ in range(2):
        revoke(actor=researcher, grant=Grant.objects.get())

    refused, missing = client.get(url), client.get(reverse("scope", args=[uuid4()]))
    assert (refused.status_code, refused.content) == (404, missing.content)
    kinds = AuditEvent.objects.filter(kind__startswith="grant").order_by("id").values_list("kind", flat=True)
    assert list(kinds) == ["grant.given", "grant.revoked"]


@pytest.mark.parametrize("reason", OBSTACLES)
def test_someone_who_does_not_qualify_is_refused_with_the_reason(client, reason):
    environment = make_environment(2)
    user = vetted(environment)
    OBSTACLES[reason](environment, user)
    client.force_login(make_researcher())

    errors = assign(client, environment, user).context["form"].non_field_errors()

    assert [reason in error for error in errors] == [True]
    assert not user.grants.filter(role=Role.AUDITOR).exists()


@pytest.mark.parametrize("reason", OBSTACLES)
def test_a_grant_is_on_hold_exactly_when_the_page_gives_a_reason(client, reason):
    environment = make_environment(2)
    members = {role: make_member(environment, role) for role in Role}
    assert live_grants().count() == len(Role)

    for user in members.values():
        OBSTACLES[reason](environment, user)

    for held in Grant.objects.filter(expires_at__gt=timezone.now()):
        assert (held in live_grants()) == (Eligibility(environment).obstacles(held.user, held.role) == [])
    client.force_login(make_researcher())
    assert reason in client.get(reverse("grants", args=[environment.public_id])).text


def test_a_second_grant_that_clashes_with_the_first_is_refused(client):
    environment = make_environment()
    auditor = make_member(environment, Role.AUDITOR)
    client.force_login(make_researcher())

    assert "already holds this role" in assign(client, environment, auditor).text
    assert "cannot design it too" in assign(client, environment, auditor, Role.DESIGNER).text
    assert "today or a later day" in assign(client, environment, auditor, Role.SENIOR, days=-1).text
    assert auditor.grants.count() == 1


def test_an_expired_grant_can_be_extended_and_a_revoked_one_cannot(client):
    researcher, held = make_researcher(), make_member(make_environment(), Role.AUDITOR).grants.get()
    Grant.objects.update(expires_at=in_days(-1))
    assert list(live_grants()) == []
    client.force_login(researcher)

    client.post(reverse("extend-grant", args=[held.public_id]), {"expires_at": in_days(5).date()})
    assert list(live_grants()) == [held]

    client.post(reverse("revoke-grant", args=[held.public_id]))
    with pytest.raises(ValidationError, match="was revoked"):
        extend(actor=researcher, grant=held, expires_at=in_days(9))


def test_only_a_cleared_researcher_manages_grants(client):
    environment = make_environment(2)
    lead = make_member(environment, Role.LEAD)
    held = lead.grants.get()

    for actor in (lead, make_admin(), make_researcher(1)):
        client.force_login(actor)
        for url in (reverse(name, args=[held.public_id]) for name in ("extend-grant", "revoke-grant")):
            assert (client.get(url).status_code, client.post(url).status_code) == (404, 404)
        with pytest.raises(ValidationError, match="do not have the right"):
            grant(actor=actor, user=make_user(), environment=environment, role=Role.DESIGNER, expires_at=in_days(1))


def test_the_grants_page_makes_no_more_queries_for_more_people(client):
    environment, researcher = make_environment(), make_researcher()
    client.force_login(researcher)

    def grow():
        make_member(environment, Role.AUDITOR)
        make_member(environment, Role.SENIOR).vettings.update(withdrawn_at=timezone.now())
        revoke(actor=researcher, grant=make_member(environment, Role.LEAD).grants.get())
        return count_queries(client, reverse("grants", args=[environment.public_id]))

    assert grow() == grow() == grow()
