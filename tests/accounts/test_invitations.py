from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.actions import accept_invitation, first_account_link, invite, set_active
from accounts.models import AuditEvent, Invitation, Site, User
from tests.cast import PASSWORD, make_admin, make_user, tier

pytestmark = pytest.mark.django_db

ANSWERS = {"name": "Newcomer", "password": PASSWORD, "password_again": PASSWORD}


@pytest.mark.parametrize("alone", [True, False])
def test_the_first_account_is_a_top_tier_admin_and_researcher(client, alone):
    top = tier(3)

    client.post(first_account_link(), {**ANSWERS, "email": "First@example.org", "single_person_mode": alone})

    user = User.objects.get()
    assert (user.email, user.tier, user.site_roles) == ("first@example.org", top, ["Admin", "Researcher"])
    assert Site.load().single_person_mode is alone
    assert client.get(reverse("people")).status_code == 200
    assert first_account_link() is None


def test_only_the_newest_first_link_works_and_only_while_there_is_no_account(client):
    tier(3)
    older, newer = first_account_link(), first_account_link()
    assert [client.get(link).status_code for link in (older, newer)] == [404, 200]

    make_user()

    assert client.get(newer).status_code == 404


def test_an_invited_person_gets_what_was_offered_and_no_more(client):
    client.force_login(make_admin())
    offer = {"email": "new@example.org", "tier": tier(2).pk, "is_researcher": True}
    link = client.post(reverse("invitations"), offer).context["link"]
    newcomer = Client()

    newcomer.post(link, {**ANSWERS, "email": "other@example.org", "is_admin": True, "single_person_mode": True})

    user = User.objects.get(name="Newcomer")
    assert (user.email, user.tier, user.site_roles) == ("new@example.org", tier(2), ["Researcher"])
    assert not Site.load().single_person_mode
    assert Client().get(link).status_code == 404


def test_the_secret_is_stored_nowhere():
    secret = invite(actor=make_admin(), email="new@example.org", tier=tier(1)).split("/")[-2]

    assert secret not in str([list(model.objects.values()) for model in (Invitation, AuditEvent)])


@pytest.mark.parametrize(
    ("change", "reason"), [({"password": "short"}, "too short"), ({"password_again": "else"}, "passwords differ")]
)
def test_a_bad_password_keeps_the_link_and_the_name(client, change, reason):
    link = invite(actor=make_admin(), email="new@example.org", tier=tier(1))

    page = client.post(link, {**ANSWERS, **change}).text

    assert reason in page
    assert 'value="Newcomer"' in page
    assert client.post(link, ANSWERS).status_code == 302


@pytest.mark.parametrize("ending", ["withdraw-invitation", "renew-invitation", "expired", "inviter deactivated"])
def test_a_dead_link_looks_like_one_that_never_existed(client, ending):
    admin, visitor = make_admin(), Client()
    link = invite(actor=admin, email="new@example.org", tier=tier(1))
    invitation = Invitation.objects.get()
    assert visitor.get(link).status_code == 200

    if ending == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif ending == "inviter deactivated":
        set_active(actor=make_admin(), user=admin, active=False)
    else:
        client.force_login(admin)
        client.post(reverse(ending, args=[invitation.public_id]))

    dead, unknown = visitor.post(link, ANSWERS), visitor.get(reverse("accept-invitation", args=["unknown"]))
    assert (dead.status_code, dead.content) == (404, unknown.content)
    with pytest.raises(ValidationError, match="no longer works"):
        accept_invitation(invitation=invitation, name="Newcomer", password=PASSWORD)


def test_an_invitation_that_cannot_work_is_refused_with_the_reason(client):
    admin = make_admin()
    client.force_login(admin)

    def refusal(**offer):
        return client.post(reverse("invitations"), {"tier": tier(1).pk, **offer}).text

    assert "already has an account" in refusal(email=admin.email.upper())
    assert "Choose an organisation" in refusal(email="new@example.org", is_vendor_manager=True)
    assert not Invitation.objects.exists()
