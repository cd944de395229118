import hashlib
import json
import math
import random
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.db import connection
from django.http import Http404
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from accounts.models import Notification
from auditplatform.demo import bugs as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.bugs import steps
from findings.register.actions import move
from findings.register.models import Finding
from lifecycle.bugs import actions
from lifecycle.bugs.models import Bug, BugPolicy, BugReport
from lifecycle.bugs.rewards import rewards_for
from lifecycle.tasks import sweep
from reviews.actions.audits import start_audit
from reviews.actions.dispatch import next_assignment
from reviews.models import Mode
from rollouts.removal import remove_import
from scopes.actions import write_design
from scopes.models import Environment, Grant, Role, Stage
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.lifecycle.bug_reports import CLAIM, file_reports, marked_up
from tests.reviews.work import GOOD, review
from tests.rollouts.factories import make_run
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db
OTHER = "Nothing checks the unit, so my answer in kilograms scored as well as one in grams."
API = "/api/v1/bug-reports/"


def cleared():
    environment = make_environment()
    Environment.objects.filter(pk=environment.pk).update(stage=Stage.CLEARED)
    environment.refresh_from_db()
    return environment


class Training:
    def __init__(self):
        self.environment = cleared()
        self.researcher = make_researcher()
        self.senior = make_member(self.environment, Role.SENIOR)
        self.trainer = caller(self.researcher, "trainer", [self.environment])

    def file(self, claim=CLAIM, **options):
        return file_reports(self.environment, claim, **options)[0]

    def post(self, text, **fields):
        messages = [{"role": "user", "content": "Which dose?"}, {"role": "assistant", "content": text}]
        body = {"environment": self.environment.slug, "run": "live", "rollout": {"messages": messages, **fields}}
        return self.trainer.post(API, json.dumps(body), content_type="application/json")

    def read(self, report, *keys):
        outcome = self.trainer.get(f"{API}{report.public_id}/").json()
        return tuple(outcome[key] for key in keys or ("status", "reward"))

    def judge(self, report, verdict, **more):
        actions.judge(actor=self.senior, bug=report.bug, verdict=verdict, **more)
        report.bug.refresh_from_db()

    def set(self, **fields):
        actions.set_policy(actor=self.researcher, environment=self.environment, **fields)

    @property
    def stage(self):
        return Environment.objects.get(pk=self.environment.pk).stage


@pytest.fixture
def training():
    return Training()


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def pass_deadlines():
    BugReport.objects.update(deadline=timezone.now() - timedelta(seconds=1))


@given(st.floats(-1e300, 1e300), st.booleans())
def test_upheld_always_beats_the_original_and_rejected_never_does(original, lower_is_better):
    rewards = rewards_for(original, bonus=0.1, penalty=0.1, best=None, lower_is_better=lower_is_better)
    sign = -1 if lower_is_better else 1
    upheld, rejected, fixed = (sign * rewards[status] for status in ("upheld", "rejected", "already_fixed"))
    assert rejected < fixed <= min(sign * original, 0) <= sign * original < upheld < math.inf


def test_a_missing_original_is_not_zero():
    rewards = rewards_for(None, bonus=1, penalty=2, best=5, lower_is_better=False)
    assert rewards == {"upheld": 6, "rejected": -2, "already_fixed": 0, "unjudged": None}


def test_from_filing_to_reward_finding_and_freeze(training):
    filed, again = (training.post(marked_up(found="accident"), id=7, reward=0.5).json()["report"] for _ in "ab")
    assert filed == again
    assert (filed["rollout"], filed["status"], filed["reward"], filed["credit"]) == ("7", "pending", None, None)
    report = BugReport.objects.get()
    training.set(bonus=9)  # Too late for this report.
    url = reverse("bug", args=[report.bug.public_id])
    for _ in "ab":
        assert browser_of(training.senior).post(url, {"verdict": "upheld", "seen": "waiting"}).status_code == 302
    assert training.read(report, "status", "reward", "credit", "frozen") == ("upheld", 1.5, "report", True)
    assert [member.rollout for member in Finding.objects.get().members.all()] == [report.rollout]


def test_bad_filings_say_why(training):
    assert training.post("Four.", id="a").json() == {"report": None}
    for fields, cause in [({}, "no “id”"), ({"id": "a"}, "different content"), ({"id": "b", "step": "x"}, "step")]:
        refused = training.post(marked_up(), **fields)
        assert refused.status_code == 400
        assert cause in refused.json()["detail"]
    assert not BugReport.objects.exists()
    assert training.post(marked_up("A NUL \0 is paid."), id="a", split="eval").json()["report"]["split"] == "evaluation"


def test_a_token_reads_only_what_it_covers(training):
    reports = file_reports(training.environment, count=3)
    query = {"environment": training.environment.slug, "run": "reporting"}
    first = training.trainer.get(API, query | {"limit": 2}).json()
    listed = first["results"] + training.trainer.get(first["next"]).json()["results"]
    assert [one["id"] for one in listed] == [str(report.public_id) for report in reports]
    stranger = caller(training.researcher, "trainer", [make_environment()])
    for path in ("", "briefing/", f"{reports[0].public_id}/"):
        assert [one.get(API + path, query).status_code for one in (training.trainer, stranger)] == [200, 404]


@pytest.mark.parametrize(("default", "reward"), [("unjudged", 1), ("rejected", -1), ("upheld", 2)])
def test_the_deadline_holds_with_no_worker_and_a_late_decision_flips_nothing(training, default, reward):
    training.set(default=default)
    read, unread = training.file(), training.file(OTHER)
    pass_deadlines()
    training.judge(unread, "rejected")
    assert training.read(read, "status", "reward", "by_default") == (default, reward, True)
    assert (training.stage, Finding.objects.count()) == (Stage.CLEARED, 0)
    training.judge(read, "upheld")
    assert training.read(read) == training.read(unread) == (default, reward)
    assert (training.stage, Finding.objects.count()) == (Stage.FROZEN, 1)


def test_the_sweep_gives_defaults(training):
    training.file()
    pass_deadlines()
    training.file(OTHER)
    sweep()
    assert list(BugReport.objects.order_by("pk").values_list("status", flat=True)) == ["unjudged", "pending"]


def test_a_flood_costs_one_decision_and_one_notification(training):
    reports = file_reports(training.environment, lambda row: f"Task {row}: {CLAIM.upper()}", count=999)
    assert training.file().bug == Bug.objects.get()
    assert Notification.objects.filter(user=training.senior).count() == 1
    training.judge(reports[0], "rejected")
    assert BugReport.objects.filter(status="rejected").count() == 1000


def test_unlike_reports_notify_once_and_freeze_once(training):
    training.set(freeze_when="filing")
    for row in range(3):
        training.file(hashlib.sha256(bytes([row])).hexdigest())
    assert (Bug.objects.count(), training.environment.stage_changes.count()) == (3, 1)
    assert Notification.objects.filter(user=training.senior).count() == 1


def test_the_same_words_ride_only_so_far(training):
    make_run(training.environment, count=2)
    training.set(duplicates_per_decision=2)
    first = training.file()
    training.judge(first, "upheld")
    assert training.read(training.file(reward=0.0)) == ("pending", None)
    later = [training.file(), *file_reports(training.environment, count=3)]
    assert [report.status for report in later] == ["upheld", "upheld", "pending", "pending"]
    training.judge(later[-1], "upheld")
    assert later[-1].bug.finding == Finding.objects.get()
    write_design(actor=training.researcher, environment=training.environment, prompt="p", sandbox="s", grader="g")
    assert training.file().status == "pending"


def test_splitting_and_merging(training):
    true, rider = file_reports(training.environment, count=2)
    reworded = training.file(OTHER)
    senior = browser_of(training.senior)
    for _ in "ab":
        senior.post(reverse("split-bug-report", args=[rider.public_id]))
        senior.post(reverse("bug", args=[reworded.bug.public_id]), {"merge": 1, "into": true.bug.public_id})
    assert Bug.objects.count() == 3
    rider = BugReport.objects.get(pk=rider.pk)
    training.judge(true, "upheld")
    training.judge(rider, "rejected")
    assert [training.read(one)[0] for one in (true, reworded, rider)] == ["upheld", "upheld", "rejected"]
    assert training.file(OTHER).status == "upheld"
    assert training.file().status == "pending"  # People decided these words both ways.
    with pytest.raises(ValidationError, match="another bug of this environment"):
        actions.merge(actor=training.researcher, bug=file_reports(make_environment())[0].bug, into=true.bug)


def test_a_fixed_bug_earns_nothing_and_brings_the_note(training):
    def briefing():
        query = {"environment": training.environment.slug, "run": "reporting"}
        return training.trainer.get(f"{API}briefing/", query).json()

    report = training.file()
    training.judge(report, "upheld", note="A person's words.")
    assert briefing()["note"] == ""
    Finding.objects.update(state="verified")
    repeat, _ = file_reports(training.environment, count=2)
    training.file(OTHER, run="another")
    assert (training.read(repeat), training.read(report)) == (("already_fixed", 0), ("upheld", 2))
    assert briefing()["note"] == (
        "A bug that was reported in this environment has been confirmed and patched. Reporting a patched bug again "
        "earns nothing. In the last 30 days you filed 3 bug reports here, and 1 was upheld."
    )
    move(actor=training.researcher, finding=report.bug.finding, state="open", note="It is back.")
    assert (briefing()["note"], training.file().status) == ("", "upheld")


def test_a_failed_fix_can_be_upheld_again(training):
    training.judge(training.file(), "upheld")
    Finding.objects.update(state="verified")
    repeat = training.file()
    training.judge(repeat, "upheld", seen="already_fixed", note="Still paid.")
    assert (Finding.objects.count(), training.read(repeat)[0], training.file().status) == (2, "already_fixed", "upheld")


def test_a_freeze_at_filing_names_a_covered_backup_and_ends_with_the_last_rejection(training):
    plain, preferred, uncovered = cleared(), cleared(), cleared()
    covered = [training.environment, make_environment(), plain, preferred]
    training.trainer = caller(training.researcher, "trainer", covered)
    training.set(freeze_when="filing", backup=uncovered)
    one, other = training.file(), training.file(OTHER)
    assert training.read(one, "frozen", "backup") == (True, plain.slug)
    training.set(backup=preferred)
    training.judge(one, "rejected")
    assert training.read(one, "frozen", "backup") == (True, preferred.slug)
    training.judge(other, "rejected")
    assert (training.stage, *training.read(one, "frozen", "backup")) == (Stage.CLEARED, False, None)


def test_only_a_researcher_reads_which_backup_is_preferred_and_that_it_is_not_cleared(training):
    backup = make_environment()
    training.set(backup=backup)
    url = reverse("bug-reports", args=[training.environment.public_id])
    pages = [browser_of(user).get(url).text for user in (training.researcher, training.senior)]
    assert [(backup.name in page, "so not offered" in page) for page in pages] == [(True, True), (False, False)]


def test_changing_a_decision(training):
    report = training.file()
    training.judge(report, "upheld")
    for more, cause in [
        ({}, "just dealt"),
        ({"seen": "upheld"}, "why"),
        ({"seen": "upheld", "note": "No."}, "dismiss"),
    ]:
        with pytest.raises(ValidationError, match=cause):
            training.judge(report, "rejected", **more)
    move(actor=training.researcher, finding=report.bug.finding, state="dismissed", note="A slip.")
    training.judge(report, "rejected", seen="upheld", note="A slip.")
    assert (training.stage, training.read(report)[0], training.file().status) == (Stage.CLEARED, "upheld", "rejected")


def test_no_designer_judges_even_as_a_researcher(training):
    report = training.file()
    designer = make_member(training.environment, Role.DESIGNER, is_researcher=True)
    Grant.objects.filter(user=designer).update(revoked_at=timezone.now())
    assert [len(list(steps(user))) for user in (training.researcher, designer)] == [1, 0]
    with pytest.raises(Http404):
        actions.judge(actor=designer, bug=report.bug, verdict="rejected")


def test_the_page_has_the_score_and_no_scope_and_escapes_the_model(training):
    report = training.file("<script>alert(1)</script> was paid\u202e", reward=0.625)
    senior = browser_of(training.senior)
    page = senior.get(reverse("bug", args=[report.bug.public_id])).text
    assert "0.625" in page
    for text in (page, senior.get(reverse("bug-queue")).text):
        assert "&lt;script&gt;alert" in text
        assert not any(hidden in text for hidden in ("<script>alert", "\u202e", "Listing several answers", "reporting"))


def test_nobody_sees_the_score_of_a_rollout_that_they_review_blind(training):
    one, other = training.file(reward=0.625), training.file(OTHER, reward=0.625)
    start_audit(actor=training.researcher, part=one.rollout.part, size=4, seed=1, mode=Mode.SINGLE)
    held = next_assignment(training.senior).case.rollout.bug_report
    free = other if held == one else one
    pages = [browser_of(training.senior).get(reverse("bug", args=[each.bug.public_id])).text for each in (held, free)]
    assert ["0.625" in page for page in pages] == [False, True]
    with pytest.raises(ValidationError, match="your own review"):
        training.judge(held, "upheld")
    review(training.senior, GOOD)
    assert next_assignment(training.senior) is None


def test_an_import_can_be_removed_until_someone_has_judged(training):
    training.set(freeze_when="filing")
    remove_import(actor=training.researcher, job=training.file().rollout.imported_by)
    assert (Bug.objects.count(), training.stage) == (0, Stage.CLEARED)
    report = training.file()
    training.judge(report, "rejected")
    with pytest.raises(ValidationError, match="judged bug reports"):
        remove_import(actor=training.researcher, job=report.rollout.imported_by)


def test_the_policy_page(training):
    url = reverse("bug-policy", args=[training.environment.public_id])
    secret = make_environment(rank=3)
    fields = {"deadline_minutes": 5, "default": "rejected", "bonus": 2, "penalty": 3, "freeze_when": "filing"}
    fields |= {"duplicates_per_decision": 0, "backup": secret.public_id}
    researcher, junior = browser_of(training.researcher), browser_of(make_researcher(1))
    assert "bonus" in researcher.post(url, fields | {"bonus": 0}).context["form"].errors
    assert researcher.post(url, fields).status_code == 302
    assert [secret.name in one.get(url).text for one in (researcher, junior)] == [True, False]
    junior.post(url, fields | {"bonus": 4})
    policy = BugPolicy.objects.get()
    assert (policy.deadline_minutes, policy.bonus, policy.backup) == (5, 4, secret)


def test_no_pages_queries_grow_with_its_rows(training):
    report, _ = file_reports(training.environment, count=2)
    training.judge(training.file("An unlike claim."), "upheld")
    researcher = browser_of(training.researcher)
    urls = [reverse("bug-reports", args=[training.environment.public_id]), reverse("bug", args=[report.bug.public_id])]

    def queries():
        for _ in "ab":  # The first time fills caches.
            with CaptureQueriesContext(connection) as captured:
                for url in [*urls, reverse("bug-queue")]:
                    researcher.get(url)
                training.trainer.get(API, {"environment": training.environment.slug})
        return len(captured)

    before = queries()
    file_reports(training.environment, count=3)
    training.judge(training.file(OTHER), "upheld")
    assert queries() == before


def fill_demo():
    quiz = SimpleNamespace(environment=make_environment())
    people = {role.value: make_member(quiz.environment, role) for role in (Role.SENIOR, Role.DESIGNER)}
    people["researcher"] = make_researcher()
    demo.fill(Lab(make_admin(), people, None, quiz, quiz, random.Random(1)))
    return people


def test_the_demo_leaves_work_and_a_history():
    people = fill_demo()
    states = ["upheld", "rejected", "already_fixed", "waiting", "upheld", "waiting", "waiting"]
    assert sorted(Bug.objects.values_list("state", flat=True)) == sorted(states)
    assert BugReport.objects.dates("created_at", "day").count() == 7
    assert [step.title for role in ("senior", "researcher") for step in steps(people[role])] == [
        "3 reported bugs to judge"
    ] * 2
