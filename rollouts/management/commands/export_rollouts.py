import io
import os
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts import trail
from rollouts.export import native_lines
from rollouts.models import Rollout, Run
from rollouts.printable import printable, printable_json


class Command(BaseCommand):
    help = "Writes a run's rollouts to standard output as native JSON Lines, in import order."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--run", required=True, metavar="NAME")
        parser.add_argument("--environment", metavar="SLUG", help="Only the rollouts of this environment.")

    def handle(self, *args: Any, **options: Any) -> None:
        run = Run.objects.filter(name=options["run"]).first()
        if run is None:
            raise CommandError(f"There is no run named “{printable(options['run'])}”.")
        parts = run.parts.all()
        if options["environment"]:
            parts = parts.filter(environment__slug=options["environment"])
            if not parts:
                raise CommandError(f"The run has no rollouts in “{printable(options['environment'])}”.")
        trail.record(None, "run.exported", run)

        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale says.
        try:
            for line in native_lines(Rollout.objects.filter(part__in=parts)):
                self.stdout.write(printable_json(line.decode()))
            self.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would fail again when it flushes on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
