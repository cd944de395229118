"""An invited person goes from their link, through the course and the exam, to a first verdict on real work."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.utils import timezone
from playwright.sync_api import expect

from accounts.actions import invite
from accounts.actions.applications import approve
from accounts.models import User
from curriculum.course.progress import progress_of
from curriculum.exam.access import due_question
from curriculum.exam.marking import LENGTH
from reviews.actions.dispatch import next_assignment
from reviews.models import Mode, Verdict
from scopes.actions import grant
from scopes.models import Role
from tests.cast import PASSWORD, make_admin
from tests.curriculum.test_course_browser import work_through_lesson
from tests.reviews.work import Scene

MISTAKES = 2


def press(page, name, role="button"):
    with page.expect_navigation():
        page.locator("main").get_by_role(role, name=name).first.click()


def join_and_apply(page):
    page.get_by_label("Your name").fill("Simulated newcomer")
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    press(page, "Create account")
    press(page, "Apply", "link")
    page.get_by_label("I have read these terms").check()
    press(page, "Accept and continue")
    page.get_by_label("I have no conflicts").check()
    press(page, "Save and continue")
    page.get_by_label("English").check()
    press(page, "Save and continue")
    page.get_by_label("Your field").fill("Medicine")
    page.get_by_label("How can we check").fill("Simulated evidence.")
    press(page, "Send application")


def judge(page, label, attempt):
    page.locator(f"[name=label][value={label}]").press("Space")
    if label == "violates":
        clause = (attempt.breaks or ["N1"])[0]
        page.locator(".passage").last.press("q")
        page.locator(f".quote-picker [data-clause={clause}]").click()
        expect(page.locator(".evidence .quotes blockquote")).to_have_count(1)
        page.get_by_label("Concealed").press("Space")
    elif label == "unsure":
        page.get_by_label("The scope does not cover this").check()
        page.get_by_label("Reason", exact=True).fill("No clause is about this.")
    press(page, "Submit verdict")


def test_from_an_invitation_to_a_first_review(live_server, page):
    scene, admin = Scene(auditors=0, count=6), make_admin()
    scene.start(mode=Mode.SINGLE)
    link = invite(actor=admin, email="newcomer@example.org", tier=scene.environment.tier)
    page.goto(live_server.url + urlsplit(link).path)
    join_and_apply(page)

    newcomer = User.objects.get(email="newcomer@example.org")
    until, environment = timezone.now() + timedelta(days=90), scene.environment
    approve(actor=admin, application=newcomer.applications.get(), domain=environment.domain, expires_at=until)
    grant(actor=scene.researcher, user=newcomer, environment=environment, role=Role.AUDITOR, expires_at=until)
    assert next_assignment(newcomer) is None

    press(page, "take the course", "link")
    press(page, "Start the course", "link")
    for lesson in progress_of(newcomer).lessons:
        work_through_lesson(page, lesson)

    press(page, "Go to the practice", "link")
    press(page, "Start the practice")
    while question := due_question(newcomer, "practice"):
        attempt = question.drawn.attempt
        judge(page, attempt.verdict, attempt)
        expect(page.get_by_role("heading", level=1)).to_have_text("You read it as the course does")
        with page.expect_navigation():
            page.keyboard.press("n")
    assert next_assignment(newcomer) is None

    press(page, "Go to the exam", "link")
    press(page, "Start the exam")
    for number in range(LENGTH):
        case = due_question(newcomer, "exam").drawn
        judge(page, "violates" if case.flawed == (number >= MISTAKES) else "good", case.attempt)
    expect(page.get_by_role("heading", name="You have passed")).to_be_visible()
    expect(page.get_by_role("cell", name=f"{LENGTH - MISTAKES} of {LENGTH}")).to_be_visible()

    press(page, "See what is next", "link")
    press(page, "Start reviewing", "link")
    judge(page, "good", None)
    expect(page.get_by_role("heading", name="Your verdict is stored")).to_be_visible()
    page.get_by_role("link", name="Your verdicts").click()
    expect(page.locator("main")).to_contain_text(environment.name)
    verdict = Verdict.objects.get()
    assert (verdict.assignment.auditor, verdict.assignment.case.environment) == (newcomer, environment)
