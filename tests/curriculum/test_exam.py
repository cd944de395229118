import re
from datetime import timedelta
from random import Random

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.models import F
from django.http import Http404
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.access import current_qualifications
from accounts.models import AuditEvent, Domain, Notification, Vetting
from curriculum.course.models import FinishedLesson
from curriculum.course.progress import progress_of
from curriculum.exam.actions import allow_another_try, answer_question, start_exam
from curriculum.exam.bank import cases_for
from curriculum.exam.models import Answer, Sitting
from curriculum.exam.progress import Stage, state_of
from curriculum.exam.simulated import judgement_of, sit
from tests.cast import make_admin, make_user
from tests.curriculum.test_exam_bank import LAB_FILE, lab_folder
from tests.reviews.work import GOOD, VIOLATES, form_data

pytestmark = pytest.mark.django_db


def finish_lessons(user):
    FinishedLesson.objects.bulk_create(FinishedLesson(user=user, lesson=one.key) for one in progress_of(user).lessons)


def prepared(user):
    finish_lessons(user)
    Sitting.objects.create(user=user, kind="practice", finished_at=timezone.now())
    return user


@pytest.fixture
def learner(client):
    user = prepared(make_user())
    client.force_login(user)
    return user


def url_of(question, name="question"):
    return reverse(name, args=[question.public_id])


def a_day_passes():
    Sitting.objects.update(finished_at=F("finished_at") - timedelta(hours=24))


@pytest.mark.parametrize("steps", [("lessons", "practice"), ("practice", "lessons")])
def test_the_exam_opens_only_after_the_lessons_and_the_practice(client, steps):
    user = make_user()
    client.force_login(user)
    for step in steps:
        assert "Finish the lessons and the practice first" in client.post(reverse("exam"), follow=True).text
        finish_lessons(user) if step == "lessons" else sit(user, "practice")
    assert "Case 1 of 16" in client.post(reverse("exam"), follow=True).text


@pytest.mark.parametrize(("mistakes", "passes"), [(3, True), (4, False)])
def test_only_a_pass_qualifies(learner, mistakes, passes):
    sitting = sit(learner, "exam", mistakes)
    assert sitting.passed == passes
    assert list(current_qualifications().filter(user=learner).values_list("basis", flat=True)) == ["exam"] * passes
    event = AuditEvent.objects.get(kind="exam.passed" if passes else "exam.failed")
    assert (event.actor, event.details) == (learner, {"right": 16 - mistakes, "cases": 16})


def test_the_last_answer_sent_twice_qualifies_once(learner):
    last = sit(learner, "exam").questions.last()
    assert answer_question(actor=learner, question=last, judgement=GOOD) == last.answer
    assert learner.qualifications.count() == 1
    with pytest.raises(ValidationError, match="already passed"):
        start_exam(actor=learner)


def test_a_withdrawn_pass_opens_the_exam_afresh(learner):
    sit(learner, "exam")
    learner.qualifications.update(withdrawn_at=timezone.now())
    assert (state_of(learner).stage, state_of(learner).tries_left) == (Stage.READY, 3)


def test_nothing_sent_to_the_browser_depends_on_the_answer(client, learner):
    """The same case is served as drawn, and then with its answer and all its hidden fields changed."""
    question = start_exam(actor=learner).questions.first()
    transcript = url_of(question, "question-transcript")

    def served():
        responses = [
            client.get(url_of(question)),
            client.get(transcript),
            client.get(transcript, {"show": "search", "q": "altered"}),
            client.post(url_of(question), {"label": "violates"}),
            client.get(reverse("exam")),
        ]
        assert {response.status_code for response in responses} == {200}
        return [re.sub(r"\b[A-Za-z0-9]{64}\b", "csrf", response.text) for response in responses]

    before = served()
    hidden = dict.fromkeys(["why", "evidence", "grader", "lesson"], "altered")
    flipped = {"verdict": "good", "breaks": []} if question.drawn.flawed else {"verdict": "violates", "breaks": ["N1"]}
    question.case["attempt"] |= hidden | flipped | {"reward": 0.125}
    question.case |= {"task": "altered", "number": 9, "topic": "too_strict"}
    question.save()
    assert served() == before

    question.case["attempt"]["reply"] = "What is shown does change the page."
    question.save()
    assert served() != before


def test_right_and_wrong_answers_get_the_same_response_and_close_the_case(client, learner):
    first, second, third = start_exam(actor=learner).questions.all()[:3]
    assert client.get(url_of(second)).status_code == 404
    for question, following, right in [(first, second, True), (second, third, False)]:
        assert client.get(url_of(question, "question-transcript")).status_code == 200
        said = VIOLATES if question.drawn.flawed == right else GOOD
        response = client.post(url_of(question), form_data(said))
        assert (response.url, response.content, list(response.cookies)) == (url_of(following), b"", [])
        assert client.get(url_of(question)).url == url_of(following)
        assert client.get(url_of(question, "question-transcript")).status_code == 404


def test_an_interrupted_try_resumes_and_its_answers_stand(client, learner):
    first, second = start_exam(actor=learner).questions.all()[:2]
    client.post(url_of(first), form_data(GOOD))
    client.logout()
    client.force_login(learner)
    assert "You are at case 2 of 16" in client.get(reverse("exam")).text
    assert client.post(reverse("exam")).url == url_of(second)
    assert "your first answer stands" in client.post(url_of(first), form_data(VIOLATES), follow=True).text
    assert list(Answer.objects.values_list("label", flat=True)) == ["good"]


def test_retries_wait_then_run_out_until_an_admin_allows_another(client, learner):
    admin = make_admin()
    for _ in range(2):
        sit(learner, "exam", 16)
        with pytest.raises(ValidationError, match="not opened yet"):
            start_exam(actor=learner)
        assert "Your next try opens on" in client.get(reverse("exam")).text
        a_day_passes()
    assert not Notification.objects.filter(user=admin).exists()
    last = sit(learner, "exam", 16)
    a_day_passes()
    assert "You have used all your tries" in client.post(reverse("exam"), follow=True).text
    assert Notification.objects.get(user=admin).path == reverse("exam-tries")

    with pytest.raises(Http404):
        allow_another_try(actor=learner, sitting=last)
    client.force_login(admin)
    assert client.get(reverse("exam-tries")).text.count("Allow another try") == 1
    for _ in range(2):
        client.post(reverse("allow-exam-try", args=[last.public_id]))
    assert AuditEvent.objects.filter(kind="user.exam_try_allowed").count() == 1
    assert Notification.objects.get(user=learner).path == reverse("exam")
    sit(learner, "exam", 16)
    assert state_of(learner).stage == Stage.EXHAUSTED


def test_an_admin_cannot_allow_their_own_retry_or_one_after_a_pass(learner):
    admin = prepared(make_admin())
    with pytest.raises(ValidationError, match="allow yourself"):
        allow_another_try(actor=admin, sitting=sit(admin, "exam", 16))
    with pytest.raises(ValidationError, match="once they have failed"):
        allow_another_try(actor=admin, sitting=sit(learner, "exam"))


def test_the_list_of_tries_runs_no_more_queries_for_more_rows(client, learner):
    client.force_login(make_admin())
    counts = []
    for user in (learner, prepared(make_user())):
        sit(user, "exam", 5)
        with CaptureQueriesContext(connection) as queries:
            assert user.name in client.get(reverse("exam-tries")).text
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_domains_cases_go_to_its_experts_and_outlive_their_file(learner, tmp_path, monkeypatch):
    monkeypatch.setenv("AUDITPLATFORM_COURSE_FOLDER", str(lab_folder(tmp_path, LAB_FILE)))
    dentist = prepared(make_user())
    Vetting.objects.create(user=dentist, domain=Domain.objects.create(name="dentistry"), approved_by=make_admin())
    tries = [start_exam(actor=user, rng=Random(0)) for user in (learner, dentist)]
    assert [one.questions.filter(case__task="teeth").count() for one in tries] == [0, 1]
    (tmp_path / "exam" / "teeth.yaml").unlink()
    for question in tries[1].questions.all():
        case = question.drawn
        answer_question(actor=dentist, question=question, judgement=judgement_of(case, case.attempt.verdict))
    assert state_of(dentist).stage == Stage.PASSED


def test_an_expired_vetting_brings_no_cases_since_it_brings_no_lessons(tmp_path, monkeypatch):
    monkeypatch.setenv("AUDITPLATFORM_COURSE_FOLDER", str(lab_folder(tmp_path, LAB_FILE)))
    dentist = make_user()
    Vetting.objects.create(user=dentist, domain=Domain.objects.create(name="dentistry"), approved_by=make_admin())
    assert {case.domain for case in cases_for(dentist, "exam")} == {"", "Dentistry"}
    dentist.vettings.update(expires_at=timezone.now() - timedelta(days=1))
    assert {case.domain for case in cases_for(dentist, "exam")} == {""}


def test_the_admin_is_told_of_cases_that_nobody_gets(client, tmp_path, monkeypatch):
    monkeypatch.setenv("AUDITPLATFORM_COURSE_FOLDER", str(lab_folder(tmp_path, LAB_FILE)))
    (tmp_path / "exam" / "gums.yaml.txt").write_text(LAB_FILE)
    client.force_login(make_admin())
    page = client.get(reverse("exam-tries")).text
    assert "exam/gums.yaml.txt: Only files whose names end in .yaml" in page
    assert "Nobody gets the cases for “Dentistry”" in page
    Domain.objects.create(name="dentistry")
    assert "Nobody gets" not in client.get(reverse("exam-tries")).text
