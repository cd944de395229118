from collections.abc import Sequence
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from knox.models import AuthToken

from accounts.access import require
from accounts.models import User
from accounts.trail import record
from scopes.access import may
from scopes.models import Environment, Token


@transaction.atomic
def create_token(
    *, actor: User, name: str, kind: str, environments: Sequence[Environment] = (), days: int = 90
) -> tuple[Token, str]:
    """Returns the secret too, which is not stored. A researcher's token with no environments covers them all."""
    require(actor.is_researcher and all(may(actor, environment) for environment in environments))
    if kind not in Token.Kind.values:
        raise ValidationError("Choose what the token is for.")
    if kind == Token.Kind.TRAINER and not environments:
        raise ValidationError("Tick the environments that the trainer may send rollouts to.")
    hashed, secret = AuthToken.objects.create(actor, timedelta(days=days))
    token = Token.objects.create(
        secret=hashed, owner=actor, name=name, kind=kind, all_environments=not environments, expires_at=hashed.expiry
    )
    token.environments.set(environments)
    record(actor, "token.created", token, role=kind, expires_at=token.expires_at)
    return token, secret


@transaction.atomic
def revoke_token(*, actor: User, token: Token) -> None:
    require(token.owner_id == actor.pk)
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        AuthToken.objects.filter(token=token).delete()
        record(actor, "token.revoked", token)
