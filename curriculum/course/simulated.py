from accounts.models import User
from curriculum.course.actions import finish_lesson, try_exercise
from curriculum.course.progress import progress_of
from reviews.models import Pause


def take_lessons(user: User, pause: Pause | None = None, count: int | None = None) -> None:
    """A simulated learner, for the demo and tests: gives each exercise's own solution, through the real actions."""
    pause_id = pause.public_id if pause else None
    for lesson in progress_of(user, pause).remaining[:count]:
        for one in lesson.exercises:
            try_exercise(actor=user, lesson_key=lesson.key, exercise_key=one.key, text=one.solution, pause_id=pause_id)
        finish_lesson(actor=user, lesson_key=lesson.key, pause_id=pause_id)
