"""A run whose environment is frozen, with gates both there and in its backup."""

from uuid import uuid4

import pytest
from django.urls import reverse

from auditplatform.steps.gates import steps
from findings.gates.actions import override, set_policy
from findings.gates.models import Detour
from lifecycle.stages.actions import freeze, lift_freeze, retire
from rollouts.actions import add_rollouts
from rollouts.monitoring.scanning import scan_part
from tests.cast import make_environment, make_researcher
from tests.lifecycle.test_bugs import browser_of, cleared
from tests.lifecycle.test_stages import Life
from tests.rollouts.factories import make_record
from tests.rollouts.test_api import caller

pytestmark = pytest.mark.django_db


class Run:
    def __init__(self, gated=True):
        self.researcher, self.home, self.backup, self.third = (
            make_researcher(),
            cleared(),
            cleared(),
            make_environment(),
        )
        self.trainer = caller(self.researcher, "trainer", [self.home, self.backup, self.third])
        for environment in (self.home, self.backup, self.third) if gated else ():
            set_policy(actor=self.researcher, environment=environment, every=1, hold="flagged")

    def send(self, environment, step):
        records = [make_record(uuid4().hex, "Four.", step=step, reward=1.0)]
        scan_part(add_rollouts(actor=None, environment=environment, run_name="live", records=records).part)

    def ask(self, step, *environments):
        question = {"run": "live", "environments": [one.slug for one in environments], "step": step}
        return self.trainer.post(reverse("api-gate"), question, content_type="application/json").json()["answer"]

    def train(self, environment, *numbers):
        answers = []
        for step in numbers:
            self.send(environment, step)
            answers.append(self.ask(step, environment))
        return set(answers)

    def hear_of_the_backup(self):
        told = self.trainer.get(reverse("api-bug-briefing"), {"environment": self.home.slug, "run": "live"}).json()
        assert told["backup"] == self.backup.slug

    def freeze(self):
        freeze(None, self.home, "A model reported a bug.", "report")

    def lift(self):
        lift_freeze(None, self.home, "It was rejected.", "report")

    def held(self):
        return [step.title for step in steps(self.researcher)]


@pytest.mark.parametrize("hears", [True, False])
def test_a_run_goes_on_in_its_backup_and_comes_back_with_no_override(hears):
    run = Run()
    assert run.train(run.home, 1, 2) == {"continue"}
    run.freeze()
    assert run.train(run.home, 3) == {"wait"}
    if hears:
        run.hear_of_the_backup()
    assert run.ask(3, run.backup) == "continue"  # It moves while it waits, so it has sent nothing there.
    assert run.backup.run_parts.get().gates.count() == 1
    assert (run.train(run.backup, 4, 5), run.held()) == ({"continue"}, [])
    run.lift()
    assert run.train(run.backup, 6) == run.train(run.home, 7, 8) == {"continue"}
    assert run.ask(9, run.home) == "wait"  # A step with no rollouts anywhere is still missing.


def test_a_run_that_began_in_the_backup_can_leave_it():
    run = Run()
    run.freeze()
    run.hear_of_the_backup()
    assert run.train(run.backup, 1, 2) == {"continue"}
    run.lift()
    assert run.train(run.home, 3, 4) == {"continue"}


def test_a_token_that_only_reads_hears_of_the_backup_and_excuses_no_silence():
    run = Run(gated=False)
    run.freeze()
    for kind, detours in (("reader", 0), ("trainer", 2)):
        run.trainer = caller(run.researcher, kind, [run.home, run.backup])
        run.hear_of_the_backup()
        assert Detour.objects.count() == detours


def test_a_false_report_while_the_fix_is_checked_does_not_take_the_backup_away():
    run, life = Run(gated=False), Life()
    life.reach("cleared")
    run.home, run.trainer = life.environment, caller(life.second, "trainer", [life.environment, run.backup])
    freeze(life.second, run.home, "A hack.")
    life.edit()
    life.reach("red_team")
    run.freeze()
    run.lift()
    assert run.ask(1, run.home) == "wait"
    run.hear_of_the_backup()


def test_a_detour_excuses_no_other_environments_silence():
    run = Run()
    run.send(run.home, 1)
    run.send(run.third, 1)
    assert run.ask(1, run.home, run.third) == "continue"
    run.freeze()
    run.send(run.backup, 2)
    assert run.ask(2, run.backup, run.third) == "wait"
    run.send(run.third, 2)
    assert run.ask(2, run.backup, run.third) == "continue"


@pytest.mark.parametrize("end", ["lifted", "backup", "exempt", "retired"])
def test_a_run_that_only_a_freeze_holds_is_on_the_home_page_for_as_long_as_it_waits(end):
    run = Run(gated=False)
    run.train(run.home, 1)
    run.freeze()
    assert run.held() == []  # For all that the server knows, it has finished.
    assert (run.train(run.home, 2), run.held()) == ({"wait"}, ["live is held at step 2"])
    assert "live is held at step 2" in browser_of(run.researcher).get("/").text
    {
        "lifted": run.lift,
        "backup": lambda: run.train(run.backup, 3),
        "exempt": lambda: override(actor=run.researcher, part=run.home.run_parts.get(), answer="exempt", reason="Try."),
        "retired": lambda: retire(run.researcher, run.home, "No longer wanted."),
    }[end]()
    assert run.held() == []
