from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.trail.chain import Head
from accounts.trail.checking import check

MOST_SHOWN = 50


class Command(BaseCommand):
    help = "Checks that no line of the audit trail was changed, deleted or inserted. Exits with 1 if one was."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--head", action="append", default=[], help="A head that you noted earlier. Repeatable.")

    def handle(self, *, head: list[str], **options: Any) -> None:
        try:
            noted = [Head.parse(text) for text in head]
        except ValueError as error:
            raise CommandError(str(error), returncode=2) from None
        self.shown = 0
        newest, found = check(noted, self.show)
        if found:
            raise CommandError(
                f"The trail is not as it was written. Faults: {found:,}. "
                "If SECRET_KEY has changed, put the earlier key in SECRET_KEY_FALLBACKS and check again."
            )
        if newest is None:
            self.stdout.write("No line is chained yet. The worker's sweep does that.")
            return
        self.stdout.write(f"Lines 1 to {newest.number} are as they were written.")
        if not noted:
            self.stdout.write("Without --head, this cannot show that lines were cut off the end.")
        self.stdout.write(f"Note this head away from the server: {newest}")

    def show(self, fault: str) -> None:
        self.shown += 1
        if self.shown <= MOST_SHOWN:
            self.stdout.write(fault)
