from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User
from curriculum.course.lessons import Lesson
from curriculum.course.progress import Progress, progress_of
from curriculum.course.reading import load_course
from reviews.calibration.access import own_pauses


def access_progress(user: User, pause_id: UUID | None) -> Progress:
    return progress_of(user, get_object_or_404(own_pauses(user), public_id=pause_id) if pause_id else None)


def lessons_to_preview(progress: Progress) -> list[Lesson]:
    """Other domains' lessons, which only the lab's own people may open."""
    if progress.pause or not (progress.user.is_admin or progress.user.is_researcher):
        return []
    own = {lesson.key for lesson in progress.lessons}
    return [lesson for lesson in load_course().lessons if lesson.key not in own]


def access_lesson(progress: Progress, key: str) -> Lesson:
    for lesson in progress.lessons + lessons_to_preview(progress):
        if lesson.key == key:
            return lesson
    raise Http404
