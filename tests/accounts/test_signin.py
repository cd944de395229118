from datetime import timedelta
from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.actions import make_password_link, set_active
from accounts.models import AuditEvent, PasswordLink
from tests.accounts.signing_in import is_signed_in, sign_in, signed_in
from tests.cast import PASSWORD, make_admin, make_user

pytestmark = pytest.mark.django_db

NEW = "quite another passphrase"


def test_signing_in_leads_to_the_page_asked_for_and_signing_out_ends_it(client):
    assert sign_in(client, make_admin(), next="/people/").url == "/people/"
    assert client.get("/accounts/logout/").status_code == 200
    assert is_signed_in(client)

    client.post("/accounts/logout/")

    assert not is_signed_in(client)


def test_repeated_wrong_passwords_lock_the_account_for_a_while(client):
    user = make_user()
    for _ in range(5):
        assert "There is a problem" in sign_in(client, user, "wrong").text

    assert "Too many" in sign_in(client, user).text
    assert not is_signed_in(client)


def test_wrong_passwords_enter_the_trail_until_the_lock_and_nothing_typed_does(client):
    user = make_user()
    client.post("/accounts/login/", {"login": "nobody@example.org", "password": "wrong"})
    for _ in range(7):
        sign_in(client, user, "wrong")

    failures = AuditEvent.objects.filter(kind="user.sign_in_failed").values_list("actor", "target_id", "details")
    assert list(failures) == [(None, str(user.public_id), {})] * 5


def test_another_spelling_of_the_host_or_another_address_gets_no_more_tries():
    user = make_user()
    for port in range(1, 6):
        sign_in(Client(headers={"host": f"localhost:{port}"}, REMOTE_ADDR=f"192.0.2.{port}"), user, "wrong")

    assert "Too many" in sign_in(Client(), user).text


@pytest.mark.parametrize("name", ["reset-password", "accept-invitation"])
def test_wrong_links_are_limited_by_the_address_that_the_proxy_saw(settings, name):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = 1
    settings.ACCOUNT_RATE_LIMITS = {"secret_link": "2/5m/ip"}
    right, wrong = make_password_link(actor=None, user=make_user()), reverse(name, args=["mistyped"])

    def visit(path, forwarded="192.0.2.1"):
        return Client().get(path, headers={"X-Forwarded-For": forwarded}).status_code

    assert [visit(path) for path in (right, right, right, wrong, wrong, wrong)] == [200, 200, 200, 404, 404, 429]
    assert visit(right, "192.0.2.2, 192.0.2.1") == 429
    assert visit(right, "192.0.2.2") == 200


def test_reactivating_someone_does_not_revive_their_session():
    user, admin = make_user(), make_admin()
    left_open = signed_in(user)

    set_active(actor=admin, user=user, active=False)
    set_active(actor=admin, user=user, active=True)

    assert (is_signed_in(left_open), is_signed_in(signed_in(user))) == (False, True)


@pytest.mark.parametrize("path", ["signup/", "email/", "password/reset/", "password/set/"])
def test_there_is_no_open_sign_up_and_no_page_that_sends_mail(client, path):
    assert client.get(f"/accounts/{path}").status_code == 404


def test_the_sign_in_page_of_an_empty_site_says_how_to_begin(client):
    assert "There is no account yet" in client.get("/accounts/login/").text
    make_user()
    assert "There is no account yet" not in client.get("/accounts/login/").text


def test_a_deactivated_person_is_out_at_once_and_told_why(client):
    user = make_user()
    sign_in(client, user)
    assert is_signed_in(client)

    set_active(actor=make_admin(), user=user, active=False)

    assert not is_signed_in(client)
    assert "This account is deactivated" in client.get(sign_in(client, user).url).text


def test_changing_a_password_is_recorded_and_ends_other_sessions_and_links(client):
    user, elsewhere = make_user(), Client()
    link = make_password_link(actor=make_admin(), user=user)
    sign_in(client, user)
    sign_in(elsewhere, user)

    client.post(reverse("account_change_password"), {"oldpassword": PASSWORD, "password1": NEW, "password2": NEW})

    assert (is_signed_in(client), is_signed_in(elsewhere), client.get(link).status_code) == (True, False, 404)
    assert AuditEvent.objects.latest("id").kind == "user.password_changed"


def test_a_password_link_works_once(client):
    user, admin = make_user(), Client()
    admin.force_login(make_admin())
    link = admin.post(reverse("password-link", args=[user.public_id])).context["link"]

    assert client.post(link, {"password": NEW, "password_again": NEW}).url == "/accounts/login/"

    assert client.post(link, {"password": PASSWORD, "password_again": PASSWORD}).status_code == 404
    sign_in(client, user, NEW)
    assert is_signed_in(client)


@pytest.mark.parametrize("ending", ["replaced", "expired", "maker deactivated"])
def test_a_password_link_dies(client, ending):
    user, admin = make_user(), make_admin()
    link = make_password_link(actor=admin, user=user)
    assert client.get(link).status_code == 200

    if ending == "replaced":
        make_password_link(actor=admin, user=user)
    elif ending == "expired":
        PasswordLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    else:
        set_active(actor=make_admin(), user=admin, active=False)

    assert client.get(link).status_code == 404


def test_an_admin_cannot_skip_their_own_password_with_a_link():
    admin = make_admin()
    with pytest.raises(ValidationError, match="your own password"):
        make_password_link(actor=admin, user=admin)


def test_a_locked_out_admin_gets_a_link_from_the_command_line(client):
    output = StringIO()
    call_command("password_link", make_admin().email, stdout=output)

    assert client.get(output.getvalue().strip()).status_code == 200
    with pytest.raises(CommandError, match="No account"):
        call_command("password_link", "nobody@example.org")
