import csv
from datetime import timedelta

import pytest
from django.db import DatabaseError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from accounts.actions import set_clearance
from accounts.models import AuditEvent, User
from accounts.sentences import describe
from accounts.trail import record, search
from scopes.actions import grant, update_environment
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_researcher, make_user, tier

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("statement", ["UPDATE accounts_auditevent SET kind = 'x'", "DELETE FROM accounts_auditevent"])
def test_postgresql_refuses_to_change_the_trail(statement):
    record(None, "user.created", make_user())

    with pytest.raises(DatabaseError, match="pgtrigger"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement)


def test_any_kind_reads_as_words():
    user, environment = make_user(1), make_environment()
    short = str(environment.public_id)[:8]
    set_clearance(actor=make_admin(), user=user, tier=tier(2))
    record(None, "auditor.paused", user, votes_voided=3, automatic=True, environment=environment.public_id)
    record(None, "environment.frozen_for_repair", environment)
    record(None, "user.vetted", user)

    lines = describe(list(AuditEvent.objects.order_by("id"))[-4:])

    assert [(line.sentence, dict(line.details)) for line in lines] == [
        (f"Changed the clearance of {user} from Standard to Confidential", {}),
        (f"Auditor paused: {user}", {"votes voided": "3", "automatic": "yes", "environment": short}),
        (f"Environment {short} frozen for repair", {}),
        (f"{user} vetted", {}),
    ]


def test_the_trail_holds_no_environment_name_and_no_scope_text(client):
    environment, researcher = make_environment(), make_researcher()
    secrets = [environment.name, environment.slug, "Renamed secret", environment.current_scope().purpose, "Listing"]
    update_environment(actor=researcher, environment=environment, name="Renamed secret", tier=tier(2), domain=None)
    until = timezone.now() + timedelta(days=1)
    grant(actor=researcher, user=make_user(), environment=environment, role=Role.DESIGNER, expires_at=until)
    client.force_login(make_admin())

    seen = client.get(reverse("audit-trail")).text + str(list(AuditEvent.objects.values()))

    assert "Wrote version 1 of the scope" in seen
    assert [secret for secret in secrets if secret in seen] == []


def test_the_trail_is_filtered_and_paged(client):
    admin, user, environment = make_admin(), make_user(), make_environment()
    for _ in range(51):
        record(admin, "auditor.paused", user)
    client.force_login(admin)

    def pages(**query):
        shown = client.get(reverse("audit-trail"), query).context
        return [len(shown["lines"]), *(pages(**query | {"after": shown["after"]}) if shown["after"] else [])]

    assert (pages(about="auditor"), pages(about="scope"), pages(about="reads")) == ([50, 1], [1], [0])
    assert pages(person=user.public_id) == pages(about="auditor", person=admin.public_id) == [50, 1]
    assert pages(id=str(environment.public_id)[:8]) == [2]
    assert pages(until="2020-01-01") == pages(since="soon") == pages(person="nobody") == [0]
    assert pages(about="auditor", since="0001-01-01", until="9999-12-31", after="damagéd") == [50, 1]


def test_the_export_is_filtered_streamed_safe_and_recorded(client, monkeypatch):
    monkeypatch.setattr(search, "LINES_AT_A_TIME", 2)
    admin, now = make_admin(), timezone.now()
    User.objects.filter(pk=admin.pk).update(name="=1+1")
    monkeypatch.setattr(AuditEvent._meta.get_field("at"), "get_default", lambda: now)  # Ties must not lose a line.
    for n in range(5):
        record(admin, "auditor.paused", admin, n=n)
    client.force_login(admin)

    response = client.get(reverse("export-trail"), {"about": "auditor"})

    rows = list(csv.DictReader(response.getvalue().decode("utf-8-sig").splitlines()))
    assert response.streaming
    assert [(row["Who"], row["Details"]) for row in rows] == [("'=1+1", f'{{"n": {n}}}') for n in (4, 3, 2, 1, 0)]
    assert client.get(reverse("audit-trail"), {"about": "exports"}).context["lines"][0].details == [
        ("about", "auditor")
    ]
    assert "Enter a valid date" in client.get(reverse("export-trail"), {"since": "soon"}).text
