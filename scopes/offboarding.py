"""A leaver's grants and tokens."""

from django.db.models.functions import Now
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from accounts.actions.offboarding import Holding, listing_holdings
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from scopes.models import Role, Token


@receiver(listing_holdings)
def access(user: User, **_: object) -> list[Holding]:
    grants = user.grants.filter(revoked_at=None)  # Expired ones too, since those can be extended.
    tokens = user.tokens.filter(revoked_at=None, expires_at__gt=Now())
    researchers = User.objects.filter(is_active=True, is_researcher=True)

    def revoke_grants(actor: User) -> None:
        now = timezone.now()
        for grant in grants.select_related("environment__tier"):
            environment = grant.environment
            record(actor, "grant.revoked", user, role=Role(grant.role).label, environment=environment.public_id)
            # Escalations, signatures and scope questions wait on a role, which someone else may have to be given.
            if grant.expires_at > now:
                notify(
                    researchers.filter(tier__rank__gte=environment.tier.rank),
                    key=f"left:{user.pk}:{user.session_epoch}:{environment.pk}",
                    headline="Someone with a role in an environment has left, and may need replacing",
                    path=reverse("grants", args=[environment.public_id]),
                )
        grants.update(revoked_at=now)

    def revoke_tokens(actor: User) -> None:
        for token in tokens:
            record(actor, "token.revoked", token)
            if token.kind == Token.Kind.TRAINER and (top := token.environments.order_by("tier__rank").last()):
                notify(
                    researchers.filter(tier__rank__gte=top.tier.rank),
                    key=f"token-left:{token.pk}",
                    headline="A trainer’s token was revoked because its owner has left",
                    path=reverse("tokens"),
                    urgent=True,
                )
        tokens.update(revoked_at=timezone.now())
        AuthToken.objects.filter(user=user).delete()

    return [
        Holding(
            "grants",
            "Grants to environments",
            "Revoked. The researchers are told, so that they can fill the role",
            grants.count(),
            revoke_grants,
        ),
        Holding(
            "tokens", "API tokens", "Revoked. A trainer that uses one needs another", tokens.count(), revoke_tokens
        ),
    ]
