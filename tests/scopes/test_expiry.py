from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.actions import invite
from accounts.models import Invitation, Notification, Vetting
from scopes.actions import extend
from scopes.actions.tokens import create_token
from scopes.models import Grant, Role
from scopes.tasks import sweep
from tests.cast import make_admin, make_environment, make_member, make_researcher, tier

pytestmark = pytest.mark.django_db


def in_days(days):
    return timezone.now() + timedelta(days=days)


def told():
    sweep()
    return sorted(Notification.objects.values_list("user", flat=True))


def test_a_teams_grants_warn_each_holder_and_each_cleared_researcher_once_per_end_date(client):
    environment = make_environment(rank=2)
    researcher = environment.current_version().author
    make_researcher(rank=1)
    first, second, revoked = (make_member(environment, Role.AUDITOR) for _ in range(3))
    revoked.grants.update(revoked_at=timezone.now())
    assert told() == []
    Grant.objects.update(expires_at=in_days(10))
    assert told() == told() == [researcher.pk, first.pk, second.pk]
    for user, words in [(first, f"Your access to {environment} ends on"), (researcher, f"{environment} ends soon")]:
        client.force_login(user)
        assert words in client.get("/").text

    extend(actor=researcher, grant=first.grants.get(), expires_at=in_days(13))
    assert told() == [researcher.pk, researcher.pk, first.pk, first.pk, second.pk]


def test_a_vetting_warns_its_holder_and_the_admins(client):
    user, admin = make_member(make_environment(), Role.AUDITOR), make_admin()
    Vetting.objects.update(expires_at=in_days(15))
    assert told() == []
    Vetting.objects.update(expires_at=in_days(13))
    assert told() == told() == [user.pk, admin.pk]
    client.force_login(admin)
    assert [each.user for each in client.get(admin.notifications.get().path).context["to_renew"]] == [user]
    renewal = client.get(f"/people/{user.public_id}/", {"renew": user.vettings.get().public_id}).context["vetting_form"]
    assert renewal.initial["domain"].name == "Medicine"


def test_an_invitation_warns_its_author_and_the_person_invited(settings, mailoutbox):
    settings.EMAIL_URL, settings.EMAIL_FROM = "smtp://127.0.0.1", "lab@example.org"
    settings.PUBLIC_URL = "https://audit.example.org"
    admin = make_admin()
    invite(actor=admin, email="a@example.org", tier=tier(1))
    assert told() == []
    Invitation.objects.update(expires_at=in_days(1))
    assert told() == told() == [admin.pk]
    assert [message.to for message in mailoutbox] == [["a@example.org"]]


def test_a_token_warns_its_owner():
    owner = make_researcher()
    for days in (5, 90):
        create_token(actor=owner, name="A script", kind="researcher", days=days)
    assert told() == told() == [owner.pk]


def test_with_nothing_new_the_sweep_is_one_query_for_each_kind():
    make_member(make_environment(), Role.AUDITOR).grants.update(expires_at=in_days(3))
    sweep()
    with CaptureQueriesContext(connection) as queries:
        sweep()
    assert len([query for query in queries if "SAVEPOINT" not in query["sql"]]) == 4
