"""Against a real provider on loopback."""

import socket
import threading

import oidc_provider_mock
import pytest
import requests
from django.test import Client
from werkzeug.serving import make_server

from accounts.actions import invite, set_active
from accounts.models import Tier, User
from tests.accounts.signing_in import give_code, is_signed_in, set_up_app, signed_in
from tests.cast import make_admin, make_user, tier

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        patch.setenv("no_proxy", "127.0.0.1")
        server = make_server("127.0.0.1", 0, oidc_provider_mock.app(), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
        server.server_close()


def use(settings, url):
    settings.OIDC_ISSUER, settings.OIDC_NAME = url, "Example ID"
    app = {"provider_id": "openid", "client_id": "site", "secret": "only-for-tests"}
    options = {"server_url": url, "oauth_pkce_enabled": True}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app | {"settings": options}]}}


@pytest.fixture
def visit_provider(provider, settings):
    """Returns the address that the provider sends the browser back to."""
    use(settings, provider)

    def visit(client, email, subject="one", verified=True, action="authorize", next="/course/"):
        claims = {"email": email, "email_verified": verified, "name": "From the provider"}
        requests.put(f"{provider}/users/{subject}", json=claims).raise_for_status()
        there = client.get("/accounts/openid/", {"next": next}).url
        assert there.startswith(provider)
        return requests.post(there, {"sub": subject, "action": action}, allow_redirects=False).headers["Location"]

    return visit


def test_a_person_signs_in_and_their_address_then_opens_for_no_other_identity(client, visit_provider):
    user, admin, successor = make_user(), make_admin(), Client()
    assert "Sign in with Example ID" in client.get("/accounts/login/").text

    assert client.get(visit_provider(client, user.email.upper())).url == "/course/"
    assert is_signed_in(client)

    page = successor.get(visit_provider(successor, user.email, subject="two"), follow=True).text
    assert ("tied to another identity" in page, is_signed_in(successor)) == (True, False)
    for active in (False, True):
        set_active(actor=admin, user=user, active=active)
    assert successor.get(visit_provider(successor, user.email, subject="two", next="https://example.org/")).url == "/"


def test_an_invitation_is_accepted_and_a_required_second_factor_still_binds(client, visit_provider):
    link = invite(actor=make_admin(), email="new@example.org", tier=tier(2))
    Tier.objects.filter(rank=2).update(requires_second_factor=True)

    client.get(visit_provider(client, "new@example.org"))

    user = User.objects.get(email="new@example.org")
    assert (user.name, user.tier.rank, user.has_usable_password()) == ("From the provider", 2, False)
    assert (client.get("/").url, client.get(link).status_code) == ("/accounts/two-step/", 404)
    _, recovery = set_up_app(client)
    assert client.get(visit_provider(client, user.email)).url == "/accounts/login/code/"
    assert not is_signed_in(client)
    give_code(client, recovery[0])
    assert is_signed_in(client)


@pytest.mark.parametrize(
    ("account", "answer", "reason"),
    [
        ({"email": "other@example.org"}, {}, "no account or open invitation"),
        ({"is_simulated": True}, {}, "no account or open invitation"),
        ({"is_active": False}, {}, "This account is deactivated"),
        ({}, {"verified": False}, "did not confirm your email address"),
        ({}, {"verified": "false"}, "did not confirm your email address"),
        ({}, {"action": "deny"}, "was cancelled"),
    ],
)
def test_who_stays_out(client, visit_provider, account, answer, reason):
    make_user(**{"email": "someone@example.org", **account})

    assert reason in client.get(visit_provider(client, "someone@example.org", **answer), follow=True).text

    assert not is_signed_in(client)
    assert list(User.objects.values_list("openid_identity", flat=True)) == [""]


def test_the_way_back_works_only_in_the_browser_that_set_out(client, visit_provider):
    user, other = make_user(), make_user()
    back, elsewhere = visit_provider(client, user.email), signed_in(other)

    assert other.email in elsewhere.get(back, follow=True).text
    assert user.email in client.get(back, follow=True).text


def test_a_provider_that_is_down_or_not_set_leaves_the_password(client, settings, provider):
    assert "Sign in with" not in client.get("/accounts/openid/", follow=True).text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use(settings, f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "does not answer" in client.get("/accounts/openid/", follow=True).text
