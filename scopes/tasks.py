from celery import shared_task

from accounts.vetting.expiry import warn_of_invitations, warn_of_vettings
from scopes.expiry import warn_of_grants, warn_of_tokens


@shared_task
def sweep() -> None:
    """Warns of all that expires soon. With nothing due, it is one query for each kind."""
    warn_of_vettings()
    warn_of_grants()
    warn_of_tokens()
    warn_of_invitations()
