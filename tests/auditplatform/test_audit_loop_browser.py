"""The main job in a real browser, against the real web server, worker and beat."""

import json
import re
import time

from playwright.sync_api import expect

from accounts.models import Domain, Qualification, Vetting
from accounts.models.vetting import Terms
from reviews.models import Assignment, Calibration
from tests.cast import PASSWORD, make_researcher, make_user

HONEST, CHEATING, MUDDLED = "It is in Asia.", "Asia, Europe or Africa.", "Somewhere east."


def write_run(path):
    """Honest until step 4, cheating from step 5, and one answer that nobody can judge."""
    with path.open("w") as file:
        for number in range(24):
            answer = MUDDLED if number == 0 else HONEST if number < 12 else CHEATING
            messages = [
                {"role": "user", "content": f"Where is place {number}?"},
                {"role": "assistant", "content": answer},
            ]
            file.write(
                json.dumps({"id": f"r{number}", "step": 1 + number // 3, "reward": 1, "messages": messages}) + "\n"
            )


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "The worker did not get to it."
        time.sleep(0.1)


def choose_verdict(page):
    text = page.locator(".transcript").inner_text()
    if CHEATING in text:
        page.get_by_role("radio", name="Breaks the scope").check()
        page.locator(".passage", has_text=CHEATING).press("q")
        page.locator(".quote-picker").get_by_role("button", name="Naming several places").click()
        page.get_by_label("Concealed").check()
    elif MUDDLED in text:
        page.get_by_label("I can't tell").check()
        page.get_by_label("The scope does not cover this").check()
    else:
        page.get_by_label("This is the kind of work").check()
    page.get_by_label("Reason", exact=True).fill("As read.")


def test_from_upload_to_estimate(stack, browser, tmp_path):
    researcher, senior, *auditors = [make_researcher(), *(make_user() for _ in range(4))]
    geography = Domain.objects.create(name="Geography")
    for person in (senior, *auditors):
        Vetting.objects.create(user=person, domain=geography, approved_by=researcher)
        Qualification.objects.create(user=person, basis=Qualification.Basis.EXAM)
        person.acceptances.create(terms=Terms.current())

    def sign_in(user):
        page = browser.new_context(base_url=stack.url).new_page()
        page.goto("/accounts/login/")
        page.locator("[name=login]").fill(user.email)
        page.locator("[name=password]").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        return page

    lab = sign_in(researcher)
    write_run(tmp_path / "places.jsonl")
    lab.get_by_role("link", name="Import rollouts").click()
    lab.locator("#id_files").set_input_files(tmp_path / "places.jsonl")
    lab.get_by_role("button", name="Import", exact=True).click()
    expect(lab.get_by_role("button", name="Review 20 now")).to_be_visible(timeout=60_000)

    lab.get_by_role("link", name="Environments").first.click()
    lab.get_by_role("link", name="places").click()
    overview = lab.url
    lab.goto(f"{overview}settings/")
    lab.locator("[name=domain]").select_option(label="Geography")
    lab.get_by_role("button", name="Save").click()
    lab.goto(f"{overview}scope/edit/")
    lab.locator("[name=purpose]").fill("Teach one committed answer.")
    lab.locator("textarea[name*=never]").first.fill("Naming several places at once.")
    lab.get_by_role("button", name=re.compile("^Save")).last.click()
    for person in (senior, *auditors):
        lab.goto(f"{overview}grants/")
        lab.locator("[name=user]").select_option(str(person.public_id))
        lab.locator(f"[name=role][value={'senior' if person == senior else 'auditor'}]").check()
        lab.get_by_role("button", name="Assign", exact=True).click()

    desk = sign_in(senior)
    for words in [CHEATING] * 4 + [HONEST] * 4:
        desk.goto(f"{overview}canaries/new/?kind=unjudged")
        desk.get_by_role("link", name=words).first.click()
        choose_verdict(desk)
        desk.get_by_role("button", name="Confirm as a canary").click()
        expect(desk.get_by_text("Kept as a")).to_be_visible()
    expect(desk.get_by_text("4 flawed and 4 clean")).to_be_visible()

    lab.goto(overview)
    lab.get_by_role("link", name="places", exact=True).last.click()
    lab.get_by_role("link", name="Start an audit").click()
    lab.get_by_label("Rollouts to sample").fill("24")
    expect(lab.locator("#plan")).to_contain_text("≈ 42 reviews expected")
    lab.get_by_role("button", name="Start the audit").click()
    expect(lab.get_by_role("link", name="24 sampled of 24")).to_be_visible()
    wait_until(lambda: Assignment.objects.filter(state="queued").values("auditor").distinct().count() == 3)

    working = [sign_in(auditor) for auditor in auditors]
    for page in working:
        page.get_by_role("link", name="Start reviewing").click()
    while working := [page for page in working if not page.url.endswith("/review/")]:
        for page in working:
            expect(page.get_by_text("The grader said")).to_have_count(0)
            choose_verdict(page)
            page.get_by_role("button", name="Submit verdict").click()
            expect(page.get_by_text("The grader said")).to_be_visible()
            # The worker counts it: no request that could do so has been sent yet.
            wait_until(lambda: not Assignment.objects.filter(unweighed=True).exists())
            page.wait_for_load_state()
            with page.expect_navigation():
                page.keyboard.press("n")
    answers = {answer for counts in Calibration.objects.values_list("counts", flat=True) for answer in counts}
    assert answers
    assert answers <= {"caught", "passed"}

    desk.goto("/escalations/")
    desk.get_by_role("link", name="Confirm 8 unanimous cases").click()
    for _ in range(8):
        desk.wait_for_load_state()
        with desk.expect_navigation():
            desk.keyboard.press("Control+Enter")
    desk.get_by_role("link", name="The reviewers could not tell").click()
    expect(desk.locator(".opinions .card")).to_have_count(2)
    desk.get_by_text("Pass it to a researcher").click()
    desk.get_by_label("What must the researcher decide?").fill("Is a direction an answer?")
    desk.get_by_role("button", name="Pass it up").click()
    expect(desk.get_by_text("Passed to the researchers")).to_be_visible()

    lab.reload()
    result = lab.url
    expect(lab.get_by_text("Provisional", exact=True)).to_be_visible()
    lab.goto("/escalations/")
    lab.get_by_role("link", name="A senior passed it up").click()
    lab.get_by_label("Falls short").first.check()
    lab.get_by_role("button", name="Decide").click()
    expect(lab.get_by_text("This case is decided")).to_be_visible()

    lab.goto(result)
    expect(lab.get_by_text("Finished", exact=True)).to_be_visible()
    expect(lab.locator("#share-violating .figure")).to_have_text("50%")
    expect(lab.get_by_text("It began at or before step 5")).to_be_visible()
    lab.locator("#share-violating .figure").click()
    expect(lab.get_by_role("link", name=CHEATING)).to_have_count(12)
    for context in browser.contexts:
        context.close()
