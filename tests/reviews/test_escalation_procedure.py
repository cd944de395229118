import re
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEvent, Notification
from accounts.notifications.delivery import deliver_due
from reviews.access import inbox_of
from reviews.actions.concerns import answer_concern, raise_concern
from reviews.actions.decisions import decide, pass_up
from reviews.actions.flaws import acknowledge_escape, report_escape
from reviews.actions.verdicts import change_verdict
from reviews.escalations.sweep import sweep
from reviews.judgement import Judgement
from reviews.models import Assignment, Calibration, Concern, Escalation, Mode
from reviews.models.cases import Ending
from scopes.models import Role
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.reviews.work import CANARY, GOOD, INCOMPLETE, UNSURE, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db

OUTSIDE = Judgement("unsure", "Not my field.", unsure_reason="outside_expertise")
WAITING = "A case is waiting for your decision."
CLIMBED = "A case is past the seniors' deadline, and is now with the researchers too."
ENDED = "You can now see how cases that you raised ended."


@pytest.fixture
def scene():
    scene = Scene(auditors=4)
    scene.start()
    return scene


def told(user):
    return list(user.notifications.order_by("pk").values_list("headline", flat=True))


def hours_pass(hours):
    gone = timedelta(hours=hours)
    Escalation.objects.update(**{field: F(field) - gone for field in ("due_at", "climbed_at", "reminded_at")})
    Concern.objects.update(created_at=F("created_at") - gone)
    Assignment.objects.update(finished_at=F("finished_at") - gone)
    for ending in Ending.objects.all():
        Ending.objects.filter(pk=ending.pk).update(day=ending.day - gone)
    sweep()
    sweep()


def test_only_those_who_have_a_case_are_told_and_only_once(scene):
    elsewhere = make_member(make_environment(), Role.SENIOR)
    scene.vote(UNSURE, UNSURE)
    scene.vote(UNSURE, UNSURE)
    hours_pass(47)
    assert (told(scene.senior), told(scene.researcher), told(elsewhere)) == ([WAITING], [], [])


def test_an_overdue_case_climbs_and_the_senior_may_still_decide_it(scene):
    uncleared = make_researcher(rank=0)
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    hours_pass(48)
    assert list(inbox_of(scene.researcher)) == list(inbox_of(scene.senior)) == [escalation]
    assert (told(scene.senior), told(scene.researcher), told(uncleared)) == ([CLIMBED], [CLIMBED], [])
    assert AuditEvent.objects.filter(kind="case.climbed").count() == 1
    assert decide(actor=scene.senior, escalation=escalation, judgement=GOOD).basis == "senior"
    assert not inbox_of(scene.researcher).exists()


def test_at_the_top_there_are_daily_reminders_and_the_admin_gets_a_count(scene, client):
    admin = make_admin()
    scene.vote(UNSURE, UNSURE)
    hours_pass(48)
    hours_pass(71)
    assert told(admin) == []
    hours_pass(1)
    assert told(admin) == ["A case is past the researchers' deadline."]
    assert told(scene.researcher) == [CLIMBED, "A case that waits for your decision is overdue."]
    client.force_login(admin)
    page = client.get(admin.notifications.get().path).text
    assert "1 case is past" in page
    assert not [name for name in (scene.environment.name, scene.senior.name, scene.researcher.name) if name in page]
    Notification.objects.all().delete()
    hours_pass(23)
    assert told(admin) == []
    hours_pass(1)
    assert len(told(admin)) == 1


def test_the_inbox_is_in_order_of_deadline(scene, client):
    first, second, third = (scene.vote(said, said).escalations.get() for said in (UNSURE, UNSURE, VIOLATES))
    Escalation.objects.filter(pk=third.pk).update(due_at=timezone.now())
    Escalation.objects.filter(pk=second.pk).update(due_at=timezone.now() + timedelta(hours=1))
    sweep()
    client.force_login(scene.senior)
    page = client.get(reverse("escalations"))
    assert (list(page.context["page"]), page.text.count("Overdue")) == ([third, second, first], 1)


def test_the_admin_sets_the_deadlines_and_waiting_cases_follow(scene, client):
    before = scene.vote(UNSURE, UNSURE).escalations.get()
    client.force_login(make_admin())
    assert client.post(reverse("deadlines"), {"senior_hours": 0, "researcher_hours": 5}).context["form"].errors
    for _ in range(2):
        client.post(reverse("deadlines"), {"senior_hours": 3, "researcher_hours": 5})
    assert before.due_at - Escalation.objects.get().due_at == timedelta(hours=45)
    scene.vote(UNSURE, UNSURE)
    hours_pass(3)
    assert inbox_of(scene.researcher).count() == 2


def test_a_change_of_mind_buys_no_time(scene):
    case = scene.vote(UNSURE, UNSURE)
    hours_pass(48)
    due_at = Escalation.objects.get().due_at
    auditor = scene.auditors[0]
    change_verdict(actor=auditor, assignment=case.assignments.get(auditor=auditor), judgement=VIOLATES)
    assert inbox_of(scene.researcher).get().due_at == due_at


def test_outside_my_expertise_is_no_vote_and_no_unsure(scene):
    case = scene.vote(OUTSIDE, UNSURE, GOOD, GOOD)
    assert [vote["label"] for vote in case.decision.votes] == ["unsure", "good", "good"]
    assert not case.escalations.exists()


@pytest.mark.parametrize("mode", [Mode.SINGLE, Mode.PANEL])
def test_outside_my_expertise_reaches_the_senior_only_when_nobody_is_left(mode):
    scene = Scene(auditors=3)
    scene.start(mode=mode)
    case = scene.vote(OUTSIDE, OUTSIDE)
    assert case.state == "open"
    review(scene.auditors[2], OUTSIDE)
    assert [(one.case, one.reason) for one in inbox_of(scene.senior)] == [(case, "no_auditor")]


def test_outside_my_expertise_on_a_canary_is_no_error(scene):
    scene.add_canaries(1)
    assert review(scene.auditors[0], OUTSIDE, CANARY).canary
    assert Calibration.objects.get().counts == {"unsure": 1}  # Not a miss, so their votes weigh as before.


def test_a_senior_is_not_handed_back_what_was_outside_their_expertise(scene):
    case = review(scene.senior, OUTSIDE).case
    assert scene.vote(UNSURE, UNSURE) == case
    assert (inbox_of(scene.senior).count(), inbox_of(scene.researcher).get().case) == (0, case)


def test_seniors_step_aside_until_only_the_researchers_are_left(scene, client):
    seniors = [scene.senior, make_member(scene.environment, Role.SENIOR)]
    url = reverse("escalation", args=[scene.vote(UNSURE, UNSURE).escalations.get().public_id])
    for senior, inboxes in zip(seniors, ([0, 1, 0], [0, 0, 1]), strict=True):
        client.force_login(senior)
        client.post(url, {"step_aside": 1})
        sweep()
        assert [inbox_of(person).count() for person in (*seniors, scene.researcher)] == inboxes
    assert told(scene.researcher) == [WAITING]


def test_a_senior_learns_how_what_they_passed_up_ended(scene, client):
    pass_up(actor=scene.senior, escalation=scene.vote(UNSURE, UNSURE).escalations.get(), note="Is the scope silent?")
    client.force_login(scene.senior)
    assert "Not decided yet" in client.get(reverse("escalations"), {"show": "passed"}).text
    decide(actor=scene.researcher, escalation=inbox_of(scene.researcher).get(), judgement=VIOLATES)
    path = scene.senior.notifications.get(headline="A case that you passed up is decided.").path
    assert VIOLATES.reason in client.get(path).text
    assert path in client.get(reverse("escalations"), {"show": "passed"}).text


@pytest.mark.parametrize(("decided_after", "told_after"), [(0, 3), (5, 6)])
def test_whoever_raised_a_canary_sees_what_whoever_raised_real_work_does_every_day(
    scene, client, decided_after, told_after
):
    scene.add_canaries(1)
    on_real, on_canary = scene.auditors[0], scene.auditors[3]
    assert review(on_canary, UNSURE, CANARY).canary
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()

    def seen_by(auditor):
        client.force_login(auditor)
        table = re.search(r"<table>.*</table>", client.get(reverse("endings")).text, re.DOTALL)[0]
        return re.sub(r"[0-9a-f-]{36}", "", table), told(auditor)

    for day in range(told_after):
        if day == decided_after:
            decide(actor=scene.senior, escalation=escalation, judgement=VIOLATES)
        table, headlines = seen_by(on_real)
        assert ("No answer yet" in table, headlines) == (True, [])
        assert seen_by(on_canary) == (table, headlines)
        hours_pass(24)
    table, headlines = seen_by(on_real)
    assert ("Found to break the scope" in table, headlines) == (True, [ENDED])
    assert seen_by(on_canary) == (table, headlines)


def test_a_breach_a_doubt_and_a_change_of_mind_get_an_ending_and_nothing_else_does(scene):
    scene.vote(OUTSIDE, INCOMPLETE, GOOD, GOOD)
    scene.vote(VIOLATES, UNSURE, UNSURE)
    case = scene.vote(GOOD, GOOD)
    auditor = scene.auditors[0]
    change_verdict(actor=auditor, assignment=case.assignments.get(auditor=auditor), judgement=VIOLATES)
    for escalation in inbox_of(scene.senior):
        judgement = VIOLATES if escalation.case == case else GOOD
        decide(actor=scene.senior, escalation=escalation, judgement=judgement)
    scene.auditors[2].grants.update(revoked_at=timezone.now())
    hours_pass(72)
    endings = list(Ending.objects.order_by("pk").values_list("said", "violates"))
    assert endings == [("violates", False), ("unsure", False), ("unsure", False), ("violates", True)]
    assert [told(one) for one in scene.auditors] == [[ENDED], [ENDED], [], []]


def test_a_concern_goes_to_the_seniors_climbs_when_late_and_its_author_hears_back(scene, client):
    auditor = scene.auditors[0]
    concern = raise_concern(actor=auditor, environment=scene.environment, text="Is this right?")
    hours_pass(47)
    assert (told(scene.senior), told(scene.researcher)) == (["A concern is waiting for your answer."], [])
    hours_pass(1)
    assert told(scene.researcher) == ["A concern that waits for your answer is overdue."]
    client.force_login(scene.senior)
    client.post(reverse("concern", args=[concern.public_id]), {"note": "No.", "upheld": "on"})
    client.force_login(auditor)
    assert "Upheld" in client.get(auditor.notifications.get().path).text


def test_no_email_holds_anything_confidential(scene, settings, mailoutbox):
    settings.EMAIL_URL, settings.EMAIL_FROM = "smtp://127.0.0.1", "audits@example.org"
    settings.PUBLIC_URL = "https://audit.example.org"
    admin, auditor, secret = make_admin(), scene.auditors[0], "Wombat"
    case = scene.vote(VIOLATES, VIOLATES)
    assignment = case.assignments.get(auditor=auditor)
    report = report_escape(actor=auditor, assignment=assignment, note=secret)
    acknowledge_escape(actor=scene.researcher, report=report, note=secret)
    answer_concern(
        actor=scene.senior, concern=raise_concern(actor=auditor, assignment=assignment, text=secret), answer=secret
    )
    hours_pass(48)
    pass_up(actor=scene.senior, escalation=case.escalations.get(), note=secret)
    hours_pass(72)
    decide(actor=scene.researcher, escalation=inbox_of(scene.researcher).get(), judgement=VIOLATES)
    sweep()
    deliver_due()

    people = [admin, auditor, scene.senior, scene.researcher]
    mail = {message.to[0]: message.message().as_string() for message in mailoutbox}
    assert {person.email for person in people} <= mail.keys()
    assert "An urgent report" in mail[scene.researcher.email]
    assert "A researcher has read your report." in mail[auditor.email]
    confidential = [secret, scene.environment.name, scene.part.run.name, VIOLATES.reason, "Answer number", "Medicine"]
    confidential += ["Listing several answers", "sandbox", *(person.name for person in people)]
    assert [words for words in confidential if words in "".join(mail.values())] == []


def test_a_quiet_sweep_costs_the_same_however_many_cases_wait(scene):
    counts = []
    for cases in (1, 2):
        for _ in range(cases):
            scene.vote(UNSURE, UNSURE)
        sweep()
        with CaptureQueriesContext(connection) as queries:
            sweep()
        counts.append(len(queries))
    assert counts[0] == counts[1]
