"""The way to a qualification: lessons, then practice, then the exam."""

from typing import Literal

from accounts.access import current_qualifications
from curriculum.course.progress import Progress
from curriculum.exam.progress import has_finished_practice

Stage = Literal["lessons", "practice", "exam", "qualified"]


def stage_of(progress: Progress) -> Stage:
    if current_qualifications().filter(user=progress.user).exists():
        return "qualified"
    if progress.remaining:
        return "lessons"
    return "exam" if has_finished_practice(progress.user) else "practice"
