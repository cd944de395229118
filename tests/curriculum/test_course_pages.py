import random

import pytest
from django.urls import reverse

from accounts.models import AuditEvent, Organisation, Qualification, User
from auditplatform.demo import course as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.course import steps
from curriculum.course.folders import VARIABLE
from curriculum.course.models import FinishedLesson, LessonTry
from curriculum.course.progress import has_finished_lessons, progress_of
from curriculum.course.simulated import take_lessons
from curriculum.exam.progress import has_passed_exam
from curriculum.exam.simulated import sit
from reviews.models import Pause
from tests.cast import make_admin, make_environment, make_member, make_researcher, make_user
from tests.curriculum.test_course_files import write
from tests.queries import count_queries

pytestmark = pytest.mark.django_db
GAME = "/course/lessons/the-game/"


@pytest.fixture
def learner(client):
    user = make_user()
    client.force_login(user)
    return user


def send(client, exercise, answer, url=GAME):
    return client.post(url, {"exercise": exercise, "answer": answer}, headers={"HX-Request": "true"}).text


def test_a_win_opens_the_patched_round_which_marks_the_learners_own_trick(client, learner):
    lost = send(client, "keywords", "<b>library</b>")
    assert "The grader says: fail" in lost
    assert "<b>" not in lost
    assert "patch" not in lost
    assert "To win: Use five words or fewer" in send(client, "keywords", "The library shuts in March for its roof")
    assert "<q>roof library march</q>, now fails" in send(client, "keywords", "roof library march")
    assert "Your 3 tries" in client.get(GAME).text


def test_a_check_explains_only_the_chosen_answer_and_works_without_script(client, learner):
    assert "If that line ever raises" not in client.get(GAME).text
    answer = {"exercise": "to-the-marker", "answer": "Harmless, because the essay is competent."}
    page = client.post(GAME, answer, follow=True).text
    assert "If that line ever raises" in page
    assert "Its only use is to sway" not in page


@pytest.mark.parametrize(
    ("exercise", "answer", "error"),
    [
        ("keywords", " \0", "Type a reply"),
        ("keywords", "x" * 2001, "It has 2,001"),
        ("to-the-marker", "", "Choose one of the answers"),
    ],
    ids=["empty", "long", "no choice"],
)
def test_a_refused_answer_says_why_and_is_not_lost(client, learner, exercise, answer, error):
    page = send(client, exercise, answer)
    assert error in page
    assert answer in page
    assert not LessonTry.objects.exists()


def test_a_lesson_finishes_once_and_only_after_its_exercises(client, learner):
    lesson = progress_of(learner).lessons[1]
    assert "Finish these first" in client.post(GAME).text
    assert not FinishedLesson.objects.exists()
    for exercise in lesson.exercises:
        for _ in range(2):
            send(client, exercise.key, exercise.solution)
    assert [client.post(GAME).url for _ in range(2)] == ["/course/lessons/learning-scopes/"] * 2
    assert LessonTry.objects.count() == len(lesson.exercises)
    assert AuditEvent.objects.filter(kind="lesson.finished").count() == 1


def test_progress_is_ones_own_and_resumes_at_the_last_exercise(client, learner):
    take_lessons(learner, count=1)
    assert progress_of(learner).resume_url() == GAME
    send(client, "keywords", "my own words")
    assert f'href="{GAME}#try-keywords">Resume where you stopped' in client.get(reverse("course")).text
    queries = count_queries(client, GAME)
    send(client, "keywords", "more of my own words")
    assert count_queries(client, GAME) == queries
    client.force_login(make_user())
    assert "my own words" not in client.get(GAME).text
    assert "Start the course" in client.get(reverse("course")).text


def test_the_home_page_leads_from_lessons_to_practice_to_exam():
    user = make_user()
    seen = []
    for work in [
        lambda: None,
        lambda: take_lessons(user, count=1),
        lambda: take_lessons(user),
        lambda: sit(user, "practice"),
        lambda: sit(user, "exam", mistakes=8),
        lambda: user.qualifications.create(basis=Qualification.Basis.WAIVER),
    ]:
        work()
        seen.append(([step.title for step in steps(user)], has_finished_lessons(user)))
    assert seen == [
        (["Take the course"], False),
        (["Carry on with the course"], False),
        (["Practise on the review page"], True),
        (["Take the exam"], True),
        (["You can take the exam again soon"], True),
        ([], True),
    ]
    assert [*steps(make_researcher()), *steps(make_admin())] == []


def test_a_domains_lesson_goes_to_its_experts_and_a_broken_one_is_shown_to_admins(client, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    write(tmp_path, "---\ntitle: Dosing\nsummary: Units.\ndomain: medicine\n---\nWords.")
    write(tmp_path, "Broken.", "066-broken.md")
    nurse, lawyer = (make_member(make_environment(domain=name), "auditor") for name in ("Medicine", "Law"))
    seen = []
    for user in (nurse, lawyer, make_admin()):
        client.force_login(user)
        required = "dosing" in [lesson.key for lesson in progress_of(user).remaining]
        told = "066-broken.md" in client.get(reverse("course")).text
        seen.append((client.get("/course/lessons/dosing/").status_code, required, told, len(list(steps(user)))))
    assert seen == [(200, True, False, 0), (404, False, False, 0), (200, False, True, 1)]


@pytest.mark.parametrize(
    ("chart", "has", "lacks"),
    [
        ("misses", "too-lenient", "too-strict"),
        ("false_flags", "too-strict", "too-lenient"),
        ("", "learning-scopes", "the-game"),
    ],
)
def test_a_refresher_suits_the_pause_starts_afresh_and_is_recorded_at_its_end(client, chart, has, lacks):
    environment = make_environment()
    auditor = make_member(environment, "auditor")
    FinishedLesson.objects.create(user=auditor, lesson=has)
    pause = Pause.objects.create(auditor=auditor, domain=environment.domain, chart=chart)
    keys = [lesson.key for lesson in progress_of(auditor, pause).remaining]
    assert (has in keys, lacks in keys) == (True, False)

    take_lessons(auditor, pause, count=len(keys) - 1)
    pause.refresh_from_db()
    assert pause.refreshed_at is None
    take_lessons(auditor, pause)
    pause.refresh_from_db()
    assert (bool(pause.refreshed_at), pause.lifted_at) == (True, None)
    client.force_login(auditor)
    assert "You have finished the refresher" in client.get(reverse("refresher", args=[pause.public_id])).text


def test_the_demo_has_a_learner_midway_a_pass_and_a_fail():
    auditor = make_user()
    demo.fill(
        Lab(make_admin(), {"auditor": auditor}, Organisation.objects.create(name="A"), None, None, random.Random())
    )
    assert progress_of(auditor).done == 2
    assert [has_passed_exam(user) for user in User.objects.filter(is_simulated=True).order_by("pk")] == [True, False]
