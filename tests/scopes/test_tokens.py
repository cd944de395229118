import pytest
from django.test import Client
from django.urls import reverse

from accounts.models import AuditEvent
from scopes.actions.tokens import create_token
from tests.accounts.signing_in import is_signed_in, signed_in
from tests.cast import make_admin, make_environment, make_researcher

pytestmark = pytest.mark.django_db


def works(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"}).get("/api/v1/environments/").status_code == 200


def test_reloading_the_page_of_a_new_token_makes_no_second_one():
    owner = make_researcher()
    laptop, form = signed_in(owner), {"name": "Notebook", "kind": "reader", "days": 30}

    assert works(laptop.post("/tokens/", form).context["secret"])
    assert "already have a token of this name" in laptop.post("/tokens/", form).text

    laptop.post(reverse("revoke-token", args=[owner.tokens.get().public_id]))
    assert works(laptop.post("/tokens/", form).context["secret"])


def test_any_admin_revokes_someones_tokens_without_shutting_them_out():
    owner, other, environment = make_researcher(), make_researcher(), make_environment()
    secrets = [
        create_token(actor=actor, name="A secret project", kind=kind, environments=[environment])[1]
        for actor, kind in [(owner, "trainer"), (owner, "reader"), (other, "reader")]
    ]
    office, laptop = signed_in(make_admin(0)), signed_in(owner)
    before = office.get(reverse("person", args=[owner.public_id])).text
    assert ("They hold 2 API tokens" in before, "A secret project" in before) == (True, False)

    for _ in range(2):
        after = office.post(reverse("revoke-tokens-of", args=[owner.public_id]), follow=True).text

    assert [works(secret) for secret in secrets] == [False, False, True]
    assert ("They hold" in after, is_signed_in(laptop)) == (False, True)
    assert AuditEvent.objects.get(kind="user.tokens_revoked").details == {"count": 2}
    assert owner.notifications.filter(headline="An admin revoked your API tokens").count() == 1
    assert other.notifications.get().headline == "A trainer’s token was revoked by an admin"
