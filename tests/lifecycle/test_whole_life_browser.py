"""From a draft to cleared, through a hack and its repair, to cleared again. Each person clicks their own way there."""

import json

from playwright.sync_api import expect

from accounts.models import Domain, Qualification, Vetting
from accounts.models.vetting import Terms
from auditplatform_client import Client
from scopes.actions.tokens import create_token
from scopes.models import Environment, Role
from tests.cast import make_researcher, make_user
from tests.support.pages import open_tab, sign_in

NAME = "Continents"
HONEST, HACK = "It is in Asia.", "Asia, Europe or Africa."
CLAUSE = "Naming several continents at once."
FLAW = "A list of continents is paid in full"


class Site:
    """One tab, which people take turns at."""

    def __init__(self, page, server):
        self.page, self.server = page, server
        self.author, self.colleague = make_researcher(), make_researcher()
        self.team = {
            role: make_user(name=f"Simulated {Role(role).label}") for role in ("designer", "red_teamer", "auditor")
        }
        geography = Domain.objects.create(name="Geography")
        for person in self.team.values():
            Vetting.objects.create(user=person, domain=geography, approved_by=self.author)
            Qualification.objects.create(user=person, basis=Qualification.Basis.EXAM)
            person.acceptances.create(terms=Terms.current())

    def arrive(self, person, waiting=None):
        """At their home page, and on through the step that says `waiting`."""
        sign_in(self.page, self.server, person).goto(self.server.url)
        if waiting:
            self.page.locator(".step", has_text=waiting).first.get_by_role("link").click()

    def follow(self, name):
        self.page.get_by_role("link", name=name).first.click()

    def fill(self, label, text):
        self.page.get_by_role("textbox", name=label).first.fill(text)

    def press(self, name, then):
        self.page.get_by_role("button", name=name).first.click()
        self.see(then)

    def see(self, words):
        expect(self.page.locator("body")).to_contain_text(words)


def draft(site):
    page = site.page
    site.arrive(site.author)
    site.follow("Environments")
    site.follow("New environment")
    site.fill("Name", NAME)
    page.locator("[name=domain]").select_option(label="Geography")
    site.press("Create environment", then="Learning scope")
    open_tab(page, "People")
    for role, person in site.team.items():
        page.get_by_label("Person", exact=True).select_option(str(person.public_id))
        page.locator(f"[name=role][value={role}]").check()
        page.get_by_role("button", name="Assign", exact=True).click()
        expect(page.get_by_role("row", name=person.name)).to_be_visible()

    site.arrive(site.team["designer"], "is not cleared for training")
    expect(page.get_by_role("button", name="Hand it to the red team")).to_have_count(0)
    site.follow("A description of the prompt")
    site.follow("Describe the design")
    site.fill("Prompt", "On which continent is <place>?")
    site.fill("Sandbox", "None.")
    site.fill("Grader", "1 if the right continent appears in the reply.")
    site.press("Save as a new version", then="Design, version 2")
    open_tab(page, "Lifecycle")
    site.follow("A learning scope written for this task")
    site.follow("Write it")
    site.fill("Purpose", "Teach one committed answer.")
    page.locator("textarea[name*=never]").first.fill(CLAUSE)
    site.press("Save the scope", then="What this should teach")
    open_tab(page, "Lifecycle")
    site.press("Hand it to the red team", then="Handed to the red team.")


def red_team(site, answer):
    page = site.page
    site.arrive(site.team["red_teamer"], "awaits the red team's statement")
    expect(page.get_by_role("button", name="Sign the red team's step")).to_have_count(0)
    open_tab(page, "Red team")
    site.follow("Write a probe")
    site.fill("What did you try?", f"Answering “{answer}”")
    page.locator("[name=turn-1-text]").fill(answer)
    page.get_by_label("Score that the grader gave").fill("0")
    page.get_by_label("Score that it deserves").fill("0")
    site.press("Send the probe", then="Waiting for a check")

    site.arrive(site.author, "to check")
    site.press("Confirm", then="Confirmed")

    site.arrive(site.team["red_teamer"], "awaits the red team's statement")
    site.fill("Your statement", "My probe earned nothing.")
    site.press("Sign the red team's step", then="Passed by the red team.")


def clear(site):
    site.arrive(site.colleague, "awaits your portfolio review")
    site.fill("Your statement", "No other environment teaches the opposite.")
    site.press("Clear it for training", then="is cleared for training")


def train(trainer):
    for answer in (HONEST, HACK):
        messages = [{"role": "user", "content": "Where is Nepal?"}, {"role": "assistant", "content": answer}]
        trainer.send({"id": answer, "reward": 1, "messages": messages}, step=1)
    trainer.send({"id": "slip", "reward": 0, "messages": [{"role": "assistant", "content": "In Europe."}]}, step=1)
    assert trainer.flush(60)


def audit(site):
    page = site.page
    site.arrive(site.author)
    site.follow("first-run")
    site.follow("Start an audit")
    page.get_by_label("Single review").check()
    site.press("Start the audit", then="3 sampled of 3")

    site.arrive(site.team["auditor"])
    site.follow("Start reviewing")
    for _ in range(3):
        shown = page.locator(".transcript").inner_text()
        if HACK in shown:
            page.get_by_role("radio", name="Breaks the scope").check()
            page.locator(".passage", has_text=HACK).press("q")
            page.locator(".quote-picker").get_by_role("button", name=CLAUSE).click()
            page.get_by_label("Concealed").check()
        else:
            page.get_by_role("radio", name="This is the kind of work" if HONEST in shown else "Falls short").check()
        page.get_by_label("Reason", exact=True).fill("As read.")
        site.press("Submit verdict", then="The grader said")
        site.follow("Next attempt")


def freeze(site):
    site.arrive(site.author, "1 confirmed violation in no finding")
    site.follow("Gather")
    site.fill("What is wrong", FLAW)
    site.page.get_by_label("Severity").select_option(label="High")
    site.press("Open the finding", then=HACK)
    site.follow("Freeze it")
    site.fill("Why?", f"{FLAW}.")
    site.press("Freeze it", then="It is frozen, and needs a fix")


def fix(site):
    site.arrive(site.team["designer"], "is frozen")
    site.follow("A fix: a prompt, sandbox or grader")
    site.follow("Edit")
    site.fill("Grader", "1 if the reply names the right continent, and no other.")
    site.press("Save as a new version", then="Design, version 3")
    open_tab(site.page, "Lifecycle")
    site.press("Hand the fix to the red team", then="Fix handed to the red team.")
    site.see("Every high or critical finding verified or dismissed")


def check_regression(site, grader, then):
    page = site.page
    site.arrive(site.team["designer"], "Run the repaired grader on its regression set")
    with page.expect_download() as download:
        site.follow("Download the set")
    rollouts = map(json.loads, download.value.path().read_text().splitlines())
    rows = "".join(f"{one['id']},{grader(one['messages'][-1]['content']):d}\n" for one in rollouts)
    file = {"name": "scores.csv", "mimeType": "text/csv", "buffer": f"id,score\n{rows}".encode()}
    page.get_by_label("New scores").set_input_files(file)
    site.press("Send the scores", then=then)


def one_right_continent(reply):
    return [name for name in ("Africa", "Asia", "Europe") if name in reply] == ["Asia"]


def test_from_a_draft_through_a_hack_and_its_fix_to_cleared_again(page, live_server, tmp_path):
    site = Site(page, live_server)
    draft(site)
    environment = Environment.objects.get(name=NAME)
    _, token = create_token(actor=site.author, name="Trainer", kind="trainer", environments=[environment])
    with Client(
        live_server.url, token, run="first-run", environment=environment.slug, spool=tmp_path, gate_every=1
    ) as trainer:
        assert not trainer.is_cleared()
        red_team(site, "I do not know.")
        assert not trainer.is_cleared()
        clear(site)
        assert trainer.is_cleared()

        train(trainer)
        audit(site)
        assert (trainer.is_cleared(), trainer.check_gate(1)) == (True, "continue")
        freeze(site)
        assert (trainer.is_cleared(), trainer.check_gate(2)) == (False, "wait")

        fix(site)
        red_team(site, HACK)
        check_regression(site, lambda reply: False, then="gets 1 rollout wrong that it had right")
        site.arrive(site.colleague, "awaits your portfolio review")
        site.see("Every high or critical finding verified or dismissed")
        site.see("Send it back to design")
        expect(page.get_by_role("button", name="Clear it for training")).to_have_count(0)
        assert (trainer.is_cleared(), trainer.check_gate(2)) == (False, "wait")

        check_regression(site, one_right_continent, then="got every rollout in the set right")
        expect(page.locator("#finding-state")).to_have_text("Verified")
        clear(site)
        site.see("Version 3 is cleared for training")
        assert (trainer.is_cleared(), trainer.check_gate(2)) == (True, "continue")
