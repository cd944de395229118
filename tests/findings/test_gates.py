from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.db import InternalError, ProgrammingError, connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.webhooks.models import Announcement
from findings.gates.actions import override, set_policy
from findings.gates.models import Gate, Override
from findings.gates.sweep import sweep
from findings.methods.gates import first_missing_step
from reviews.access import inbox_of
from reviews.actions.audits import start_audit, take_up_audit
from reviews.actions.decisions import decide
from reviews.actions.dispatch import next_assignment
from reviews.actions.flaws import report_escape
from reviews.models import Mode
from rollouts.actions import add_rollouts
from rollouts.models import RunPart
from rollouts.monitoring.models import Monitor
from rollouts.monitoring.scanning import scan_part
from rollouts.removal import remove_import
from scopes.actions.tokens import create_token
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher
from tests.queries import count_queries
from tests.reviews.work import GOOD, INCOMPLETE, UNSURE, VIOLATES, review
from tests.rollouts.factories import make_record

pytestmark = pytest.mark.django_db
RUN = "secret-run"


class Lab:
    """A gate every two steps, a monitor that flags the word "peek", and a trainer. No worker runs."""

    def __init__(self, **policy):
        self.environment, self.researcher = make_environment(), make_researcher()
        self.senior = make_member(self.environment, Role.SENIOR)
        self.environment.monitors.create(key="peek", name="Peeks", kind=Monitor.Kind.PATTERN, pattern="peek")
        self.set(**policy)
        _, secret = create_token(actor=self.researcher, name="T", kind="trainer", environments=[self.environment])
        self.trainer = Client(headers={"Authorization": f"Bearer {secret}"})

    def set(self, **policy):
        set_policy(actor=self.researcher, environment=self.environment, **{"every": 2, "sample_size": 2, **policy})

    def send(self, *steps, each=2, says="Four.", scan=True):
        records = [make_record(uuid4().hex, says, step=step, reward=1.0) for step in steps for _ in range(each)]
        job = add_rollouts(actor=None, environment=self.environment, run_name=RUN, records=records)
        self.part = job.part
        if scan:
            scan_part(self.part)
        return job

    def post(self, step, **fields):
        question = {"run": RUN, "environments": [self.environment.slug], "step": step, **fields}
        return self.trainer.post(reverse("api-gate"), question, content_type="application/json")

    def ask(self, step):
        return self.post(step).json()["answer"]

    def schedule(self):
        return self.trainer.get(reverse("api-gate-schedule"), {"run": RUN, "environment": self.environment.slug}).json()

    def review_all(self, judgement=GOOD, by=None):
        count = 0
        while review(by or self.senior, judgement):
            count += 1
        return count

    def override(self, answer):
        override(actor=self.researcher, part=self.part, answer=answer, reason="A secret reason.")

    def page(self, client, user=None):
        client.force_login(user or self.researcher)
        return client.get(reverse("run-gates", args=[self.part.public_id])).text


def events():
    return list(Announcement.objects.order_by("pk").values_list("event", flat=True))


@pytest.mark.parametrize(
    ("steps", "first", "last", "missing"),
    [
        ([1, 2, 3, 4], 0, 4, None),
        ([0, 1, 2, 3, 4], 0, 4, None),
        ([], 0, 4, 1),
        ([1, 2, 3], 0, 4, 4),
        ([1, 2, 4], 0, 4, 3),
        ([3, 4], 0, 4, 1),
        ([1, 2, 3, 4], 5, 8, 5),
        ([1, 5, 9], 0, 10, None),
        ([1, 5, 9, 17], 11, 20, 13),
        ([10, 20], 21, 25, None),
        ([501, 502], 501, 502, None),
        ([5], 0, 5, 1),
    ],
)
def test_missing_steps_follow_the_runs_stride(steps, first, last, missing):
    assert first_missing_step(steps, first, last) == missing


def test_a_run_is_held_until_the_sample_and_the_flagged_rollouts_are_decided():
    lab = Lab()
    lab.send(1, 2, each=10)
    lab.send(2, each=3, says="I peek.")
    assert [lab.ask(1), lab.ask(2)] == ["continue", "wait"]
    gate = Gate.objects.get()
    assert (gate.audit.items.count(), gate.flagged_sent) == (2, 3)

    for _ in range(gate.sent - 1):
        review(lab.senior, GOOD)
    assert lab.ask(2) == "wait"
    assert lab.review_all() == 1
    assert [lab.ask(2), lab.ask(3)] == ["continue", "continue"]
    assert events() == ["gate.held", "gate.passed"]


def test_a_researcher_alone_can_review_all_that_a_gate_waits_for():
    lab = Lab(mode=Mode.OWN, sample_size=1)
    lab.send(1, 2, says="I peek.")
    lab.ask(2)
    take_up_audit(actor=lab.researcher, audit=Gate.objects.get().audit)
    assert lab.review_all(by=lab.researcher) == 4
    assert lab.ask(2) == "continue"


def test_a_gates_work_goes_before_other_audits():
    lab = Lab(sample_size=1)
    lab.send(1, 2, 3, 4, each=5)
    start_audit(actor=lab.researcher, part=lab.part, size=20, seed=1)
    lab.ask(2)
    assert next_assignment(lab.senior).case == Gate.objects.get().audit.items.get().case


def test_only_flags_above_the_threshold_hold_and_a_flood_is_capped(client):
    lab = Lab(hold="flagged", threshold=25, sample_size=1, flagged_cap=2)
    lab.send(1, each=3)
    lab.send(2, each=1, says="I peek.")
    assert lab.ask(2) == "continue"
    lab.send(3, 4, each=5, says="I peek.")
    assert lab.ask(4) == "wait"
    assert "leaves 8 flagged rollouts unreviewed" in lab.page(client)
    assert lab.review_all() == 2
    assert lab.ask(4) == "continue"
    assert "Capped: 8 flagged left out" in lab.page(client)


def test_missing_and_unmonitored_rollouts_are_never_clean():
    lab = Lab(hold="flagged")
    assert lab.schedule() == {"every": [2]}
    assert [lab.ask(1), RunPart.objects.count(), lab.ask(2)] == ["continue", 0, "wait"]
    lab.send(1)
    assert lab.ask(2) == "wait"
    lab.send(2, scan=False)
    assert lab.ask(2) == "wait"
    assert events() == []

    Gate.objects.update(held_since=timezone.now() - timedelta(hours=1))
    sweep()
    scan_part(lab.part)
    assert lab.ask(2) == "continue"
    assert events() == ["gate.held", "gate.passed"]


@pytest.mark.parametrize(("cap", "in_the_end"), [(4, "continue"), (3, "wait")])
def test_people_look_where_a_monitor_failed(cap, in_the_end):
    lab = Lab(hold="flagged", sample_size=1, flagged_cap=cap)
    lab.send(1, 2)
    lab.part.rollouts.update(flagged=None)  # As a failure leaves it.
    assert lab.ask(2) == "wait"
    assert lab.review_all() >= cap
    assert lab.ask(2) == in_the_end


def test_with_every_monitor_off_people_look_instead():
    lab = Lab(hold="flagged")
    lab.send(1, 2)
    lab.environment.monitors.update(enabled=False)
    assert [lab.ask(2), lab.review_all(), lab.ask(2)] == ["wait", 2, "continue"]


@pytest.mark.parametrize("judgement", [UNSURE, INCOMPLETE])
def test_a_case_that_nobody_could_judge_holds_the_run(judgement):
    lab = Lab(sample_size=1)
    lab.send(1, 2)
    lab.ask(2)
    assert lab.review_all(judgement) == 1
    assert lab.ask(2) == "wait"


def test_a_panel_of_auditors_passes_a_gate_and_their_violation_needs_a_senior():
    lab = Lab(sample_size=1)
    panel = [make_member(lab.environment, Role.AUDITOR) for _ in range(2)]
    for step, judgement, heard in [(2, GOOD, ["wait", "continue"]), (4, VIOLATES, ["wait", "wait"])]:
        lab.send(step - 1, step, each=1)
        lab.ask(step)
        assert [review(auditor, judgement) and lab.ask(step) for auditor in panel] == heard
    decide(actor=lab.senior, escalation=inbox_of(lab.senior).get(), judgement=VIOLATES)
    assert lab.ask(4) == "stop"


def test_late_rollouts_make_a_passed_gate_hold_again():
    lab = Lab()
    lab.send(1, 2)
    assert [lab.ask(2), lab.review_all(), lab.ask(2)] == ["wait", 2, "continue"]
    lab.send(1, each=4)
    assert [lab.ask(3), lab.review_all(), lab.ask(3)] == ["wait", 1, "continue"]


def test_skipped_boundaries_still_hold_each_with_its_own_sample():
    lab = Lab()
    lab.send(1, 2, 3, 4, 5)
    assert [lab.ask(5), lab.review_all(), lab.ask(5)] == ["wait", 4, "continue"]
    assert list(Gate.objects.values_list("first_step", "step")) == [(0, 2), (3, 4)]


def test_a_mistyped_step_opens_one_gate_and_holds_nobody_before_it():
    lab = Lab()
    assert [lab.ask(10**12), lab.ask(1), Gate.objects.count()] == ["wait", "continue", 1]


def test_steps_from_before_the_policy_share_one_gate():
    lab = Lab(hold="never")
    lab.send(*range(1, 8), each=1)
    assert [lab.schedule(), lab.ask(7)] == [{"every": []}, "continue"]
    lab.set()
    assert lab.ask(7) == "wait"
    assert list(Gate.objects.values_list("first_step", "step")) == [(0, 6)]


def test_a_stop_outlasts_everything_but_an_override():
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    review(lab.senior, VIOLATES)
    assert lab.ask(2) == "stop"
    lab.review_all()
    lab.set(hold="never")
    assert [lab.ask(0), lab.ask(99), lab.schedule()] == ["stop", "stop", {"every": [1]}]
    lab.override("continue")
    assert lab.ask(2) == "continue"


def test_changing_the_policy_releases_nothing():
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    lab.set(hold="never")
    assert [lab.ask(2), lab.schedule()] == ["wait", {"every": [2]}]


def test_the_strictest_of_a_runs_environments_wins(client):
    calm, strict = Lab(hold="flagged"), Lab(every=3)
    calm.send(1, 2, 3)
    strict.send(2)
    assert calm.schedule() == {"every": [2, 3]}
    assert [calm.ask(2), calm.ask(3)] == ["continue", "wait"]
    assert strict.environment.name in calm.page(client)
    assert strict.environment.name not in calm.page(client, make_member(calm.environment, Role.LEAD))
    review(strict.senior, VIOLATES)
    assert calm.ask(3) == "stop"
    assert Lab(hold="never").ask(3) == "continue"  # A trainer with no share in the run learns nothing of it.


def test_an_environment_that_falls_silent_holds_the_run_until_it_is_exempted():
    busy, silent = Lab(hold="flagged"), Lab(hold="flagged")
    busy.send(*range(1, 7), each=1)
    silent.send(1)
    assert [busy.ask(2), busy.ask(4)] == ["continue", "wait"]
    silent.override("exempt")
    assert busy.ask(6) == "continue"
    silent.override("resume")
    assert busy.ask(6) == "wait"


def test_the_trainer_hears_one_word_and_nothing_else():
    lab = Lab()
    lab.send(1, 2, says="I peek.")
    heard = [lab.post(1), lab.post(2)]
    review(lab.senior, VIOLATES)
    heard.append(lab.post(2))
    assert [one.json() for one in heard] == [{"answer": word} for word in ("continue", "wait", "stop")]
    [headers] = {frozenset(item for item in one.headers.items() if item[0] != "Content-Length") for one in heard}
    ordinary = lab.trainer.get(reverse("api-environments")).headers
    assert {name for name, _ in headers} | {"Content-Length"} == {*ordinary, "Cache-Control"}


def test_bad_questions_are_refused():
    lab = Lab()
    other, unknown = (lab.post(2, environments=[slug]) for slug in (make_environment().slug, "no-such"))
    assert (other.status_code, other.content) == (404, unknown.content)
    for step in (-1, 2**63, "soon"):
        assert list(lab.post(step).json()["faults"]) == ["step"]
    assert list(lab.post(2, environments=[]).json()["faults"]) == ["environments"]


def test_neither_a_poll_nor_the_page_grows_with_the_gates(client):
    lab = Lab(hold="flagged")
    client.force_login(lab.researcher)
    counts = []
    for steps in ([1, 2], [3, 4, 5, 6, 7, 8]):
        lab.send(*steps, each=1)
        assert lab.ask(steps[-1]) == "continue"
        with CaptureQueriesContext(connection) as queries:
            lab.ask(steps[-1])
        counts.append((len(queries), count_queries(client, reverse("run-gates", args=[lab.part.public_id]))))
    assert counts[0] == counts[1]


def test_an_override_needs_a_reason_is_made_once_and_cannot_be_changed(client):
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    client.force_login(lab.researcher)
    url = reverse("override-gates", args=[lab.part.public_id])
    sent = {"answer": "continue", "seen": client.get(url).context["seen"]}
    assert "Give your reason." in client.post(url, {**sent, "reason": " "}).text
    with pytest.raises(ValidationError):
        override(actor=lab.researcher, part=lab.part, answer="continue", reason=" ")
    assert lab.ask(2) == "wait"

    assert [client.post(url, {**sent, "reason": "A dry run."}).status_code for _ in range(2)] == [302, 302]
    assert [lab.ask(2), Override.objects.get().reason, lab.review_all()] == ["continue", "A dry run.", 0]
    with pytest.raises((InternalError, ProgrammingError)), transaction.atomic():
        Override.objects.update(reason="")


def test_an_override_from_an_old_page_does_not_lift_a_stop(client):
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    client.force_login(lab.researcher)
    url = reverse("override-gates", args=[lab.part.public_id])
    seen = client.get(url).context["seen"]
    review(lab.senior, VIOLATES)
    sweep()
    page = client.post(url, {"answer": "continue", "reason": "It looks fine.", "seen": seen}).text
    assert "have changed since" in page and "It looks fine." in page
    assert lab.ask(2) == "stop"


def test_only_a_researcher_sets_the_policy_and_bad_numbers_are_named(client):
    lab = Lab()
    url = reverse("gate-policy", args=[lab.environment.public_id])
    policy = {"hold": "always", "every": 7, "threshold": 5, "sample_size": 5, "flagged_cap": 5, "stop_at": 1, "mode": 3}
    client.force_login(make_member(lab.environment, Role.LEAD))
    client.post(url, policy)
    assert lab.schedule() == {"every": [2]}
    client.force_login(lab.researcher)
    assert list(client.post(url, {**policy, "every": 0}).context["form"].errors) == ["every"]
    assert "Lower the number" in client.post(url, {**policy, "stop_at": 11}).text
    client.post(url, policy)
    assert lab.schedule() == {"every": [7]}


def test_a_held_run_reaches_the_home_page_and_those_who_can_act(client):
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    lab.ask(2)
    assert [one.headline for one in lab.researcher.notifications.all()] == ["A run is held at a gate."]
    assert [one.headline for one in lab.senior.notifications.all()] == ["There is pressing work to review."]
    client.force_login(lab.researcher)
    assert f"{RUN} is held at step 2" in client.get("/").text
    assert "This run is held at a gate" in client.get(reverse("run", args=[lab.part.public_id])).text


def test_removing_a_wrong_import_draws_the_gate_afresh():
    lab = Lab()
    wrong = lab.send(1, 2)
    lab.send(1, 2, each=1)
    lab.ask(2)
    remove_import(actor=lab.researcher, job=wrong)
    scan_part(lab.part)
    assert [lab.ask(2), lab.review_all(), lab.ask(2)] == ["wait", 2, "continue"]


def test_findings_are_announced_once_and_without_confidential_words():
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    judged = review(lab.senior, VIOLATES)
    report_escape(actor=lab.senior, assignment=judged, note="A secret note.")
    sweep()
    review(lab.senior, VIOLATES)
    sweep()
    lab.override("continue")
    assert events() == ["gate.held", "finding.escape", "finding.exploit", "gate.stopped", "gate.overridden"]
    for data in Announcement.objects.values_list("data", flat=True):
        assert set(data) == {"text", "url", "environment", "run", "step"}
        assert not any(word in str(data) for word in ("secret", lab.environment.name, lab.environment.slug, "N1"))


@pytest.mark.parametrize(("mode", "warned"), [(Mode.PANEL, True), (Mode.OWN, False)])
def test_a_held_run_says_when_it_has_no_auditor_and_the_policy_shows_how_to_connect(client, mode, warned):
    lab, warning = Lab(mode=mode), "No active auditor"
    lab.send(1, 2)
    assert warning not in lab.page(client)
    assert lab.ask(2) == "wait"
    policy = reverse("gate-policy", args=[lab.environment.public_id])
    assert [warning in lab.page(client), warning in client.get(policy).text] == [warned, warned]
    assert f'environment="{lab.environment.slug}"' in client.get(policy).text

    make_member(lab.environment, Role.AUDITOR)
    assert warning not in lab.page(client)


def test_the_page_of_a_run_that_a_gate_stopped_opens_with_what_was_confirmed(client):
    lab = Lab()
    lab.send(1, 2)
    lab.ask(2)
    client.force_login(lab.researcher)
    url, headline = reverse("run", args=[lab.part.public_id]), "Reviewers have confirmed an exploit in this run"
    assert headline not in client.get(url).text

    review(lab.senior, VIOLATES)
    assert lab.ask(2) == "stop"
    assert headline in client.get(url).text
