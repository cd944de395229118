from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.actions import make_password_link
from accounts.models import User


class Command(BaseCommand):
    help = "Print the path of a one-time link that sets a new password, for when no admin can sign in."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *, email: str, **options: Any) -> None:
        user = User.objects.filter(email__iexact=email).first()
        if user is None:
            raise CommandError(f"No account has the address {email}.")
        try:
            self.stdout.write(make_password_link(actor=None, user=user))
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from None
