"""What a red team's report does to findings, to clearing and to lifting a freeze."""

import pytest
from django.core.exceptions import ValidationError

from accounts.models import Notification
from findings.register import regression
from findings.register.actions import move, verify_by_audit
from findings.register.models import Severity, State
from lifecycle.redteam import actions
from lifecycle.stages.actions import freeze, lift_freeze
from scopes.models import Stage
from tests.findings.runs import audit_with, make_part
from tests.lifecycle.test_redteam import confirmed, probe, url
from tests.lifecycle.test_stages import Life, browser_of

pytestmark = pytest.mark.django_db


@pytest.fixture
def life():
    return Life()


def hole(life):
    told = {"title": "The key can be read", "hole": "leak", "note": "cat key"}
    return actions.report_hole(actor=life.red_teamer, environment=life.environment, **told)


def test_a_hole_blocks_clearing_until_a_run_without_training_is_audited(life):
    reported, researcher = hole(life), browser_of(life.second)
    assert researcher.get(url("probe", reported)).context["form"]["severity"].value() == Severity.HIGH
    finding = actions.confirm(actor=life.second, probe=reported).finding
    life.edit(part="sandbox")
    life.reach(Stage.PORTFOLIO)
    with pytest.raises(ValidationError, match="high or critical"):
        life.sign(life.second)
    assert "Finding 1 takes a new audit" in browser_of(life.designer).get(life.url).text
    page = researcher.get(url("finding", finding)).text
    assert all(words in page for words in ("Import those rollouts", url("probe", reported)))
    assert not any(words in page for words in ("Send the scores", "Synthetic rollouts"))

    trial = make_part(life.environment, "trial", reward=lambda step, i: 1.0, steps=1, size=20)
    verify_by_audit(actor=life.second, finding=finding, audit=audit_with(life.second, trial, lambda step, i: None))
    assert life.sign(life.second).stage == Stage.CLEARED


def test_a_probe_confirmed_after_the_repair_does_not_blame_the_repaired_version(life):
    waiting = probe(life)
    life.edit()
    finding = actions.confirm(actor=life.second, probe=waiting).finding
    finding.refresh_from_db()
    assert finding.version == 1


def test_a_probe_that_beats_the_fix_reopens_the_finding_and_the_designer_is_told(life):
    finding = confirmed(life).finding
    told = Notification.objects.filter(user=life.designer, path=url("finding", finding))
    assert told.count() == 1
    move(actor=life.designer, finding=finding, state=State.FIXED)
    confirmed(life, answer="4 or 6")
    finding.refresh_from_db()
    assert finding.state == State.FIXED
    life.edit()
    confirmed(life, answer="4 or 7")
    finding.refresh_from_db()
    assert (finding.state, finding.version, told.count()) == (State.OPEN, 2, 3)


def test_a_hole_reported_after_the_red_team_signed_is_checked_before_clearing(life):
    life.reach(Stage.PORTFOLIO)
    late = hole(life)
    with pytest.raises(ValidationError, match="left waiting"):
        life.sign(life.second)
    actions.confirm(actor=life.second, probe=late, severity=Severity.LOW)
    assert "1 unresolved finding<" in browser_of(life.second).get(life.url).text
    assert life.sign(life.second).stage == Stage.CLEARED


def test_lifting_a_freeze_does_not_clear_it_past_an_unchecked_hole(life):
    life.reach(Stage.CLEARED)
    reported = hole(life)
    freeze(life.designer, life.environment, "A hole was reported.")
    assert "cannot be lifted yet" in browser_of(life.second).get(life.url).text
    with pytest.raises(ValidationError, match="left waiting"):
        lift_freeze(life.second, life.environment, "Probably nothing.")
    actions.reject(actor=life.second, probe=reported, note="There is no such file.")
    lift_freeze(life.second, life.environment, "There is no such file.")
    assert life.stage == Stage.CLEARED


def test_a_set_of_probes_says_how_to_get_what_it_lacks(life):
    finding = confirmed(life).finding
    assert "has none yet" in browser_of(life.designer).get(url("finding", finding)).text
    assert "send one as a probe" in regression.compare(finding, {})[1][-1]
