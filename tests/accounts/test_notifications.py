"""Against a real SMTP server on loopback."""

import socket
from datetime import timedelta
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.models import Notification
from accounts.models.notifications import Mailbox
from accounts.notifications import mail
from accounts.notifications.access import unread_count
from accounts.notifications.actions import notify
from accounts.tasks import sweep
from tests.cast import make_admin, make_user

pytestmark = pytest.mark.django_db


class PostOffice:
    def __init__(self):
        self.messages, self.unknown, self.running = [], set(), None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def open(self, **options):
        self.running = Controller(
            self, hostname="127.0.0.1", port=self.port, server_hostname="test", ready_timeout=30, **options
        )
        self.running.start()

    def close(self):
        if self.running:
            self.running.stop()
        self.running = None

    async def handle_DATA(self, server, session, envelope):
        if self.unknown & set(envelope.rcpt_tos):
            return "550 No such person"
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    @property
    def recipients(self):
        return [message["To"] for message in self.messages]


@pytest.fixture
def post(settings):
    office = PostOffice()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_URL = f"smtp://127.0.0.1:{office.port}"
    settings.EMAIL_FROM, settings.PUBLIC_URL = "Audits <audits@example.org>", "https://audit.example.org/"
    office.open()
    yield office
    office.close()


def tell(*people, key="a", path="/escalations/", **options):
    notify(people, key=key, headline="A case is waiting.", path=path, **options)


def wait(**time):
    Mailbox.objects.update(sent_at=F("sent_at") - timedelta(**time), next_try_at=F("next_try_at") - timedelta(**time))


def test_a_flood_is_one_message_and_is_sent_once(post):
    user = make_user()
    for number in range(30):
        tell(user, key=f"case:{number}")
    sweep()
    wait(hours=1)
    sweep()
    [message] = post.messages
    assert (message["To"], message["Subject"]) == (user.email, "[auditplatform] A case is waiting")
    assert message.get_content().splitlines() == [
        "A case is waiting.",
        "https://audit.example.org/escalations/",
        "",
        "See all your notifications, or switch these e-mails off:",
        "https://audit.example.org/notifications/",
    ]


@pytest.mark.parametrize(("urgent", "at_once"), [(False, 1), (True, 2)])
def test_only_what_is_urgent_goes_before_the_next_batch(post, urgent, at_once):
    user = make_user()
    tell(user)
    sweep()
    tell(user, key="b", urgent=urgent)
    sweep()
    assert len(post.messages) == at_once
    wait(minutes=10)
    sweep()
    assert len(post.messages) == 2


def test_mail_outlasts_a_dead_server_with_ever_longer_waits(post, client):
    admin = make_admin()
    tell(admin)
    post.close()
    for seconds in (30, 60, 120):
        before = timezone.now()
        sweep()
        assert before <= Mailbox.objects.get().next_try_at - timedelta(seconds=seconds) <= timezone.now()
        wait(seconds=seconds)
    assert Notification.objects.get().mailed_at is None
    client.force_login(admin)
    assert f"Could not send through 127.0.0.1:{post.port}" in client.get(reverse("mail-settings")).text
    assert "E-mail is not getting through" in client.get(reverse("home")).text

    post.open()
    Mailbox.objects.update(next_try_at=timezone.now() + timedelta(hours=1))
    sweep()
    assert post.recipients == []
    wait(hours=1)
    sweep()
    assert (post.recipients, Mailbox.objects.get().failures) == ([admin.email], 0)


def test_a_worker_that_dies_while_sending_loses_nothing(post, monkeypatch):
    user = make_user()
    tell(user)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(mail, "send", lambda *message: 1 / 0)
        sweep()
    sweep()
    assert post.recipients == []
    wait(minutes=5)
    sweep()
    assert post.recipients == [user.email]


def test_one_bad_address_holds_nobody_else_up(post):
    gone, here = make_user(), make_user()
    post.unknown.add(gone.email)
    tell(gone, here)
    sweep()
    assert post.recipients == [here.email]
    assert "No such person" in Mailbox.objects.get(user=gone).error


def test_no_mail_for_the_simulated_the_deactivated_the_unwilling_or_what_was_read(post, client):
    wanted, unwilling, reader = make_user(), make_user(), make_user()
    tell(wanted, unwilling, reader, make_user(is_simulated=True), make_user(is_active=False))
    client.force_login(reader)
    client.post(reverse("read-notifications"))
    client.force_login(unwilling)
    assert "A case is waiting." in client.post(reverse("choose-email"), {"email": "off"}, follow=True).text
    sweep()
    assert post.recipients == [wanted.email]
    client.post(reverse("choose-email"), {"email": "on"})
    sweep()
    assert post.recipients == [wanted.email, unwilling.email]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("EMAIL_URL", "", "EMAIL_URL is not set"),
        ("EMAIL_URL", "http://me:hunter2@127.0.0.1", "EMAIL_URL must begin with"),
        ("EMAIL_URL", "smtp://me:hunter2/x@127.0.0.1", "Percent-encode"),
        ("EMAIL_FROM", "Audits", "EMAIL_FROM must hold"),
        ("PUBLIC_URL", "audit.example.org", "PUBLIC_URL must hold"),
    ],
)
def test_mail_is_off_until_it_is_set_up_and_the_admin_is_told_why(post, settings, client, name, value, cause):
    setattr(settings, name, value)
    tell(make_user())
    sweep()
    client.force_login(make_admin())
    page = client.post(reverse("mail-settings"), follow=True).text
    assert (cause in page, "hunter2" in page, post.messages) == (True, False, [])
    assert "E-mail is off" in client.get(reverse("home")).text


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_the_admins_test_signs_in_and_names_a_wrong_password(post, settings, client):
    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me", b"p/w"), handled=False)

    post.close()
    post.open(authenticator=check, auth_require_tls=False)
    client.force_login(admin := make_admin())
    settings.EMAIL_URL = f"smtp://me:wrong@127.0.0.1:{post.port}"
    assert "refused the user name or password" in client.post(reverse("mail-settings"), follow=True).text
    settings.EMAIL_URL = f"smtp://me:p%2Fw@127.0.0.1:{post.port}"
    assert "took a test message" in client.post(reverse("mail-settings"), follow=True).text
    assert post.recipients == [admin.email]


def test_a_link_is_sent_at_once_and_never_in_the_clear_when_encryption_was_asked_for(post, settings):
    assert mail.send_link("new@example.org", "You are invited", "/accounts/join/abc/")
    assert "https://audit.example.org/accounts/join/abc/" in post.messages[0].get_content()
    settings.EMAIL_URL = f"smtp+starttls://127.0.0.1:{post.port}"
    assert not mail.send_link("new@example.org", "You are invited", "/accounts/join/abc/")
    assert len(post.messages) == 1


def test_the_list_shows_repeats_once_and_opening_one_reads_them_all(client):
    client.force_login(user := make_user())
    tell(user, path="/concerns/")
    client.get(reverse("notifications"))
    with CaptureQueriesContext(connection) as few:
        client.get(reverse("notifications"))
    for key in "bcd":
        tell(user, key=key, path="/history/")
    with CaptureQueriesContext(connection) as many:
        newest, older = client.get(reverse("notifications")).context["page"]
    assert (len(many), unread_count(user)) == (len(few), 2)
    assert client.get(reverse("open-notification", args=[newest.public_id])).url == "/history/"
    assert unread_count(user) == 1
    assert list(client.get(reverse("notifications")).context["page"]) == [older, newest]


@pytest.mark.parametrize("headline", ["There is news", "There is news."])
def test_every_listed_sentence_ends_in_one_full_stop(client, headline):
    user = make_user()
    notify([user], key="news", headline=headline, path="/")
    client.force_login(user)

    assert ">There is news.</a>" in client.get(reverse("notifications")).text
