"""Which lessons a person has to take, and how far they have come."""

from dataclasses import dataclass
from typing import get_args

from django.db.models import QuerySet
from django.urls import reverse

from accounts.models import User
from curriculum.course.lessons import Chart, Lesson
from curriculum.course.models import FinishedLesson, LessonTry
from curriculum.course.reading import load_course
from curriculum.domains import EVERYONE, domains_of
from reviews.models import Pause


@dataclass(frozen=True)
class Progress:
    """A person's way through the course, or through the refresher for one pause."""

    user: User
    pause: Pause | None
    lessons: list[Lesson]
    finished: set[str]

    @property
    def remaining(self) -> list[Lesson]:
        return [lesson for lesson in self.lessons if lesson.key not in self.finished]

    @property
    def done(self) -> int:
        return len(self.lessons) - len(self.remaining)

    @property
    def minutes_left(self) -> int:
        return sum(lesson.minutes for lesson in self.remaining)

    @property
    def overview_url(self) -> str:
        return reverse("refresher", args=[self.pause.public_id]) if self.pause else reverse("course")

    def url_of(self, lesson: Lesson) -> str:
        if self.pause:
            return reverse("refresher-lesson", args=[self.pause.public_id, lesson.key])
        return reverse("lesson", args=[lesson.key])

    def tries(self) -> QuerySet[LessonTry]:
        return LessonTry.objects.filter(user=self.user, pause=self.pause).order_by("pk")

    def has_started(self) -> bool:
        return bool(self.finished) or self.tries().exists()

    def solved_in(self, lesson: Lesson) -> set[str]:
        return set(self.tries().filter(lesson=lesson.key, solved=True).values_list("exercise", flat=True))

    def resume_url(self) -> str:
        """The exercise last tried in an unfinished lesson, or else the top of the first unfinished one."""
        remaining = {lesson.key: lesson for lesson in self.remaining}
        if last := self.tries().filter(lesson__in=remaining).last():
            return f"{self.url_of(remaining[last.lesson])}#try-{last.exercise}"
        return self.url_of(self.remaining[0]) if remaining else self.overview_url


def progress_of(user: User, pause: Pause | None = None) -> Progress:
    lessons = load_course().lessons
    if pause:
        wanted = {EVERYONE, pause.domain.name.casefold()}
        # A pause that no chart caused gets the general refresher.
        chart = pause.chart if pause.chart in get_args(Chart) else "any_error"
        lessons = [lesson for lesson in lessons if chart in lesson.heading.refresher]
    else:
        wanted = domains_of(user)
    finished = FinishedLesson.objects.filter(user=user, pause=pause).values_list("lesson", flat=True)
    return Progress(user, pause, [one for one in lessons if one.heading.domain.casefold() in wanted], set(finished))


def has_finished_lessons(user: User) -> bool:
    return not progress_of(user).remaining
