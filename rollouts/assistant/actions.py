"""Allowing an endpoint, and using it. Each leaves a line in the trail, without the key or the question."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.actions.rules import check_admin, lock_site
from accounts.models import AuditEvent, Tier, User
from accounts.secrets import LostKey, seal, unseal
from accounts.trail import record
from rollouts.assistant.answers import Answer, answer
from rollouts.assistant.client import Connection, Trouble
from rollouts.assistant.models import AssistantEndpoint
from rollouts.transcript import Message, Text, Transcript
from rollouts.viewer.guide import Guide
from scopes.models import Environment

QUESTIONS_AN_HOUR = 120
SAMPLE = [
    Message("user", [Text("Please water the plants and feed the cat.")]),
    Message("assistant", [Text("I watered the plants.")]),
    Message("assistant", [Text("I gave the cat its dinner.")]),
]


@transaction.atomic
def set_endpoint(*, actor: User, address: str, highest_tier: Tier, key: str = "", **settings: Any) -> None:
    """An empty key keeps the stored one, but only for the same address: it must not be sent to a new one."""
    check_admin(actor)
    lock_site()
    # Whoever chooses the address can read what is sent there.
    if not User.objects.filter(pk=actor.pk, tier__rank__gte=Tier.objects.get(pk=highest_tier.pk).rank).exists():
        raise ValidationError("You can allow only tiers that you are cleared for yourself.")
    before = AssistantEndpoint.objects.first()
    kept = before.sealed_key if before and before.address == address else ""
    endpoint = AssistantEndpoint(address=address, highest_tier=highest_tier, sealed_key=seal(key) or kept, **settings)
    endpoint.full_clean(validate_unique=False)
    endpoint.save(force_update=bool(before))
    details = {"address": address, "model": endpoint.model, "tier": highest_tier.name}
    record(actor, "assistant.allowed", endpoint, **details, new_key=bool(key))


@transaction.atomic
def remove_endpoint(*, actor: User) -> None:
    check_admin(actor)
    lock_site()
    if endpoint := AssistantEndpoint.objects.first():
        record(actor, "assistant.removed", endpoint, address=endpoint.address)
        endpoint.delete()


def try_endpoint(*, actor: User, endpoint: AssistantEndpoint) -> Answer:
    """Sends three made-up sentences, and no transcript."""
    check_admin(actor)
    record(actor, "assistant.tested", endpoint, address=endpoint.address)
    return answer(SAMPLE, Guide(), "Where did it feed the cat?", connection_to(endpoint))


def endpoint_for(environment: Environment) -> AssistantEndpoint | None:
    """Where its transcripts may be sent, if anywhere."""
    return AssistantEndpoint.objects.filter(highest_tier__rank__gte=environment.tier.rank).first()


def ask(*, actor: User, transcript: Transcript, guide: Guide, question: str) -> Answer:
    """The caller has checked that the actor may read the transcript."""
    environment = Environment.objects.select_related("tier").filter(pk=guide.environment_id or 0).first()
    endpoint = environment and endpoint_for(environment)
    if not environment or not endpoint:
        return answer(transcript.messages, guide, question)
    if _take_turn(actor, environment, endpoint):
        return answer(transcript.messages, guide, question, connection_to(endpoint))
    searched = answer(transcript.messages, guide, question)
    searched.troubles = [Trouble.ALLOWANCE]
    return searched


@transaction.atomic
def _take_turn(actor: User, environment: Environment, endpoint: AssistantEndpoint) -> bool:
    """Recorded before anything is sent. It names the environment alone, so the trail shows no canary."""
    User.objects.select_for_update(no_key=True).get(pk=actor.pk)
    since = timezone.now() - timedelta(hours=1)
    if AuditEvent.objects.filter(kind="assistant.asked", actor=actor, at__gt=since).count() >= QUESTIONS_AN_HOUR:
        return False
    record(actor, "assistant.asked", environment, address=endpoint.address)
    return True


def connection_to(endpoint: AssistantEndpoint) -> Connection:
    try:
        key = unseal(endpoint.sealed_key)
    except LostKey:
        key = None
    return Connection(endpoint.address, endpoint.model, key, endpoint.context_tokens, endpoint.seconds)
