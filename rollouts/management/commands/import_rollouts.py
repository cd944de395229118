import io
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from rollouts import actions
from rollouts.formats import Report, read_path
from rollouts.printable import printable
from scopes.actions import create_environment
from scopes.models import Environment

SHOWN = 50


class Command(BaseCommand):
    help = "Imports the rollouts in a file, folder or zip. Exits with 1 if anything could not be read."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument("--environment", metavar="SLUG", help="Created at the highest tier if it is new.")
        parser.add_argument("--run", metavar="NAME", help="Created if it is new.")
        parser.add_argument("--dry-run", action="store_true", help="Read and report only. Needs no database.")
        parser.add_argument("--json", action="store_true", help="Print the report as one JSON object.")

    def handle(self, *args: Any, **options: Any) -> None:
        path, dry_run = options["path"], options["dry_run"]
        if not dry_run and not (options["environment"] and options["run"]):
            raise CommandError("Give --environment and --run, or --dry-run to read without storing.", returncode=2)

        report, added = Report(), 0
        with tqdm(total=1, bar_format="{percentage:3.0f}% {bar} {desc}", disable=None, leave=False) as bar:

            def show_progress() -> None:
                bar.n = min(1, report.progress)
                bar.set_description_str(f"{report.rollouts:,} rollouts")

            # A mistyped path must not leave an empty environment behind.
            if dry_run or not path.exists():
                for _ in read_path(path, report):
                    if report.rollouts % 1000 == 0:
                        show_progress()
            else:
                added = self.store(path, options["environment"], options["run"], report, show_progress)

        if options["json"]:
            self.stdout.write(json.dumps(_as_json(report, added)))
        else:
            self.describe(report, None if dry_run else added)
        if report.problems:
            sys.exit(1)

    def store(self, path: Path, slug: str, run_name: str, report: Report, on_progress: Callable[[], None]) -> int:
        try:
            with transaction.atomic():
                job = actions.start_import(
                    actor=None, environment=_environment(slug), run_name=run_name, name=path.resolve().name
                )
        except ValidationError as error:
            raise CommandError(printable(" ".join(error.messages)), returncode=2) from error
        with actions.claim(job):
            return actions.run_import(job, read_path(path, report), report, on_progress).added

    def describe(self, report: Report, added: int | None) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # The locale may be plain ASCII.
        lines = []
        if report.formats:
            stored = "Dry run: nothing was stored." if added is None else f"Added {added:,}."
            mean = "none" if report.mean_reward is None else f"{report.mean_reward:.6g}"
            lines += [
                f"Read {report.rollouts:,} rollout{pluralize(report.rollouts)} ({report.format}). {stored}",
                f"Scored: {report.scored:,}. Mean reward: {mean}. Steps: {report.steps or 'none'}. "
                f"Tool calls: {report.tool_calls:,}.",
            ]
        lines += [f"Reward: {rule}" for rule in report.reward_rules]
        lines += [f"Warning: {warning}" for warning in report.warnings]
        if report.passed_over:
            more = report.passed_over_count - SHOWN
            lines.append(f"Passed over: {', '.join(report.passed_over[:SHOWN])}" + f" and {more:,} more" * (more > 0))
        for line in lines:
            self.stdout.write(printable(line))
        for problem in report.problems[:SHOWN]:
            place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
            self.stderr.write(printable(f"{place}: {problem.message}"))
        if report.problem_count > SHOWN:
            self.stderr.write(f"{report.problem_count:,} problems in all. --json lists more of them.")


def _environment(slug: str) -> Environment:
    try:
        return Environment.objects.filter(slug=slug).first() or create_environment(actor=None, name=slug, slug=slug)
    except ValidationError:
        if created_meanwhile := Environment.objects.filter(slug=slug).first():
            return created_meanwhile
        raise ValidationError("--environment takes up to 100 letters, digits, hyphens and underscores.") from None


def _as_json(report: Report, added: int) -> dict[str, Any]:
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
        "warnings": report.warnings,
        "passed_over": report.passed_over,
    }
