from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.http import Request
from curriculum.course.access import access_lesson, access_progress, lessons_to_preview
from curriculum.course.actions import finish_lesson, try_exercise
from curriculum.course.lessons import Check
from curriculum.course.pages import Refused, show_lesson
from curriculum.course.path import stage_of
from curriculum.course.reading import load_course
from curriculum.domains import known_domains


def overview(request: Request, public_id: UUID | None = None) -> HttpResponse:
    progress = access_progress(request.user, public_id)
    domains = known_domains()
    context = {
        "progress": progress,
        "rows": [(lesson, progress.url_of(lesson), lesson.key in progress.finished) for lesson in progress.lessons],
        "previews": [(lesson, lesson.heading.domain.casefold() in domains) for lesson in lessons_to_preview(progress)],
        "problems": load_course().problems if request.user.is_admin else [],
        "stage": stage_of(progress),
    }
    return render(request, f"curriculum/course/{'refresher' if public_id else 'overview'}.html", context)


def lesson(request: Request, key: str, public_id: UUID | None = None) -> HttpResponse:
    progress = access_progress(request.user, public_id)
    lesson = access_lesson(progress, key)
    exercise = request.POST.get("exercise", "")
    refused, unfinished = None, []
    if exercise:
        text = request.POST.get("answer", "")
        try:
            try_exercise(actor=request.user, lesson_key=key, exercise_key=exercise, text=text, pause_id=public_id)
        except ValidationError as error:
            refused = Refused(exercise, text, error.messages[0])
        if not (refused or request.htmx):
            return redirect(f"{progress.url_of(lesson)}#try-{exercise}")
    elif request.method == "POST":
        try:
            finish_lesson(actor=request.user, lesson_key=key, pause_id=public_id)
        except ValidationError:
            solved = progress.solved_in(lesson)
            left = [one for one in lesson.exercises if one.key not in solved]
            unfinished = [(one.key, one.question if isinstance(one, Check) else one.title) for one in left]
        else:
            ahead = [one for one in progress.remaining if (one.position, one.key) > (lesson.position, lesson.key)]
            return redirect(progress.url_of(ahead[0]) if ahead else progress.overview_url)

    blocks = show_lesson(progress, lesson, refused)
    context = {"progress": progress, "lesson": lesson, "url": progress.url_of(lesson), "just_tried": exercise}
    if exercise and request.htmx:
        shown = next((block for block in blocks if exercise in block.keys), None)
        if shown is None:  # The lesson's file changed while the page was open.
            return HttpResponseClientRefresh()
        return render(request, f"curriculum/course/{shown.kind}.html", context | {"shown": shown})
    number = progress.lessons.index(lesson) + 1 if lesson in progress.lessons else None
    whole = {"blocks": blocks, "number": number, "unfinished": unfinished}
    return render(request, "curriculum/course/lesson.html", context | whole)
