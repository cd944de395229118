"""What the two commands share. Both act for a person, since a scope has an author and tags have readers."""

from django.core.management.base import CommandError, CommandParser

from accounts.models import User
from rollouts.printable import printable

VIA = "a command"


def add_actor_argument(parser: CommandParser) -> None:
    parser.add_argument("--as", dest="email", metavar="EMAIL", help="The researcher who acts, if there are several.")


def acting_researcher(email: str | None) -> User:
    researchers = User.objects.filter(is_researcher=True, is_active=True)
    found = list(researchers.filter(email__iexact=email) if email else researchers[:2])
    if len(found) == 1:
        return found[0]
    if email:
        raise CommandError(f"No active researcher has the address “{printable(email)}”.")
    raise CommandError("Say which researcher acts, with --as EMAIL." if found else "Create the first account first.")
