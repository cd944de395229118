from collections.abc import Sequence
from datetime import timedelta
from typing import LiteralString

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from accounts.access import live_secrets, require
from accounts.actions.people import begin_change
from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from scopes.access import live_tokens, may
from scopes.models import Environment, Token
from scopes.people import researchers_of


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


@transaction.atomic
def revoke_tokens_of(*, actor: User, user: User) -> None:
    """For a leak or a leaver: their tokens, and their keys to findings. Any admin may, whatever their clearance."""
    begin_change(actor, user)
    tokens = live_tokens(user)
    for token in tokens:
        record(actor, "token.revoked", token)
        if token.kind == Token.Kind.TRAINER and (top := token.environments.order_by("tier__rank").last()):
            cause: LiteralString = "by an admin" if user.is_active else "because its owner has left"
            notify(
                researchers_of(top),
                key=f"token-revoked:{token.pk}",
                headline=f"A trainer’s token was revoked {cause}",
                path=reverse("tokens"),
                urgent=True,
            )
    tokens.update(revoked_at=timezone.now())
    if count := live_secrets(user).count():
        record(actor, "user.tokens_revoked", user, count=count)
        headline, key = "An admin revoked your API tokens", f"tokens-revoked:{timezone.now()}"
        notify([user], key=key, headline=headline, path="/")
    AuthToken.objects.filter(user=user).delete()
