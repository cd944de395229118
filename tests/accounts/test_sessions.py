import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from tests.accounts.signing_in import age, is_signed_in, signed_in
from tests.cast import PASSWORD, make_admin, make_user
from tests.support.pages import sign_in

PRESENCE = "/accounts/presence/"
HTMX = {"HX-Request": "true"}


@pytest.mark.parametrize(
    ("method", "headers", "counts"),
    [("get", {}, True), ("post", HTMX, True), ("get", HTMX, False), ("post", {"X-Background": "1"}, False)],
    ids=["a page", "an autosave", "a poll", "a retry"],
)
def test_only_what_a_person_does_keeps_them_signed_in(db, method, headers, counts):
    client = signed_in(make_user())
    age(client, 29)
    assert getattr(client, method)("/", headers=headers).status_code == 200

    age(client, 29)

    assert is_signed_in(client) == counts


def test_an_idle_person_is_told_why_and_returns_to_their_page_unless_there_is_no_limit(db, settings):
    client, patient = signed_in(make_user()), signed_in(make_user())
    age(client, 32)
    age(patient, 32)

    response = client.get("/course/", follow=True)

    assert response.redirect_chain == [("/accounts/login/?next=/course/", 302)]
    assert "after 30 minutes without activity" in response.text
    settings.IDLE_SIGN_OUT_MINUTES = 0
    assert is_signed_in(patient)


def test_a_request_only_reads_the_session_and_the_person(db):
    client = signed_in(make_user())
    client.get(PRESENCE)
    with CaptureQueriesContext(connection) as queries:
        client.get(PRESENCE)

    assert [query["sql"].split()[0] for query in queries] == ["SELECT", "SELECT"]


@pytest.mark.parametrize("cookie", ["neverissued", "with a \0 in it"])
def test_an_unknown_cookie_signs_nobody_in(db, client, settings, cookie):
    client.cookies[settings.SESSION_COOKIE_NAME] = cookie

    assert client.get(PRESENCE).json()["person"] is None


def test_an_outage_is_not_taken_for_a_deleted_session(db):
    def go_away(execute, sql, *rest):
        if sql.startswith("UPDATE"):
            raise OperationalError
        return execute(sql, *rest)

    session = signed_in(make_user()).session
    with connection.execute_wrapper(go_away), pytest.raises(OperationalError):
        session.save()


def test_a_page_is_not_stored_and_carries_its_viewers_mark(db, client):
    user = make_user()
    response = signed_in(user).get("/")

    assert response["Cache-Control"] == "no-store"
    assert user.email in response.text.partition('class="viewer-mark"')[2]
    assert "viewer-mark" not in client.get("/accounts/login/").text


def test_typing_keeps_a_session_alive_and_an_idle_page_is_covered_with_its_words_kept(page, live_server, settings):
    admin = make_admin()
    page.clock.install()
    sign_in(page, live_server, admin).goto(f"{live_server.url}/invitations/")
    expect(page.locator(".viewer-mark [data-when]").first).to_contain_text("UTC")
    field, cover = page.locator("#id_email"), page.get_by_role("dialog", name="You are signed out")
    field.press_sequentially("half")
    with page.expect_response(f"**{PRESENCE}") as reported:
        page.clock.fast_forward("01:05")
    assert "x-background" not in reported.value.request.headers
    reported.value.finished()

    settings.IDLE_SIGN_OUT_MINUTES = -2  # For the server, any session is now past its limit.
    page.clock.fast_forward("35:00")
    expect(cover).to_be_visible()
    page.keyboard.press("Escape")
    expect(cover).to_be_visible()
    expect(field).to_be_hidden()

    settings.IDLE_SIGN_OUT_MINUTES = 30
    with page.context.expect_page() as opened:
        cover.get_by_role("link").click()
    opened.value.get_by_label("Email address").fill(admin.email)
    opened.value.get_by_label("Password").fill(PASSWORD)
    opened.value.get_by_role("button", name="Sign in").click()
    opened.value.wait_for_url(f"{live_server.url}/")
    opened.value.close()
    page.clock.fast_forward("00:06")

    expect(cover).to_be_hidden()
    expect(field).to_have_value("half")
    field.fill("half@example.org")
    field.press("Enter")
    expect(page.get_by_text("Copy this link now")).to_be_visible()
