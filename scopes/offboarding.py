"""A leaver's grants and tokens."""

from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from accounts.access import live_secrets
from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from scopes.actions.tokens import revoke_tokens_of
from scopes.models import Role
from scopes.people import researchers_of


@receiver(listing_holdings)
def access(user: User, **_: object) -> list[Holding]:
    grants = user.grants.filter(revoked_at=None)  # Expired ones too, since those can be extended.

    def revoke_grants(actor: User) -> None:
        now = timezone.now()
        for grant in grants.select_related("environment__tier"):
            environment = grant.environment
            record(actor, "grant.revoked", user, role=Role(grant.role).label, environment=environment.public_id)
            # Escalations, signatures and scope questions wait on a role, which someone else may have to be given.
            if grant.expires_at > now:
                notify(
                    researchers_of(environment),
                    key=f"left:{user.pk}:{user.session_epoch}:{environment.pk}",
                    headline="Someone with a role in an environment has left, and may need replacing",
                    path=reverse("grants", args=[environment.public_id]),
                )
        grants.update(revoked_at=now)

    return [
        Holding(
            "grants",
            "Grants to environments",
            "Revoked. The researchers are told, so that they can fill the role",
            grants.count(),
            revoke_grants,
        ),
        Holding(
            "tokens",
            "API tokens, and keys to findings",
            "Revoked. A trainer that uses one needs another",
            live_secrets(user).count(),
            lambda actor: revoke_tokens_of(actor=actor, user=user),
        ),
    ]
