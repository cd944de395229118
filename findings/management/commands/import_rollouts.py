"""Adds `--gates` to the command of the `rollouts` app, which may not import gates. Django takes the higher app's."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from findings.gates import answers, folder
from rollouts.formats import Mapping
from rollouts.management.commands import import_rollouts
from rollouts.printable import printable
from rollouts.watching import Round, Watched
from scopes.models import Environment


class Command(import_rollouts.Command):
    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--gates",
            type=Path,
            metavar="FOLDER",
            help="With --watch: when the trainer creates STEP.ask here, keep continue, wait or stop in the file STEP.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["gates"] and not options["watch"]:
            raise CommandError("--gates needs --watch.", returncode=2)
        super().handle(*args, **options)

    def watched(self, options: dict[str, Any]) -> Watched:
        if gates := options["gates"]:
            if options["path"].resolve().is_relative_to(gates.resolve()):
                raise CommandError("Give --gates a folder of its own, in or beside the rollouts' one.", returncode=2)
            try:
                gates.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise CommandError(f"The --gates folder cannot be made: {error.strerror}.", returncode=2) from error
        return Watched(options["path"], leave_out=gates)

    def look(self, watched: Watched, mapping: Mapping, options: dict[str, Any]) -> Round:
        # Listed first, so that whatever the trainer wrote before it asked is imported before it is answered.
        asked = folder.questions(options["gates"]) if options["gates"] else {}
        found = super().look(watched, mapping, options)
        is_writing = any(map(found.is_due, found.unfinished))
        for step, file in asked.items():
            answer = "wait" if is_writing else _answer(options["run"], options["environment"], step)
            try:
                if folder.reply(file, answer):
                    self.stdout.write(f"Step {step:,}: {answer}.")
            except OSError as error:
                raise CommandError(printable(f"{file} cannot be written: {error.strerror}.")) from error
        return found


def _answer(run_name: str, slug: str | None, step: int) -> str:
    named = {"slug": slug} if slug else {"run_parts__run__name": run_name}
    if not (environments := list(Environment.objects.filter(**named))):
        return "wait"  # Nothing has been imported, so nothing can have been checked.
    return answers.answer(actor=None, run_name=run_name, environments=environments, step=step)
