from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.actions.second_factors import reset_second_factor
from accounts.management.people import acting_on


class Command(BaseCommand):
    help = "Remove someone's authenticator app and recovery codes, for when no admin can do it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        with acting_on(email) as user:
            if not reset_second_factor(actor=None, user=user):
                raise CommandError(f"{user.email} has no second factor.")
        self.stdout.write(f"{user.email} is signed out everywhere, and can sign in without a code to set up a new app.")
