import json
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from lifecycle.exchange.access import named_in
from lifecycle.exchange.actions.imports import import_document
from lifecycle.exchange.commands import VIA, acting_researcher, add_actor_argument
from lifecycle.exchange.document import read_file, text_of
from lifecycle.exchange.report import Report
from lifecycle.exchange.yamltext import LARGEST
from rollouts.printable import printable


class Command(BaseCommand):
    help = "Creates or updates an environment from its YAML file. A change to a scope in use becomes a proposal."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        add_actor_argument(parser)
        parser.add_argument("--note", default="", help="Why the scope changes, such as a commit's message.")
        parser.add_argument("--dry-run", action="store_true", help="Report what would change, and save nothing.")
        parser.add_argument("--json", action="store_true", help="Report as one JSON object.")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, path = acting_researcher(options["email"]), options["path"]
        try:
            with path.open("rb") as file:
                document = read_file(text_of(file.read(LARGEST + 1)))
            report = import_document(
                actor=actor,
                document=document,
                environment=named_in(document, actor),
                via=VIA,
                note=options["note"],
                dry_run=options["dry_run"],
            )
        except OSError as error:
            raise CommandError(printable(f"{path}: {error.strerror}.")) from None
        except ValidationError as error:
            raise CommandError("\n".join(printable(f"{path}: {cause}") for cause in error.messages)) from None
        lines = [json.dumps(report.as_data())] if options["json"] else _lines(report)
        self.stdout.write("\n".join(map(printable, lines)))


def _lines(report: Report) -> list[str]:
    lines = []
    for difference in report.all_differences():
        lines += [
            f"{difference.section}: {difference.name}",
            *(f"  {mark} {text}" for mark, text in difference.lines()),
        ]
    page = report.as_data()["proposal_page"]
    return [*lines, *report.notices, report.summary(), *([f"The proposal: {page}"] if page else [])]
