import io
import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from lifecycle.exchange.commands import VIA, acting_researcher, add_actor_argument
from lifecycle.exchange.exports import export_file
from rollouts.printable import printable
from scopes.access import environments_for


class Command(BaseCommand):
    help = "Writes an environment's settings, design and learning scope to standard output as YAML."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG", help="The environment's short name.")
        add_actor_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        actor = acting_researcher(options["email"])
        environment = environments_for(actor).filter(slug=options["slug"]).first()
        if environment is None:
            raise CommandError(f"There is no environment “{printable(options['slug'])}” within {actor}'s clearance.")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # Whatever the locale says.
        self.stdout.write(export_file(actor=actor, environment=environment, via=VIA))
