"""Warnings before a grant or a token expires."""

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from accounts.notifications.actions import notify
from accounts.vetting.expiry import claim_unwarned, ending_soon
from scopes.models import Grant, Token
from scopes.people import researchers_of


def expiring_grants() -> QuerySet[Grant]:
    return ending_soon(Grant.objects.filter(revoked_at=None, user__is_active=True))


@transaction.atomic
def warn_of_grants() -> None:
    grants = claim_unwarned(expiring_grants().select_related("user", "environment__tier"))
    for grant in grants:
        key = f"grant-expires:{grant.pk}:{grant.expires_at.isoformat()}"
        notify([grant.user], key=key, headline="Your access to a task ends soon", path=reverse("home"))
    # One note for each environment and day, since a team's grants end together.
    for environment, day in {(grant.environment, grant.expires_at.date()) for grant in grants}:
        notify(
            researchers_of(environment),
            key=f"grants-expire:{environment.pk}:{day}",
            headline="Someone’s access to an environment ends soon",
            path=reverse("grants", args=[environment.public_id]),
        )


@transaction.atomic
def warn_of_tokens() -> None:
    tokens = Token.objects.filter(revoked_at=None, owner__is_active=True, owner__is_researcher=True)
    for token in claim_unwarned(ending_soon(tokens).select_related("owner")):
        headline = "One of your API tokens expires soon"
        notify([token.owner], key=f"token-expires:{token.pk}", headline=headline, path=reverse("tokens"))
