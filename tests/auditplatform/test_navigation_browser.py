from playwright.sync_api import expect

from accounts.notifications.actions import notify
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher
from tests.support.pages import sign_in

ONE_LINE = 70


def test_the_masthead_keeps_to_one_line_and_the_rest_is_under_more(page, live_server):
    environment, name = make_environment(), "A person with a very long name indeed"
    people = [make_member(environment, role, name=name) for role in (Role.AUDITOR, Role.LEAD, Role.SENIOR)]
    page.set_viewport_size({"width": 1280, "height": 800})
    for person in [make_researcher(is_admin=True, name=name), *people]:
        notify([person], key="news", headline="News", path="/")
        sign_in(page, live_server, person).goto(live_server.url)
        assert page.locator(".masthead").bounding_box()["height"] < ONE_LINE

    more, hours = page.locator("nav summary"), page.get_by_role("link", name="Your hours")
    for close in (lambda: page.keyboard.press("Escape"), page.locator("h1").click):
        more.press("Enter")
        expect(hours).to_be_visible()
        close()
        expect(hours).to_be_hidden()
    more.click()
    hours.click()
    expect(more).to_have_class("current")
