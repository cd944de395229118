from django.urls import reverse
from playwright.sync_api import expect

from lifecycle.portfolio.actions.concerns import record_concern
from tests.cast import make_environment, make_researcher
from tests.support.pages import sign_in


def test_a_refusal_stays_in_sight_beside_words_typed_for_another_way_to_settle(live_server, page):
    researcher = make_researcher()
    concern = record_concern(actor=researcher, title="Copying", text="It may copy.", environments=[make_environment()])
    sign_in(page, live_server, researcher).goto(
        live_server.url + reverse("portfolio-concern", args=[concern.public_id])
    )
    fix, dismissal = (page.locator(f"details:has(button[value={way}])") for way in ("fix", "dismiss"))
    for way in (dismissal, fix):
        way.locator("summary").click()
        way.locator("textarea").fill("Typed here.")
    fix.locator("select").select_option(label=str(concern.environments.get()))
    fix.get_by_role("button").click()

    expect(dismissal.get_by_text("Not sent yet")).to_be_visible()
    expect(fix.get_by_text("Nothing has changed in")).to_be_visible()
