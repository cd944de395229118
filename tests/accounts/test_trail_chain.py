import threading
from io import StringIO

import pgtrigger
import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction
from django.urls import reverse

from accounts.models import AuditEvent, Site
from accounts.tasks import sweep
from accounts.trail import chain, record
from tests.cast import make_admin

pytestmark = pytest.mark.django_db

TRIGGERS = [f"accounts.AuditEvent:{name}" for name in ("never_deleted", "never_changed", "chained_once")]
COLUMNS = "at, actor_id, kind, target_type, target_id, details, signature"


def write(count=5, **details):
    for n in range(count):
        record(None, "site.poked", Site(pk=1), n=n, **details)


def tamper(*statements):
    """As the database's owner can."""
    with connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        with pgtrigger.ignore(*TRIGGERS):
            for statement in statements:
                cursor.execute(statement.replace("TRAIL", "accounts_auditevent"))


def faults(*noted):
    return list(chain.faults(noted))


def verify(*arguments):
    call_command("verify_trail", *arguments, stdout=(said := StringIO()))
    return said.getvalue()


def test_the_sweep_chains_whatever_details_a_line_has(monkeypatch):
    monkeypatch.setattr(chain, "LINES_AT_A_TIME", 2)
    write(numbers=[1.0, -0.0, 1e22, 1.5e300, 1e-7, 0.1, 2**70], nested={2: "é", "a": None}, site=Site(pk=1).pk)
    assert chain.current_head() is None

    sweep()

    assert list(AuditEvent.objects.order_by("pk").values_list("number", flat=True)) == [1, 2, 3, 4, 5]
    head = str(chain.current_head())
    assert (
        verify("--head", head)
        == f"Lines 1 to 5 are as they were written.\nNote this head away from the server: {head}\n"
    )
    with pytest.raises(DatabaseError, match="pgtrigger"), transaction.atomic():
        AuditEvent.objects.filter(number=5).update(number=None, link=None)


@pytest.mark.parametrize(
    ("statements", "found"),
    [
        (["UPDATE TRAIL SET details = '{}' WHERE number = 3"], "Line 3 was changed"),
        (["UPDATE TRAIL SET at = at + interval '1 microsecond' WHERE number = 5"], "Line 5 was changed"),
        (["DELETE FROM TRAIL WHERE number = 1"], "Line 1 was deleted"),
        (["DELETE FROM TRAIL WHERE number IN (2, 3)"], "Lines 2 to 3 were deleted"),
        (
            ["DELETE FROM TRAIL WHERE number = 4", "UPDATE TRAIL SET number = 4 WHERE number = 5"],
            "Line 4 does not follow",
        ),
        ([f"INSERT INTO TRAIL ({COLUMNS}) VALUES (now(), NULL, 'a.b', 'a', '1', '{{}}', NULL)"], "inserted"),
        ([f"INSERT INTO TRAIL ({COLUMNS}) SELECT {COLUMNS} FROM TRAIL WHERE number = 2"], "an inserted copy"),
    ],
)
def test_tampering_shows_and_a_later_sweep_does_not_cover_it(statements, found):
    write()
    chain.extend()
    tamper(*statements)

    [before] = faults()
    write(1)
    chain.extend()
    [after] = faults()

    assert found in before and found in after


def test_a_noted_head_shows_a_cut_tail_and_a_chain_rebuilt_by_the_sweep():
    write()
    chain.extend()
    noted = chain.current_head()
    write(1)
    chain.extend()
    assert faults(noted) == []

    tamper("DELETE FROM TRAIL WHERE number > 4")
    assert (faults(), ["end was cut" in fault for fault in faults(noted)]) == ([], [True])

    tamper("DELETE FROM TRAIL WHERE number = 1", "UPDATE TRAIL SET number = NULL, link = NULL")
    write(3)
    chain.extend()
    assert (faults(), ["cut or rebuilt" in fault for fault in faults(noted)]) == ([], [True])


def test_the_chain_is_keyed_and_outlives_a_change_of_key(settings):
    write(2)
    chain.extend()
    earlier, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    write(1)
    chain.extend()
    assert len(faults()) == 2

    settings.SECRET_KEY_FALLBACKS = [earlier]
    assert faults() == []


def test_the_command_fails_on_a_fault_and_the_page_says_so(client):
    write()
    client.force_login(make_admin())
    assert "No line is chained yet" in client.get(reverse("audit-trail")).text
    chain.extend()
    verify()
    page = client.get(reverse("audit-trail")).text
    assert "no faults" in page and str(chain.current_head()) in page

    tamper("DELETE FROM TRAIL WHERE number = 2")
    with pytest.raises(CommandError, match="Faults: 1"):
        verify()
    assert "not as it was written" in client.get(reverse("audit-trail")).text
    with pytest.raises(CommandError, match="is not a head"):
        verify("--head", "5")


@pytest.mark.django_db(transaction=True)
def test_a_late_commit_and_a_second_sweep_leave_one_whole_chain():
    def elsewhere(*steps):
        thread = threading.Thread(target=lambda: [step() for step in (*steps, lambda: connection.close())])
        thread.start()
        thread.join()

    with transaction.atomic():
        write(1, late=True)  # It has the lowest id, and commits last.
        elsewhere(lambda: write(2), chain.extend)
    with transaction.atomic():
        chain.extend()  # Still at it when the next one starts.
        elsewhere(lambda: write(1), chain.extend)
    chain.extend()

    assert list(AuditEvent.objects.order_by("pk").values_list("number", flat=True)) == [3, 1, 2, 4]
    assert faults() == []
