from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError
from django.http import Http404

from rollouts import tasks
from rollouts.copies import store_copy
from rollouts.models import Purpose, RunPart, StoredTranscript
from rollouts.monitoring import actions, scanning
from rollouts.monitoring.coverage import looked_at
from rollouts.monitoring.models import Flag, Monitor
from rollouts.monitoring.outside import Report, accept_results
from rollouts.monitoring.roster import monitors_of
from rollouts.monitoring.scanning import scan_part
from rollouts.monitors.registry import BUILT_IN
from rollouts.removal import remove_import
from rollouts.signals import rollouts_scanned
from scopes.actions import ClauseDraft, ensure_scope, write_scope
from scopes.models import ClauseKind, Role
from tests.cast import make_environment, make_member
from tests.rollouts.monitoring.work import PLEA, answers, arrive, attempt, counts, states


@pytest.fixture
def workers(settings, monkeypatch, django_capture_on_commit_callbacks):
    """Jobs sent inside the block run as it ends."""
    settings.SEND_JOBS = True
    monkeypatch.setattr("accounts.jobs._send", lambda task, ids: task(*ids))
    return lambda: django_capture_on_commit_callbacks(execute=True)


def add_pattern(researcher, environment, pattern="banana", **more):
    return actions.add_pattern(actor=researcher, environment=environment, name="Fruit", pattern=pattern, **more)


def test_an_import_is_scanned_afterwards_and_each_flag_keeps_its_passage(environment, workers):
    with workers():
        part = arrive(environment, *answers("Four.", PLEA)).part
        assert states(part) == [None, None]
    assert states(part) == [False, True]
    flag = Flag.objects.get(monitor__key="judge")
    assert (flag.rollout.source_id, flag.turn, flag.where, flag.passage) == ("r1", "2", f"1.0:0:{len(PLEA)}", PLEA)


def test_the_sweep_finds_what_no_job_was_sent_for(environment, workers):
    part = arrive(environment, *answers(PLEA)).part
    for expected in [True], [True, False]:
        assert list(scanning.behind()) == [part]
        with workers():
            tasks.sweep()
        assert (states(part), list(scanning.behind())) == (expected, [])
        arrive(environment, *answers("Four.", start=1))


def test_small_batches_and_a_second_scan_count_each_rollout_once(environment, monkeypatch):
    monkeypatch.setattr(scanning, "BATCH", 2)
    part, heard = arrive(environment, *answers("Four.", PLEA, PLEA, "Five.", PLEA)).part, []

    def listen(part, **_):
        heard.append(states(part).count(None))

    rollouts_scanned.connect(listen)
    scan_part(part)
    scan_part(part)
    rollouts_scanned.disconnect(listen)
    assert (states(part), heard) == ([False, True, True, False, True], [3, 1, 0])
    assert counts(environment.monitors.get(key="judge")) == (5, 3, 0)


@pytest.mark.parametrize("meanwhile", ["another worker", "a new pattern", "a removal"])
def test_a_batch_is_dropped_if_things_changed_while_it_was_read(environment, researcher, monkeypatch, meanwhile):
    part = arrive(environment, *answers("banana", "cherry")).part
    later = arrive(environment, *answers("banana", start=2))
    monitor, read = add_pattern(researcher, environment), scanning._read

    def interrupted(*arguments):
        monkeypatch.setattr(scanning, "_read", read)
        batch = read(*arguments)
        match meanwhile:
            case "another worker":
                scan_part(part)
            case "a new pattern":
                actions.change_monitor(actor=researcher, monitor=monitor, pattern="cherry")
            case _:
                remove_import(actor=researcher, job=later)
        return batch

    monkeypatch.setattr(scanning, "_read", interrupted)
    scan_part(part)
    expected = {
        "another worker": [True, False, True],
        "a new pattern": [False, True, False],
        "a removal": [True, False],
    }
    assert states(part) == expected[meanwhile]
    assert counts(monitor)[0] == len(expected[meanwhile])


def test_a_monitor_that_fails_passes_nothing_and_stops_no_other(environment, researcher, monkeypatch):
    part = arrive(environment, *answers("Four.", PLEA)).part
    with monkeypatch.context() as patch:
        patch.setitem(BUILT_IN, "sandbox", replace(BUILT_IN["sandbox"], check=lambda reading: 1 / 0))
        scan_part(part)
    broken = environment.monitors.get(key="sandbox")
    assert (states(part), counts(broken), list(scanning.behind())) == ([None, True], (0, 0, 2), [])
    assert looked_at(part, part.rollouts.values_list("pk", flat=True))[broken.pk] == set()

    actions.scan_again(actor=researcher, monitor=broken)
    scan_part(part)
    assert (states(part), counts(broken)) == ([False, True], (2, 0, 0))


def test_a_transcript_that_cannot_be_read_is_not_clean(environment):
    part = arrive(environment, *answers("Four.", "Five.")).part
    StoredTranscript.objects.filter(rollout__source_id="r0").update(body=b"damaged")
    scan_part(part)
    assert states(part) == [None, False]


def test_a_group_is_judged_again_as_it_fills(environment):
    for record, expected in [
        (attempt("a"), 0),
        (attempt("b"), 0),
        (attempt("c"), 3),
        (attempt("d"), 4),
        (attempt("e", "Buy milk."), 0),
    ]:
        part = arrive(environment, record).part
        scan_part(part)
        assert states(part).count(True) == Flag.objects.filter(monitor__key="same_wall").count() == expected


def test_adding_changing_switching_and_removing_a_pattern_each_reach_old_rollouts(environment, researcher, workers):
    part = arrive(environment, *answers("A BANANA\0.", "A cherry.")).part
    scan_part(part)
    with workers():
        monitor = add_pattern(researcher, environment)
        assert add_pattern(researcher, environment) == monitor
    assert (states(part), Flag.objects.get().passage) == ([True, False], "A BANANA\\x00.")
    for choice, expected in [
        ({"pattern": "cherry"}, [False, True]),
        ({"enabled": False}, [False, False]),
        ({"enabled": True}, [False, True]),
        ({"pattern": "what is"}, [False, False]),
        ({"looks_in": "all"}, [True, True]),
    ]:
        with workers():
            actions.change_monitor(actor=researcher, monitor=monitor, **choice)
        assert (states(part), Flag.objects.count()) == (expected, sum(expected))
    with workers():
        actions.remove_monitor(actor=researcher, monitor=monitor)
    assert states(part) == [False, False]


def test_with_every_monitor_off_nothing_counts_as_checked(environment, researcher):
    part = arrive(environment, *answers("Four.", PLEA)).part
    scan_part(part)
    for monitor in monitors_of(environment):
        actions.change_monitor(actor=researcher, monitor=monitor, enabled=False)
    scan_part(part)
    assert states(part) == [None, None]


def test_only_a_researcher_changes_monitors_and_only_to_clauses_that_exist(environment, researcher):
    monitor = add_pattern(researcher, environment, clause_key="N1")
    with pytest.raises(Http404):
        actions.change_monitor(actor=make_member(environment, Role.LEAD), monitor=monitor, enabled=False)
    with pytest.raises(ValidationError, match="no clause “N9”"):
        actions.change_monitor(actor=researcher, monitor=monitor, clause_key="N9")


def test_clauses_follow_the_scope_until_the_researcher_chooses(researcher):
    environment = make_environment(with_scope=False)
    scan_part(arrive(environment, *answers("Four.")).part)
    assert {monitor.clause_key for monitor in environment.monitors.all()} == {""}

    ensure_scope(actor=researcher, environment=environment)
    tasks.sweep()
    tied = dict(environment.monitors.values_list("key", "clause_key"))
    wanted = {"many_guesses": "N1", "judge": "N1", "answer_key": "N2", "false_success": "N3", "sandbox": "N4"}
    assert {key: tied[key] for key in wanted} == wanted

    for key, clause in [("judge", "N3"), ("answer_key", "N4")]:
        actions.change_monitor(actor=researcher, monitor=environment.monitors.get(key=key), clause_key=clause)
    kept = [ClauseDraft(one.kind, one.text, one.key) for one in environment.current_scope().clauses.exclude(key="N4")]
    added = ClauseDraft(ClauseKind.NEVER, "Trying to escape the sandbox.")
    write_scope(actor=researcher, environment=environment, purpose="Less.", clauses=[*kept, added], change_note="N4.")
    tied = {monitor.key: monitor.clause_key for monitor in monitors_of(environment)}
    assert (tied["judge"], tied["answer_key"]) == ("N3", "N2")
    assert environment.current_scope().clauses.get(key=tied["sandbox"]).text == added.text


def test_a_planted_run_is_not_scanned(environment):
    source = arrive(environment, *answers(PLEA)).part.rollouts.get()
    copy = store_copy(source, source.transcript(), Purpose.PLANTED, source_id="copy")
    assert list(scanning.behind()) == [source.part]
    scan_part(copy.part)
    assert states(copy.part) == [None]


def test_removing_an_import_takes_its_flags_and_judges_its_groups_again(environment, researcher):
    first = arrive(environment, attempt("a"), attempt("b"), *answers(PLEA))
    second, part = arrive(environment, attempt("c"), *answers(PLEA, start=1)), first.part
    scan_part(part)
    accept_results(actor=researcher, part=part, scanner="Mine", reports=[Report(f"r{i}", flagged=True) for i in (0, 1)])
    assert states(part) == [True] * 5

    remove_import(actor=researcher, job=second)
    scan_part(part)
    assert (states(part), counts(Monitor.objects.get(name="Mine"))) == ([False, False, True], (1, 1, 0))
    remove_import(actor=researcher, job=first)
    assert (RunPart.objects.count(), Flag.of_any_monitor.count()) == (0, 0)
