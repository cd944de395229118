from uuid import UUID

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.models import User
from accounts.trail import record
from curriculum.course.access import access_lesson, access_progress
from curriculum.course.lessons import Check
from curriculum.course.models import FinishedLesson, LessonTry
from curriculum.course.progress import Progress
from reviews.calibration.actions.pauses import record_refresher

LONGEST_ANSWER = 2000


@transaction.atomic
def try_exercise(*, actor: User, lesson_key: str, exercise_key: str, text: str, pause_id: UUID | None = None) -> None:
    progress = _locked_progress(actor, pause_id)
    lesson = access_lesson(progress, lesson_key)
    exercise = next((one for one in lesson.exercises if one.key == exercise_key), None)
    text = text.replace("\0", "").replace("\r\n", "\n")
    if exercise is None:
        raise ValidationError("This exercise is no longer in the lesson. Reload the page.")
    if isinstance(exercise, Check):
        chosen = [option.text for option in exercise.options if option.text.strip() == text.strip()]
        if not chosen:
            raise ValidationError("Choose one of the answers.")
        text = chosen[0]
    elif not text.strip():
        raise ValidationError("Type a reply for the grader to mark.")
    elif len(text) > LONGEST_ANSWER:
        raise ValidationError(f"Shorten your reply to {LONGEST_ANSWER:,} characters. It has {len(text):,}.")
    solved = exercise.is_solved_by(text)
    last = progress.tries().filter(lesson=lesson.key, exercise=exercise.key).last()
    if last and (last.text, last.solved) == (text, solved):
        return
    LessonTry.objects.create(
        user=actor, pause=progress.pause, lesson=lesson.key, exercise=exercise.key, text=text, solved=solved
    )
    record(actor, "lesson.tried", actor, lesson=lesson.key)


@transaction.atomic
def finish_lesson(*, actor: User, lesson_key: str, pause_id: UUID | None = None) -> None:
    progress = _locked_progress(actor, pause_id)
    lesson = access_lesson(progress, lesson_key)
    if lesson.key not in progress.finished:
        if {exercise.key for exercise in lesson.exercises} - progress.solved_in(lesson):
            raise ValidationError("Finish the exercises in this lesson first.")
        FinishedLesson.objects.create(user=actor, pause=progress.pause, lesson=lesson.key)
        record(actor, "lesson.finished", actor, lesson=lesson.key, refresher=bool(progress.pause))
    if progress.pause and all(one.key == lesson.key for one in progress.remaining):
        record_refresher(actor=actor, pause=progress.pause)


def _locked_progress(actor: User, pause_id: UUID | None) -> Progress:
    """One write at a time for each person, so that a double click stores one row."""
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    return access_progress(actor, pause_id)
