import json
import subprocess
import sys
from argparse import ArgumentTypeError
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from auditplatform.faults.report import in_words
from auditplatform.local.environment import IMPORT_ROOT
from auditplatform.management.commands.simulate_audit import seed_number

FEWEST, MOST = 2, 100
COULD_NOT_RUN = 2


def team_size(text: str) -> int:
    if not text.isdecimal() or not FEWEST <= int(text) <= MOST:
        raise ArgumentTypeError(f"choose from {FEWEST} to {MOST} auditors")
    return int(text)


class Command(BaseCommand):
    help = (
        "Kill the workers, Redis, the web server and PostgreSQL of a scratch site while simulated auditors work, "
        "and check that nothing is lost. Your own data and servers are never touched."
    )
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--auditors", type=team_size, default=32, help="default: %(default)s")
        parser.add_argument("--seed", type=seed_number, default=0, help="fixes the data, the faults' order and length")
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def handle(self, *args: Any, auditors: int, seed: int, **options: Any) -> None:
        summary = run_apart(auditors, seed)
        self.stdout.write(json.dumps(summary) if options["json"] else in_words(summary))
        if not summary["passed"]:
            sys.exit(1)


def run_apart(auditors: int, seed: int) -> dict[str, Any]:
    """This process's settings name the user's own servers, so the drill gets another."""
    command = [sys.executable, "-m", "auditplatform.faults", str(auditors), str(seed)]
    # In its own session, so that Ctrl-C reaches it once, from here.
    with subprocess.Popen(command, cwd=IMPORT_ROOT, stdout=subprocess.PIPE, text=True, start_new_session=True) as drill:
        try:
            printed, _ = drill.communicate()
        finally:
            drill.terminate()
            drill.wait()  # It stops its servers and removes its home.
    if drill.returncode:
        raise CommandError("The drill could not be run. The cause is above.", returncode=COULD_NOT_RUN)
    return json.loads(printed.splitlines()[-1])
