from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts.actions import first_account_link


class Command(BaseCommand):
    help = "Print the path of the one-time link that creates the first account, where `serve` is not used."

    def handle(self, *args: Any, **options: Any) -> None:
        link = first_account_link()
        if link is None:
            raise CommandError("There is an account already. Ask an admin for an invitation.")
        self.stdout.write(link)
