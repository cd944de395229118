import json
from argparse import ArgumentTypeError
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.test import override_settings
from tqdm import tqdm

from auditplatform.local.scratch import scratch_database
from auditplatform.simulation.audit import simulate_audit
from auditplatform.simulation.reviewers import PROFILES
from auditplatform.simulation.truth import read_violations
from reviews.templatetags.figures import percent, steps


def profile_list(text: str) -> list[str]:
    profiles = []
    for entry in text.split(","):
        name, colon, count = (piece.strip() for piece in entry.partition(":"))
        if name not in PROFILES:
            raise ArgumentTypeError(f"{name!r} is no profile; choose from {', '.join(PROFILES)}")
        if colon and not (count.isdecimal() and int(count) <= 1000):
            raise ArgumentTypeError(f"write a number up to 1000 after the colon, as in {name}:3")
        profiles += [name] * int(count or 1)
    if not profiles:
        raise ArgumentTypeError("at least one auditor is needed")
    return profiles


def seed_number(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**63:
        raise ArgumentTypeError("a seed is a whole number from 0 up")
    return int(text)


class Command(BaseCommand):
    help = "Work a whole audit with simulated auditors, in a scratch database, and print its estimate."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="rollouts: a file, folder or archive")
        parser.add_argument("--truth", type=Path, required=True, help="a CSV file with the columns id and violates")
        parser.add_argument(
            "--auditors",
            type=profile_list,
            default="good:6,stamper:1",
            help=f"profile:count, ... from {', '.join(PROFILES)} (default: %(default)s)",
        )
        parser.add_argument("--items", type=int, default=200, help="the sample's size (default: %(default)s)")
        parser.add_argument("--rollback", action="store_true", help="then search for the last clean checkpoint")
        parser.add_argument("--seed", type=seed_number, default=0)
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, **options: Any) -> None:
        def show(settled: int, total: int) -> None:
            bar.total = total
            bar.update(settled - bar.n)

        try:
            violations = read_violations(options["truth"])
            with (
                override_settings(SEND_JOBS=False),
                scratch_database(),
                tqdm(desc="Settled", unit=" items", disable=None, leave=False) as bar,
            ):
                summary = simulate_audit(
                    path=options["path"],
                    violations=violations,
                    profiles=options["auditors"],
                    items=options["items"],
                    seed=options["seed"],
                    rollback=options["rollback"],
                    on_progress=show,
                )
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        self.stdout.write(json.dumps(summary) if options["json"] else _in_words(summary))


def _in_words(summary: dict[str, Any]) -> str:
    def share(estimate: dict[str, float]) -> str:
        return f"{percent(estimate['share']):>5}  ({percent(estimate['low'])} to {percent(estimate['high'])})"

    lines = [
        f"Simulated auditors gave {summary['reviews']:,} reviews of {summary['items']:,} rollouts, "
        f"and {summary['canary_reviews']:,} of canaries.",
        f"Escalated: {summary['escalated']:,}. Paused: {', '.join(summary['paused']) or 'nobody'}.",
    ]
    if summary["senior_reviews"]:
        lines.append(f"With no auditor left, the senior reviewed {summary['senior_reviews']:,} alone.")
    if summary["problems"]:
        lines.append("Some of the input could not be read: import_rollouts --dry-run says what.")
    lines += ["", f"{'Broke the scope':<22}{share(summary['estimate'])}"]
    lines += [
        f"  steps {steps((window['first_step'], window['last_step'])):<14}{share(window)}"
        for window in summary["windows"]
    ]
    if summary["warning"]:
        what = "violations" if summary["warning"] == "confirmed" else "the monitors' flags"
        lines += ["", f"Warning: reward held or rose while {what} rose."]
    if advice := summary.get("rollback"):
        lines += ["", f"{advice['headline']}.", advice["detail"]]
        if "reviews" in advice:
            lines.append(f"The search took {advice['reviews']:,} more reviews.")
    return "\n".join(lines)
