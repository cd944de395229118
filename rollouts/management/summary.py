"""What `import_rollouts` prints of its report. The caller makes the lines safe for a terminal."""

from typing import Any

import msgspec
from django.template.defaultfilters import pluralize

from rollouts.formats import Report
from rollouts.formats.report import problem_line

SHOWN = 50


def summary_lines(report: Report, added: int | None) -> list[str]:
    lines = []
    if report.formats:
        stored = "Dry run: nothing was stored." if added is None else f"Added {added:,}."
        mean = "none" if report.mean_reward is None else f"{report.mean_reward:.6g}"
        lines += [
            f"Read {report.rollouts:,} rollout{pluralize(report.rollouts)} ({report.format}). {stored}",
            f"Scored: {report.scored:,}. Mean reward: {mean}. Steps: {report.steps or 'none'}. "
            f"Tool calls: {report.tool_calls:,}.",
        ]
    if report.by_environment and report.environments:
        named = ", ".join(f"{name} ({count:,})" for name, count in report.environments.items())
        lines.append(f"Environments: {named}.")
    lines += report.mapping
    lines += [f"Reward: {rule}" for rule in report.reward_rules]
    lines += [f"Warning: {warning}" for warning in report.warnings]
    if report.passed_over:
        more = report.passed_over_count - SHOWN
        lines.append(f"Passed over: {', '.join(report.passed_over[:SHOWN])}" + f" and {more:,} more" * (more > 0))
    return lines


def problem_lines(report: Report) -> list[str]:
    lines = list(map(problem_line, report.problems[:SHOWN]))
    if report.problem_count > SHOWN:
        lines.append(f"{report.problem_count:,} problems in all. --json lists more of them.")
    return lines


def as_json(report: Report, added: int) -> dict[str, Any]:
    return {
        "format": report.format or None,
        "rollouts": report.rollouts,
        "added": added,
        "scored": report.scored,
        "mean_reward": report.mean_reward,
        "steps": report.steps,
        "tool_calls": report.tool_calls,
        "problems": msgspec.to_builtins(report.problems),
        "problem_count": report.problem_count,
        "reward_rules": report.reward_rules,
        "mapping": report.mapping,
        "environments": report.environments,
        "warnings": report.warnings,
        "passed_over": report.passed_over,
    }
