from collections.abc import Iterator

from django.urls import reverse
from django.utils import dateformat, timezone

from accounts.access import current_qualifications
from accounts.models import User
from auditplatform.steps.step import Step, count
from curriculum.course.progress import progress_of
from curriculum.course.reading import load_course
from curriculum.exam.progress import Stage, exam_state, practice_state
from scopes.access import roles_of
from scopes.models import REVIEWING_ROLES


def steps(user: User) -> Iterator[Step]:
    if user.is_admin and (problems := load_course().problems):
        detail = f"There is something wrong with {count(len(problems), 'file')} of your lab's. Learners go without."
        yield Step("Part of the course cannot be read", detail, "See what is wrong", reverse("course"))
    if not current_qualifications().filter(user=user).exists() and _means_to_review(user):
        yield _next_step(user)


def _means_to_review(user: User) -> bool:
    roles = roles_of(user)
    has_other_job = roles or user.is_admin or user.is_vendor_manager
    return not user.is_researcher and (bool(roles & set(REVIEWING_ROLES)) or not has_other_job)


def _next_step(user: User) -> Step:
    progress = progress_of(user)
    exam = exam_state(user, lessons_finished=not progress.remaining)
    if exam.stage == Stage.LOCKED and progress.remaining:
        if not progress.has_started():
            detail = "About an hour of short lessons, games and practice, and then an exam. There is no programming."
            return Step("Take the course", detail, "Open the course", reverse("course"))
        detail = f"You have finished {progress.done} of {count(len(progress.lessons), 'lesson')}."
        return Step("Carry on with the course", detail, "Resume where you stopped", progress.resume_url())
    if exam.stage == Stage.LOCKED:
        action = "Carry on practising" if practice_state(user).started else "Go to the practice"
        return Step(
            "Practise on the review page", "Each example comes with an explanation.", action, reverse("practice")
        )
    if exam.opens_at:
        when = dateformat.format(timezone.localtime(exam.opens_at), "j F, H:i T")
        detail = f"Your next try opens on {when}. The lessons and the practice are open meanwhile."
        return Step("You can take the exam again soon", detail, "Open the course", reverse("course"))
    if exam.stage == Stage.EXHAUSTED:
        return Step(
            "You have used all your tries at the exam", "An admin can allow another.", "See more", reverse("exam")
        )
    title = "Finish the exam" if exam.stage == Stage.STARTED else "Take the exam"
    return Step(title, "Passing it qualifies you to review real work.", "Go to the exam", reverse("exam"))
