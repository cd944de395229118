from importlib import import_module

import pytest
from django.db import connection

from findings.runs.curves import curves_of
from findings.runs.figures import figures_of
from rollouts import derived
from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.removal import remove_import
from rollouts.transcript import Message, Text, ToolCall, Transcript
from tests.cast import make_environment, make_researcher
from tests.findings.runs import flag, fresh, make_part

pytestmark = pytest.mark.django_db
LONG = "x" * 5000


def add(environment, *rollouts):
    records = [
        Record(
            id=id,
            step=step,
            tokens=tokens,
            transcript=Transcript(
                [Message("assistant", [Text(id)], [ToolCall(str(n), tool, {}) for n, tool in enumerate(tools)])]
            ),
        )
        for id, step, tokens, tools in rollouts
    ]
    return add_rollouts(actor=None, environment=environment, run_name="run", records=records)


def seen(part):
    curves = curves_of(fresh(part), "training")
    return {curve.name: curve.values for curve in (curves.reward, curves.tokens, curves.tool_calls, *curves.tools)}


def totals(part):
    steps = part.step_summaries.values_list("step", "rollouts", "tokens", "tokens_estimated", "tool_calls")
    return set(steps), set(part.tool_summaries.values_list("step", "tool", "rollouts"))


def test_curves_follow_each_import_and_its_removal():
    environment = make_environment()
    part = add(environment, ("a", 1, 10, ["bash", "bash", "edit"]), ("b", 1, 30, []), ("c", 5, 50, ["bash"])).part
    first = {
        "Mean reward": [None, None],
        "Mean tokens": [20, 50],
        "Mean tool calls": [1.5, 1],
        "Used bash": [0.5, 1],
        "Used edit": [0.5, 0],
    }
    assert seen(part) == first

    later = add(environment, ("d", 5, 150, ["edit"]))
    assert seen(part) == first | {"Mean tokens": [20, 100], "Used bash": [0.5, 0.5], "Used edit": [0.5, 0.5]}
    remove_import(actor=make_researcher(), job=later)
    assert seen(part) == first


def test_an_import_a_recount_and_the_migration_agree_even_on_absurd_values():
    part = add(
        make_environment(), ("a", None, None, [LONG, LONG + "y"]), ("b", 0, 2**62, ["ls"]), ("c", 0, 2**62, [])
    ).part
    imported = totals(part)
    assert imported[1] == {(None, LONG[:100], 1), (0, "ls", 1)}

    derived.recount(part)
    assert totals(part) == imported

    part.tool_summaries.all().delete()
    part.step_summaries.update(tokens=0, tokens_estimated=0, tool_calls=0)
    with connection.cursor() as cursor:
        cursor.execute(import_module("rollouts.migrations.0010_step_totals").COUNT_EXISTING)
    assert totals(part) == imported


def test_steps_that_no_monitor_saw_are_a_gap_and_a_monitor_switched_off_is_left_out():
    part = make_part(make_environment(), "run", steps=4)
    assert curves_of(part, "training").unmonitored == 40

    monitor = flag(part, lambda step: step if step < 3 else None)
    curves = curves_of(part, "training")
    assert (curves.unmonitored, [curve.values for curve in curves.monitors]) == (20, [[0.1, 0.2, None, None]])

    monitor.enabled = False
    monitor.save()
    assert curves_of(part, "training").monitors == []


def test_anomalies_are_placed_by_step_on_any_scale_of_reward():
    part = make_part(make_environment(), "run", lambda step, i: 500.0 if step > 150 else -20.0, steps=200, size=4)
    flag(part, lambda step: 4 * (step > 150))

    curves = curves_of(part, "training")
    assert {(one.curve, one.kind) for one in curves.anomalies} == {
        ("Mean reward", "bend"),
        ("Scan", "rise"),
        ("Flagged by any monitor", "rise"),
    }
    assert all(130 < one.steps[0] <= 151 < one.steps[1] for one in curves.anomalies)


def test_a_tool_s_name_stays_out_of_the_drawing_and_each_chart_has_its_numbers():
    part = add(make_environment(), ("a", 1, 10, ["<evil>"]), ("b", 2, 30, [])).part

    figures = {figure.key: figure for figure in figures_of(curves_of(fresh(part), "training"))}
    assert list(figures) == ["main", "tokens", "calls", "tools"]
    assert "evil" not in figures["tools"].svg
    assert figures["tools"].numbers() == [
        {"first_step": 1, "last_step": 1, "values": {"Used <evil>": 1}},
        {"first_step": 2, "last_step": 2, "values": {"Used <evil>": 0}},
    ]
