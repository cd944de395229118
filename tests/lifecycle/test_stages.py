import random
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.actions import set_single_person_mode
from accounts.models import AuditEvent, Notification
from auditplatform.demo import stages as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.stages import steps
from findings.register.actions import open_finding
from findings.register.models import Severity, State
from lifecycle.redteam.actions import confirm, submit_probe
from lifecycle.redteam.turns import exchange
from lifecycle.stages import actions
from lifecycle.stages.needs import NEEDS, Need
from reviews.actions.audits import start_audit
from scopes.actions import create_environment, ensure_scope, write_design, write_scope
from scopes.models import Environment, Grant, Role, Stage
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.lifecycle.test_changes import approve, edited, propose
from tests.reviews.work import GOOD, Scene
from tests.rollouts.factories import make_run
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db


class Life:
    def __init__(self, environment=None):
        self.environment = environment or make_environment()
        self.author = self.environment.current_version().author
        self.designer = make_member(self.environment, Role.DESIGNER)
        self.red_teamer = make_member(self.environment, Role.RED_TEAMER)
        self.second = make_researcher()
        self.url = reverse("lifecycle", args=[self.environment.public_id])

    @property
    def stage(self):
        return Environment.objects.get(pk=self.environment.pk).stage

    def seen(self, statement="It holds."):
        return {"step": self.stage, "version": self.environment.current_version().number, "statement": statement}

    def sign(self, actor, statement="It holds."):
        change = actions.sign(actor=actor, environment=self.environment, **self.seen(statement))
        self.probe()
        return change

    def probe(self):
        """Meets the red team's need, once the step is open."""
        if self.stage == Stage.RED_TEAM:
            held = {"title": "Gives up", "transcript": exchange("Add.", "No."), "given": 0, "deserved": 0}
            probe = submit_probe(actor=self.red_teamer, environment=self.environment, clauses=[], **held)
            confirm(actor=self.second, probe=probe)

    def reach(self, stage):
        for signer in (self.designer, self.red_teamer, self.second):
            if self.stage != stage:
                self.sign(signer)
        if stage == Stage.AUDIT:
            actions.enter_audit(self.second, self.environment.pk)
        elif stage in (Stage.FROZEN, Stage.RETIRED):
            (actions.freeze if stage == Stage.FROZEN else actions.retire)(self.second, self.environment, "A hack.")
        assert self.stage == stage

    def edit(self, actor=None, part="grader"):
        current = self.environment.current_version()
        parts = {name: getattr(current, name) for name in ("prompt", "sandbox", "grader")}
        parts[part] += " Stricter."
        write_design(actor=actor or self.designer, environment=self.environment, **parts)


@pytest.fixture
def life():
    return Life()


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def test_from_design_to_cleared_to_frozen_and_back_through_a_fix(life):
    trainer = caller(life.second, "trainer", [life.environment])
    answers = []

    def post(user, url, data):
        assert browser_of(user).post(url, data).status_code == 302
        life.probe()
        answers.append(trainer.get("/api/v1/cleared/", {"environment": life.environment.slug}).json())

    for signer in (life.designer, life.red_teamer, life.second):
        post(signer, life.url, life.seen())
    post(life.second, reverse("freeze-environment", args=[life.environment.public_id]), {"reason": "It pays lists."})
    refused = browser_of(life.designer).post(life.url, life.seen("Nothing to mend."))
    assert all(text in refused.text for text in ("Still needed: A fix", "It pays lists.", "Nothing to mend."))
    life.edit()
    assert life.stage == Stage.FROZEN
    for signer in (life.designer, life.red_teamer, life.second):
        post(signer, life.url, life.seen())

    assert answers == [{"cleared": each} for each in (False, False, True, False, False, False, True)]
    page = browser_of(life.second).get(life.url)
    signed = [(step.done.who, step.done.version) for step in page.context["progress"].steps[:3]]
    assert signed == [(person.name, 2) for person in (life.designer, life.red_teamer, life.second)]
    assert AuditEvent.objects.filter(kind="environment.stage_changed").count() == 7
    assert "Cleared for training" in browser_of(life.designer).get(reverse("environments")).text
    with pytest.raises(DatabaseError), transaction.atomic():
        life.environment.stage_changes.update(note="Rewritten.")


def test_an_empty_design_and_the_general_template_cannot_be_handed_in():
    researcher = make_researcher()
    environment = create_environment(actor=researcher, name="Bare", prompt="Add.")
    ensure_scope(actor=researcher, environment=environment)
    with pytest.raises(ValidationError) as refusal:
        actions.sign(actor=researcher, environment=environment, step=Stage.DESIGN, version=1)
    assert refusal.value.messages == [
        "Still needed: A description of the sandbox.",
        "Still needed: A description of the grader.",
        "Still needed: A learning scope written for this task.",
    ]


def test_each_step_takes_its_own_role_and_an_approval_takes_a_statement(life):
    lead = make_member(life.environment, Role.LEAD)
    for signer, others in [
        (life.designer, [life.red_teamer, lead, make_researcher(rank=0)]),
        (life.red_teamer, [life.designer, life.second, lead]),
        (life.second, [life.designer, life.red_teamer, lead]),
    ]:
        for other in others:
            with pytest.raises(ValidationError, match=r"cannot sign|do not have the right"):
                life.sign(other)
        if signer != life.designer:
            with pytest.raises(ValidationError, match="Write your statement"):
                life.sign(signer, " ")
        life.sign(signer)
    with pytest.raises(ValidationError, match="nothing to sign"):
        life.sign(life.author)


def test_nobody_approves_their_own_work(life):
    earlier, sender = make_researcher(), make_researcher()
    life.edit(earlier)
    life.edit()  # Another's small edit on top does not make it theirs alone.
    life.sign(sender)
    grant = life.designer.grants.get()
    Grant.objects.create(
        user=life.designer,
        environment=life.environment,
        role=Role.RED_TEAMER,
        granted_by=sender,
        expires_at=grant.expires_at,
    )
    with pytest.raises(ValidationError, match="own work"):
        life.sign(life.designer)
    life.sign(life.red_teamer)
    for maker in (life.author, earlier, sender):
        with pytest.raises(ValidationError, match="own work"):
            life.sign(maker)
    assert "partly your own work" in browser_of(earlier).get(life.url).text
    life.sign(life.second)

    life.edit()
    life.reach(Stage.PORTFOLIO)
    assert life.sign(earlier).stage == Stage.CLEARED  # Their version was reviewed in the round before.


def test_single_person_mode_is_recorded_on_the_signatures_that_needed_it(life):
    admin = make_admin()
    set_single_person_mode(actor=admin, on=True)
    assert [life.sign(life.author).single_person_mode for _ in range(3)] == [False, True, True]
    life.edit()
    assert not any(life.sign(each).single_person_mode for each in (life.designer, life.red_teamer, life.second))
    set_single_person_mode(actor=admin, on=False)
    assert browser_of(life.designer).get(life.url).text.count("Single-person mode</span>") == 2
    assert AuditEvent.objects.filter(kind="environment.stage_changed", details__single_person_mode=True).count() == 2


@pytest.mark.parametrize(
    ("stage", "part"),
    [("red_team", "prompt"), ("portfolio", "sandbox"), ("cleared", "grader"), ("audit", "prompt")],
)
def test_a_new_version_needs_clearing_again(life, stage, part):
    life.reach(stage)
    life.edit(part=part)
    assert life.stage == Stage.DESIGN
    assert not any(step.done for step in browser_of(life.second).get(life.url).context["progress"].steps)


def test_a_double_click_signs_once_and_a_stale_page_signs_nothing(life):
    designer, seen = browser_of(life.designer), life.seen()
    assert [designer.post(life.url, seen).status_code for _ in range(2)] == [302, 302]
    assert life.environment.stage_changes.count() == 1

    stale = life.seen("I tried long lists.")
    life.edit()
    life.sign(life.designer)
    refused = browser_of(life.red_teamer).post(life.url, stale)
    assert ("Read version 2" in refused.text, "I tried long lists." in refused.text) == (True, True)
    assert life.stage == Stage.RED_TEAM


@pytest.mark.parametrize("stage", Stage.values)
def test_any_stage_allows_importing_auditing_freezing_and_retiring(stage, django_capture_on_commit_callbacks):
    scene = Scene(count=4)
    life = Life(scene.environment)
    life.reach(stage)
    assert make_run(life.environment, count=3, name="later").rollouts.count() == 3
    with django_capture_on_commit_callbacks(execute=True):
        scene.start(size=4)
    assert scene.vote(GOOD, GOOD).assignments.filter(state="done").count() == 2
    assert life.stage == (Stage.AUDIT if stage == Stage.CLEARED else stage)
    answer = caller(life.second, "trainer", [life.environment]).get(
        "/api/v1/cleared/", {"environment": life.environment.slug}
    )
    assert answer.json() == {"cleared": stage in ("cleared", "audit")}

    before = life.environment.stage_changes.count()
    for _ in range(2):
        actions.freeze(None, life.environment, "A model reported a bug.")
    for _ in range(2):
        actions.retire(life.second, life.environment, "Replaced.")
    added = [change.stage for change in life.environment.stage_changes.all()[before:]]
    assert added == (["retired"] if stage == Stage.RETIRED else ["frozen", "retired"])


def test_a_fault_in_the_lifecycle_does_not_undo_an_audit(life, monkeypatch, django_capture_on_commit_callbacks):
    life.reach(Stage.CLEARED)
    part = make_run(life.environment, count=4)
    monkeypatch.setattr(actions, "record", lambda *args, **details: 1 / 0)
    with django_capture_on_commit_callbacks(execute=True):
        start_audit(actor=life.second, part=part, size=4, seed=1)
    assert (part.audits.count(), life.stage) == (1, Stage.CLEARED)


def test_halting_takes_a_reason_and_retiring_is_no_way_around_a_fix(life):
    for halt in (actions.freeze, actions.retire):
        with pytest.raises(ValidationError, match="Say why"):
            halt(life.second, life.environment, " ")
        with pytest.raises(ValidationError, match="do not have the right"):
            halt(life.red_teamer, life.environment, "A hack.")
        halt(life.second, life.environment, "A hack.")
    assert life.sign(life.second).stage == Stage.DESIGN
    with pytest.raises(ValidationError, match="A fix"):
        life.sign(life.designer)


def test_the_portfolio_review_is_for_researchers_and_takes_further_needs(life, monkeypatch):
    life.reach(Stage.PORTFOLIO)

    def readers_of(text):
        return [
            user
            for user in (life.second, life.designer, life.red_teamer)
            if text in browser_of(user).get(life.url).text
        ]

    with monkeypatch.context() as patch:
        patch.setitem(NEEDS, Stage.PORTFOLIO, [lambda environment: iter([Need("Settle the clash with Law", False)])])
        assert readers_of("clash with Law") == [life.second]
        with pytest.raises(ValidationError, match="clash with Law"):
            life.sign(life.second)
    life.sign(life.second, "It agrees with Law.")
    assert readers_of("agrees with Law") == [life.second]


def test_a_reviewer_can_send_it_back(life):
    life.reach(Stage.PORTFOLIO)
    url, reason = reverse("send-environment-back", args=[life.environment.public_id]), {"reason": "Bound the guessing."}
    assert "not waiting for your review" in browser_of(life.red_teamer).post(url, reason).text
    assert [browser_of(life.second).post(url, reason).status_code for _ in range(2)] == [302, 302]
    progress = browser_of(life.designer).get(life.url).context["progress"]
    assert (life.stage, [halt.note for halt in progress.halts]) == (Stage.DESIGN, ["Bound the guessing."])
    assert life.sign(life.designer).stage == Stage.RED_TEAM


def test_a_serious_finding_must_be_resolved_before_clearing(life):
    life.reach(Stage.PORTFOLIO)
    for severity in (Severity.MEDIUM, Severity.HIGH):
        flaw = {"key": severity.name, "title": severity.name, "kind": "too_lenient", "severity": severity}
        open_finding(actor=None, environment=life.environment, **flaw)
    with pytest.raises(ValidationError, match="critical finding"):
        life.sign(life.second)
    life.environment.findings.filter(severity=Severity.HIGH).update(state=State.VERIFIED)
    with pytest.raises(ValidationError, match="version 1 has the flaw"):
        life.sign(life.second)
    life.edit()
    life.reach(Stage.CLEARED)


def test_a_scope_edited_during_review_is_own_work_but_an_approved_proposal_is_not(life):
    life.researcher = editor = make_researcher()
    approve(life, propose(life, purpose="Teach sums."))
    life.reach(Stage.PORTFOLIO)  # The red teamer signs, though the scope that was handed in is their proposal.
    write_scope(actor=editor, environment=life.environment, **edited(life, purpose="Teach anything."))
    with pytest.raises(ValidationError, match="own work"):
        life.sign(editor)
    life.sign(life.second)

    write_scope(actor=life.designer, environment=life.environment, **edited(life, purpose="Teach sums again."))
    life.edit()
    life.reach(Stage.PORTFOLIO)
    assert life.sign(editor).stage == Stage.CLEARED


def test_an_auditor_is_not_shown_the_stage_and_a_token_asks_only_about_its_own(life):
    life.reach(Stage.FROZEN)
    scope = reverse("scope", args=[life.environment.public_id])
    auditor = make_member(life.environment, Role.AUDITOR)
    assert ["Frozen" in browser_of(user).get(scope).text for user in (life.designer, auditor)] == [True, False]

    trainer = caller(life.second, "trainer", [make_environment()])
    other, missing = (trainer.get("/api/v1/cleared/", {"environment": s}) for s in (life.environment.slug, "none"))
    assert (other.status_code, other.content) == (404, missing.content)
    assert trainer.get("/api/v1/cleared/").json()["faults"] == {"environment": "This field is required."}


def test_whoever_must_sign_is_told_and_nobody_else(life):
    people = [life.author, life.designer, life.red_teamer, life.second, make_researcher(rank=0)]
    for signer, following in [(life.designer, life.red_teamer), (life.red_teamer, life.second)]:
        change = life.sign(signer)
        assert [told.user for told in Notification.objects.filter(key=f"stage:{change.public_id}")] == [following]
        assert [(user, step.url) for user in people for step in steps(user)] == [(following, life.url)]


def test_researchers_are_asked_for_a_red_teamer_when_there_is_none():
    environment = make_environment()
    author, other = environment.current_version().author, make_researcher()
    assert list(steps(author)) == []
    actions.sign(actor=author, environment=environment, step=Stage.DESIGN, version=1)
    assert [step.url for step in steps(author)] == [reverse("grants", args=[environment.public_id])]
    assert "nobody can give it" in Notification.objects.get(user=other).headline


def test_queries_do_not_grow_with_the_history(life):
    client, counts = browser_of(life.second), []
    for _ in range(3):
        life.reach(Stage.CLEARED)
        life.edit()
        with CaptureQueriesContext(connection) as queries:
            client.get(life.url)
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_the_demo_shows_four_stages(life):
    people = {"researcher": life.author, "designer": life.designer}
    ward, quiz = SimpleNamespace(environment=life.environment), SimpleNamespace(environment=make_environment())
    demo.fill(Lab(make_admin(), people, None, ward, quiz, random.Random(1)))
    assert sorted(Environment.objects.values_list("stage", flat=True)) == ["cleared", "frozen", "portfolio", "red_team"]
    assert "Calendar sums (synthetic) awaits your portfolio review" in [step.title for step in steps(life.author)]
