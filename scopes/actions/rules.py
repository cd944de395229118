"""Checks that several actions share."""

from django.core.exceptions import ValidationError

from accounts.models import User
from scopes.access import environments_for
from scopes.models import Environment, Role


def lock_environment(actor: User, environment: Environment, *roles: Role) -> Environment:
    """A fresh, locked copy for a cleared researcher or a holder of one of the roles.

    The lock leaves the key alone, so imports and reviews that point at the row do not wait.
    """
    lockable = environments_for(actor, *roles).select_for_update(of=["self"], no_key=True)
    locked = lockable.filter(pk=environment.pk).first()
    if locked is None:
        raise ValidationError("You do not have the right to change this environment.")
    return locked


def lock_unchecked(environment_id: int) -> Environment:
    """The same lock, for a caller that has checked access or acts for nobody."""
    return Environment.objects.select_for_update(no_key=True).get(pk=environment_id)


class NewerVersionError(ValidationError):
    """Someone else saved a version after the one that this edit started from."""

    def __init__(self, number: int, author: User | None) -> None:
        super().__init__(
            f"{author or 'An import'} saved version {number} while you were editing. Yours is not saved yet, and all "
            "that you typed is still here. Compare it with theirs, then save again."
        )
        self.number = number
