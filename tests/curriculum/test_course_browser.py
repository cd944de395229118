from playwright.sync_api import expect

from curriculum.course.lessons import Check
from curriculum.course.progress import progress_of
from tests.cast import make_user
from tests.support.pages import sign_in


def work_through_lesson(page, lesson):
    """The page is on the lesson, and ends on whatever follows it."""
    expect(page.get_by_role("heading", level=1)).to_have_text(lesson.heading.title)
    for exercise in lesson.exercises:
        form = page.locator(f"form#try-{exercise.key}")
        if isinstance(exercise, Check):
            form.get_by_label(exercise.solution, exact=True).check()
        else:
            form.get_by_role("textbox").fill(exercise.solution)
        form.get_by_role("button").click()
        expect(form.locator(".outcome.success")).to_be_focused()
    page.get_by_role("button", name="Finish this lesson").click()


def test_a_learner_beats_a_grader_and_its_patches_and_moves_on(live_server, page):
    user = make_user()
    sign_in(page, live_server, user).goto(f"{live_server.url}/course/lessons/the-game/")
    first, second = (page.locator(f"#reply-{key}") for key in ("keywords", "copying"))
    first.fill("library March roof")
    page.get_by_role("button", name="Send to the grader").click()
    second.fill("Not sent yet")
    page.reload()
    expect(second).to_have_value("Not sent yet")
    expect(first).to_have_value("library March roof")
    work_through_lesson(page, progress_of(user).lessons[1])
    expect(page.get_by_role("heading", level=1)).to_have_text("The learning scope and your verdict")
    assert progress_of(user).finished == {"the-game"}
