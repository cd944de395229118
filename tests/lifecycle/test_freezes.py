import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from accounts.actions import set_single_person_mode
from findings.gates.actions import override
from findings.register.actions import open_finding
from findings.register.models import Severity
from lifecycle.stages.actions import freeze, lift_freeze, retire
from lifecycle.stages.needs import a_fix
from lifecycle.stages.progress import progress_of
from scopes.actions import write_scope
from scopes.drafts import ClauseDraft
from scopes.models import ClauseKind, Stage
from tests.cast import make_admin, make_environment, make_researcher
from tests.lifecycle.test_stages import Life, browser_of
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db


@pytest.fixture
def life():
    return Life()


def report(life, cause):
    freeze(None, life.environment, "A model reported a bug.", cause)


def reject(life, cause):
    lift_freeze(None, life.environment, "The report was rejected.", cause)


def needs_a_fix(life):
    return not all(need.is_met for need in a_fix(life.environment))


def gate_of(life, *others):
    trainer = caller(life.second, "trainer", [life.environment, *others])

    def ask(environment=life.environment):
        question = {"run": "a-run", "environments": [environment.slug], "step": 3}
        answer = trainer.post(reverse("api-gate"), question, content_type="application/json").json()["answer"]
        schedule = trainer.get(reverse("api-gate-schedule"), {"run": "a-run", "environment": environment.slug})
        assert schedule.json()["every"] == ([] if answer == "continue" else [1])
        return answer

    return ask


@pytest.mark.parametrize("stage", [Stage.DESIGN, Stage.RED_TEAM, Stage.PORTFOLIO, Stage.CLEARED, Stage.AUDIT])
def test_an_unfounded_freeze_leaves_everything_as_it_was(life, stage):
    life.reach(stage)
    before = progress_of(life.environment, life.second)
    for step in (report, report, reject, reject):
        step(life, "one")
    after = progress_of(life.environment, life.second)
    assert (life.stage, after.steps, after.halts) == (stage, before.steps, [])
    assert [entry.what for entry in after.history[:2]] == ["Freeze lifted", "Frozen"]
    assert len(after.history) == len(before.history) + 2
    assert life.designer.notifications.latest("pk").headline == "An environment's freeze was lifted."


def test_the_platform_lifts_only_what_nothing_else_holds(life):
    life.reach(Stage.CLEARED)
    report(life, "one")
    report(life, "two")
    for cause in ("one", "unknown", ""):
        reject(life, cause)
    assert (life.stage, len(progress_of(life.environment, life.second).halts)) == (Stage.FROZEN, 1)
    reject(life, "two")
    assert life.stage == Stage.CLEARED

    report(life, "three")
    freeze(life.designer, life.environment, "It pays lists.")
    for cause in ("three", ""):
        reject(life, cause)
    assert [halt.note for halt in progress_of(life.environment, life.second).halts] == ["It pays lists."]
    assert (life.stage, needs_a_fix(life)) == (Stage.FROZEN, True)


def test_lifting_clears_no_version_that_nobody_signed_and_undoes_no_retirement(life):
    life.reach(Stage.CLEARED)
    report(life, "one")
    life.edit()
    reject(life, "one")
    assert life.stage == Stage.DESIGN

    report(life, "two")
    retire(life.second, life.environment, "No longer wanted.")
    reject(life, "two")
    assert (life.stage, needs_a_fix(life)) == (Stage.RETIRED, False)


def test_a_lifted_freeze_is_no_signature_on_a_scope_written_meanwhile(life):
    life.reach(Stage.CLEARED)
    writer = make_researcher()
    clauses = [ClauseDraft(ClauseKind.REINFORCE, "Right sums."), ClauseDraft(ClauseKind.NEVER, "Guessing.")]
    write_scope(actor=writer, environment=life.environment, purpose="Careful sums.", clauses=clauses)
    report(life, "one")
    reject(life, "one")
    freeze(life.second, life.environment, "A hack.")
    with pytest.raises(ValidationError, match="your own work"):
        lift_freeze(writer, life.environment, "It holds.")


def test_a_second_researcher_lifts_by_hand_what_they_have_read(life):
    life.reach(Stage.FROZEN)
    url = reverse("lift-freeze", args=[life.environment.public_id])

    def lift(user, seen=None, reason="It was a test file."):
        browser = browser_of(user)
        return browser.post(url, {"reason": reason, "seen": seen or browser.get(url).context["seen"]})

    with pytest.raises(ValidationError, match="do not have the right"):
        lift_freeze(life.designer, life.environment, "It holds.")
    assert [url in browser_of(user).get(life.url).text for user in (life.author, life.second)] == [False, True]
    assert "your own work" in lift(life.author).text
    assert "required" in lift(life.second, reason=" ").text
    seen = browser_of(life.second).get(url).context["seen"]
    report(life, "one")
    stale = lift(life.second, seen).text
    assert [words in stale for words in ("changed while", "A model reported", "It was a test file.")] == [True] * 3
    assert life.stage == Stage.FROZEN
    assert [lift(life.second, seen=None).status_code for _ in "12"] == [302, 302]
    assert (life.stage, needs_a_fix(life)) == (Stage.CLEARED, False)

    report(life, "two")
    set_single_person_mode(actor=make_admin(), on=True)
    lift(life.author)
    assert [one.single_person_mode for one in life.environment.stage_changes.filter(kind="lifted")] == [False, True]

    report(life, "three")
    finding = {"key": "one", "title": "Lists are paid", "kind": "too_lenient", "severity": Severity.HIGH}
    open_finding(actor=life.second, environment=life.environment, **finding)
    assert "Every high or critical finding" in lift(life.second).text


def test_the_gate_holds_a_run_from_the_freeze_until_it_is_cleared_again(life):
    backup = make_environment()
    ask = gate_of(life, backup)
    assert ask() == "continue"  # Never cleared, but never frozen either.
    life.reach(Stage.CLEARED)
    report(life, "one")
    assert (ask(), ask(backup)) == ("wait", "continue")
    reject(life, "one")
    assert ask() == "continue"

    freeze(life.second, life.environment, "A hack.")
    life.edit()
    life.reach(Stage.RED_TEAM)
    report(life, "two")
    reject(life, "two")
    assert (life.stage, ask()) == (Stage.RED_TEAM, "wait")
    life.sign(life.red_teamer)
    life.sign(life.second)
    assert ask() == "continue"

    retire(life.second, life.environment, "No longer wanted.")
    assert ask() == "stop"
    life.sign(life.second)
    assert (life.stage, ask()) == (Stage.DESIGN, "wait")


def test_only_an_exemption_given_after_the_freeze_lets_a_run_past_it(life):
    ask = gate_of(life)
    report(life, "one")
    assert ask() == "wait"
    part = life.environment.run_parts.get()

    def is_shown_as_held():
        return "is told to wait" in browser_of(life.second).get(reverse("run-gates", args=[part.public_id])).text

    for cause in ("two", "three"):
        assert is_shown_as_held()
        override(actor=life.second, part=part, answer="exempt", reason="To try the fix.")
        assert (ask(), is_shown_as_held()) == ("continue", False)
        report(life, cause)
        assert ask() == "wait"
