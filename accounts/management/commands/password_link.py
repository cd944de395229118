from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from accounts.actions import make_password_link
from accounts.management.people import acting_on


class Command(BaseCommand):
    help = "Print the path of a one-time link that sets a new password, for when no admin can sign in."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        with acting_on(email) as user:
            self.stdout.write(make_password_link(actor=None, user=user))
