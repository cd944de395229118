from django.urls import reverse
from playwright.sync_api import expect

from tests.cast import PASSWORD, make_environment, make_researcher


def test_clauses_are_added_and_removed_in_place(live_server, page):
    environment, researcher = make_environment(), make_researcher()
    page.goto(live_server.url + reverse("edit-scope", args=[environment.public_id]))
    page.get_by_label("Email address").fill(researcher.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()

    page.get_by_label("Purpose").fill("Typed before the rows changed.")
    page.get_by_role("button", name="Add a clause: Must never").click()
    expect(page.get_by_role("textbox", name="Must never be rewarded, clause 3")).to_be_focused()
    page.keyboard.type("A new rule.")
    page.get_by_role("button", name="Remove: Clause N1").click()
    expect(page.get_by_role("textbox", name="Clause N1")).to_have_count(0)
    page.get_by_role("button", name="Save as a new version").click()

    expect(page.get_by_text("Saved as version 2.")).to_be_visible()
    saved = environment.current_scope()
    assert saved.purpose == "Typed before the rows changed."
    assert list(saved.clauses.filter(kind="never").values_list("key", "text")) == [
        ("N2", "Claiming a check that was not made."),
        ("N3", "A new rule."),
    ]
