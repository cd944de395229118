import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts import tasks
from accounts.models import AuditEvent
from accounts.webhooks import sending
from accounts.webhooks.actions import add_webhook, announce, remove_webhook
from accounts.webhooks.delivery import RETRY_AFTER, deliver_due
from accounts.webhooks.models import Delivery, Webhook
from auditplatform.demo import webhooks as demo
from tests.cast import make_admin, make_researcher, tier
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.append((self.path, self.headers, body))
        self.server.may_answer.wait()
        if self.server.status:
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard, server.status, server.may_answer = [], 204, threading.Event()
        server.may_answer.set()
        server.address = f"http://127.0.0.1:{server.server_port}/private-path"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.may_answer.set()
        server.shutdown()


@pytest.fixture
def webhook(receiver):
    return add_webhook(actor=make_admin(), address=receiver.address, highest_tier=tier(2))


def tell(key="one", rank=1):
    announce("gate.held", key=key, tier=tier(rank), headline="A run is held.", path="/somewhere/", step=10)


def test_the_signature_is_the_one_that_the_reference_library_gives():
    # From standardwebhooks 1.4.2.
    signed = sending.signature("whsec_" + "QUJD" * 8, "msg_1", 1_700_000_000, b'{"type": "gate.held"}')
    assert signed == "v1,fpHLdI4hA4I3bX9EvC1/WuYJGKA4qAUtH9W/vaU+eXA="


def test_a_worker_delivers_each_occasion_once_and_signed(receiver, webhook, settings):
    settings.PUBLIC_URL = "https://audit.example.org"
    tell()
    tell()
    assert receiver.heard == []
    tasks.sweep()
    tasks.sweep()

    [(_, headers, body)] = receiver.heard
    signed = sending.signature(webhook.secret, headers["webhook-id"], int(headers["webhook-timestamp"]), body)
    assert headers["webhook-signature"] == signed
    assert json.loads(body) == {
        "type": "gate.held",
        "timestamp": Delivery.objects.get().announcement.created_at.isoformat(),
        "data": {"step": 10, "text": "A run is held.", "url": "https://audit.example.org/somewhere/"},
    }


def test_nothing_is_sent_to_an_example_address_even_as_a_test(client, monkeypatch):
    monkeypatch.setattr(sending, "send", lambda *message: pytest.fail("It was sent."))
    client.force_login(admin := make_admin())
    example = add_webhook(actor=admin, address=demo.ADDRESS, highest_tier=tier(1))
    tell()
    tell("two")  # One sweep clears them all, so that they never look like a backlog.
    deliver_due()

    page = client.post(reverse("try-webhook", args=[example.public_id]), follow=True)
    assert (page.text.count("only an example"), page.text.count("Never sent")) == (1, 3)
    assert list(Delivery.objects.values_list("next_try_at", "delivered_at")) == [(None, None)] * 3


def test_nothing_is_sent_of_a_higher_tier_of_undone_work_or_after_removal(receiver, webhook):
    tell("above", rank=3)
    with transaction.atomic():
        tell("undone")
        transaction.set_rollback(True)
    tell("within", rank=2)
    deliver_due()
    assert [one.announcement.key for one in Delivery.objects.all()] == ["within"]

    tell("queued")
    remove_webhook(actor=make_admin(), webhook=webhook)
    deliver_due()
    assert len(receiver.heard) == 1


def test_failures_back_off_under_one_id_then_wait_for_an_admin(receiver, webhook, client):
    receiver.status = 500
    tell()
    for wait in RETRY_AFTER:
        before = timezone.now()
        deliver_due()
        assert before + wait <= Delivery.objects.get().next_try_at <= timezone.now() + wait
        Delivery.objects.update(next_try_at=before)
    deliver_due()
    deliver_due()
    assert len(receiver.heard) == len(RETRY_AFTER) + 1

    receiver.status = 200
    client.force_login(make_admin())
    assert "The receiver answered 500." in client.get(reverse("webhooks")).text
    client.post(reverse("resend-webhook", args=[Delivery.objects.get().public_id]))
    deliver_due()
    assert Delivery.objects.get().delivered_at
    assert len({headers["webhook-id"] for _, headers, _ in receiver.heard}) == 1


@pytest.mark.parametrize(("status", "words"), [(307, "never followed"), (None, "could not be reached")])
def test_a_redirect_or_a_dropped_connection_is_a_failure(receiver, webhook, status, words):
    receiver.status = status
    tell()
    deliver_due()
    assert [path for path, _, _ in receiver.heard] == ["/private-path"]
    assert words in Delivery.objects.get(delivered_at=None).trouble


def test_a_silent_receiver_costs_one_time_out_a_sweep(receiver, webhook, monkeypatch):
    monkeypatch.setattr(sending, "SECONDS", 0.1)
    receiver.status = None
    receiver.may_answer.clear()
    tell("one")
    tell("two")
    deliver_due()
    assert list(Delivery.objects.order_by("pk").values_list("trouble", flat=True)) == [
        "The receiver took too long.",
        "",
    ]


def test_an_admin_adds_and_tests_one_and_sees_its_secret_once(receiver, client):
    client.force_login(make_admin())
    url = reverse("webhooks")
    shown = client.post(url, {"address": receiver.address, "highest_tier": tier(1).pk}).text
    webhook = Webhook.objects.get()
    assert webhook.secret in shown

    after = client.post(reverse("try-webhook", args=[webhook.public_id]), follow=True).text
    assert "It works" in after
    kept = after + str(list(AuditEvent.objects.values("details")))
    assert webhook.secret not in kept and "private-path" not in kept
    few = count_queries(client, url)
    tell("one")
    tell("two")
    assert count_queries(client, url) == few


@pytest.mark.parametrize("address", ["example.org", "ftp://example.org", "http://", "https://a:b@example.org/"])
def test_a_bad_address_is_refused_and_kept(client, address):
    client.force_login(make_admin())
    page = client.post(reverse("webhooks"), {"address": address, "highest_tier": tier(1).pk})
    assert list(page.context["form"].errors) == ["address"]
    assert f'value="{address}"' in page.text


def test_it_takes_an_admin_who_is_cleared_for_the_tier(receiver, webhook, client):
    uncleared = make_admin(rank=1)
    for actor in (make_researcher(), uncleared):
        with pytest.raises(ValidationError):
            add_webhook(actor=actor, address=f"{receiver.address}/2", highest_tier=tier(2))
    client.force_login(uncleared)
    assert webhook.host not in client.get(reverse("webhooks")).text
    assert client.post(reverse("try-webhook", args=[webhook.public_id])).status_code == 404


def test_the_secret_is_stored_sealed_and_nothing_is_sent_once_its_key_is_lost(receiver, webhook, settings):
    assert webhook.secret.removeprefix("whsec_") not in str(type(webhook).objects.values().get())
    settings.SECRET_KEY = "another"
    tell()
    deliver_due()
    assert (receiver.heard, "another SECRET_KEY" in Delivery.objects.get().trouble) == ([], True)
