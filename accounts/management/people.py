from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.core.management.base import CommandError

from accounts.models import User


@contextmanager
def acting_on(email: str) -> Iterator[User]:
    """The account that a command names. An action's refusal becomes the command's error."""
    user = User.objects.filter(email__iexact=email).first()
    if user is None:
        raise CommandError(f"No account has the address {email}.")
    try:
        yield user
    except ValidationError as error:
        raise CommandError(" ".join(error.messages)) from None
