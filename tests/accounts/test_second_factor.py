from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from accounts.actions import add_tier, invite, make_password_link
from accounts.actions.second_factors import has_second_factor, require_second_factor
from accounts.models import AuditEvent, Tier
from tests.accounts.signing_in import age, code_for, give_code, is_signed_in, set_up_app, sign_in, signed_in
from tests.cast import PASSWORD, make_admin, make_user, tier

pytestmark = pytest.mark.django_db

PAGE, CODE_PAGE = "/accounts/two-step/", "/accounts/login/code/"


def require_from(rank):
    admin = make_admin()
    set_up_app(signed_in(admin))
    require_second_factor(actor=admin, lowest=tier(rank))
    return admin


def test_with_an_app_a_password_is_not_enough_and_each_code_works_once(client):
    user = make_user()
    here, elsewhere = signed_in(user), signed_in(user)
    key, recovery = set_up_app(here)
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)

    for code in (code_for(key, 1), recovery[0]):
        assert sign_in(client, user, next="/course/").url == CODE_PAGE
        assert not is_signed_in(client)
        assert give_code(client, code).url == "/course/"
        assert is_signed_in(client)
        client.logout()
        sign_in(client, user)
        assert "wrong, or was used already" in give_code(client, code).text
        client.post("/accounts/logout/")
        assert client.get("/accounts/login/").status_code == 200
    assert "9 recovery codes left" in here.get(PAGE).text


def test_a_wrong_code_sets_nothing_up_and_the_key_is_never_stored_in_the_clear():
    user = make_user()
    client = signed_in(user)
    key = client.get(PAGE).context["key"].replace(" ", "")

    assert "only digits" in client.post(PAGE, {"code": "é\N{FULLWIDTH DIGIT ONE}"}).text
    assert "That code is wrong" in client.post(PAGE, {"code": "1"}).text
    assert (has_second_factor(user), key in str(client.session.items())) == (False, False)

    assert set_up_app(client)[0].replace(" ", "") == key
    assert key not in str(list(Authenticator.objects.values("data")))


def test_wrong_codes_are_recorded_and_limited_however_often_the_password_is_given():
    user = make_user()
    _, recovery = set_up_app(signed_in(user))
    for number in range(6):
        client = Client(REMOTE_ADDR=f"192.0.2.{number}")
        sign_in(client, user)
        page = give_code(client, "1" if number < 5 else recovery[0]).text

    assert "Too many wrong codes" in page
    assert not is_signed_in(client)
    assert AuditEvent.objects.filter(kind="user.second_factor_failed").count() == 5


def test_a_requirement_binds_open_sessions_at_that_tier_and_above():
    below, at, above = (signed_in(make_user(rank)) for rank in (1, 2, 3))
    age(above, 25)
    admin = require_from(2)

    assert is_signed_in(below)
    assert at.get("/").url == PAGE
    assert at.post(reverse("raise-concern"), headers={"HX-Request": "true"}).status_code == 403
    covered = [client.get(reverse("presence")).json()["person"] is None for client in (at, above)]
    assert covered == [False, True]  # Or the page that sets up the app would be covered too.
    set_up_app(at)
    assert is_signed_in(at)
    assert "Sign in again to set it up" in above.get(PAGE, follow=True).text

    add_tier(actor=admin, name="Low", below=tier(2))
    add_tier(actor=admin, name="Top")
    assert [row.name for row in Tier.objects.filter(requires_second_factor=False)] == ["Standard", "Low"]


def test_neither_an_invitation_nor_a_password_link_leads_around_it(client):
    admin, passwords = require_from(1), {"password": PASSWORD, "password_again": PASSWORD}
    client.post(invite(actor=admin, email="new@example.org", tier=tier(1)), {"name": "New", **passwords})
    assert client.get("/").url == PAGE

    client.post(make_password_link(actor=None, user=admin), passwords)
    assert not is_signed_in(client)
    assert sign_in(client, admin).url == CODE_PAGE


def test_an_unattended_browser_can_neither_add_an_app_nor_change_one():
    user = make_user()
    client = signed_in(user)
    key = client.get(PAGE).context["key"]
    age(client, 25)
    assert "sign in again" in client.post(PAGE, {"code": code_for(key)}).text
    assert not has_second_factor(user)

    client = signed_in(user)
    _, old = set_up_app(client)
    assert "That code is wrong" in client.post(PAGE, {"do": "remove", "code": "1"}).text
    new = client.post(PAGE, {"do": "codes", "code": old[0]}).context["codes"]
    assert "That code is wrong" in client.post(PAGE, {"do": "remove", "code": old[1]}).text

    require_from(1)
    client.post(PAGE, {"do": "remove", "code": new[0]})
    assert (has_second_factor(user), client.get("/").url) == (False, PAGE)


def test_an_admin_resets_a_lost_factor_but_not_their_own(client):
    admin, user = make_admin(), make_user()
    office, lost_phone = signed_in(admin), signed_in(user)
    set_up_app(office)
    set_up_app(lost_phone)

    for person in (admin, user, user):
        office.post(reverse("reset-second-factor", args=[person.public_id]))

    event = AuditEvent.objects.get(kind="user.second_factor_reset")
    assert (event.actor, event.target_id, has_second_factor(admin)) == (admin, str(user.public_id), True)
    sign_in(client, user)
    assert (is_signed_in(lost_phone), is_signed_in(client)) == (False, True)


def test_an_only_admin_gets_back_in_by_a_command_even_if_the_servers_key_is_lost(client, settings):
    admin = require_from(1)
    settings.SECRET_KEY = "another key"
    sign_in(client, admin)
    assert "can no longer check your codes" in give_code(client, "123456").text

    call_command("reset_second_factor", admin.email, stdout=StringIO())

    assert client.get(CODE_PAGE, follow=True).context["form"].fields.keys() >= {"password"}
    sign_in(client, admin)
    assert client.get("/").url == PAGE
    with pytest.raises(CommandError, match="has no second factor"):
        call_command("reset_second_factor", admin.email)


def test_an_admin_sets_the_requirement_but_not_before_having_an_app_or_above_their_clearance():
    top, low, url = signed_in(make_admin()), signed_in(make_admin(1)), reverse("second-factor-rule")
    assert "This would apply to you" in top.post(url, {"lowest": tier(2).pk}, follow=True).text
    set_up_app(top)
    make_user(2)

    assert "1 person has yet to do so" in top.post(url, {"lowest": tier(2).pk}, follow=True).text
    assert "above your own clearance" in low.post(url, {"lowest": ""}, follow=True).text
    assert Tier.objects.filter(requires_second_factor=True).count() == 2
    assert "required of nobody" in top.post(url, {"lowest": ""}, follow=True).text
    assert not Tier.objects.filter(requires_second_factor=True).exists()
