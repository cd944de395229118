from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts.actions import set_clearance
from accounts.management.people import acting_on
from accounts.models import Tier


class Command(BaseCommand):
    help = "Set someone's clearance, for when no admin is cleared high enough to give it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("tier", help="The tier's name.")

    def handle(self, *, email: str, tier: str, **options: Any) -> None:
        chosen = Tier.objects.filter(name__iexact=tier).first()
        if chosen is None:
            raise CommandError(f"There is no tier {tier}. Use one of: {', '.join(map(str, Tier.objects.all()))}.")
        with acting_on(email) as user:
            set_clearance(actor=None, user=user, tier=chosen)
        self.stdout.write(f"{user.email} is cleared for {chosen}.")
