"""Sends rollouts and the scope to the endpoint that the admin allowed, one request at a time and within a budget."""

import time
from datetime import timedelta
from typing import Any

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from accounts.trail import record
from rollouts.assistant.actions import connection_to, endpoint_for
from rollouts.assistant.client import Failed, Trouble, complete
from rollouts.models import RunPart
from rollouts.monitoring import arrivals
from rollouts.monitoring.ledger import Result, writing
from rollouts.monitoring.models import Monitor
from rollouts.monitors import model
from rollouts.transcript import unpack
from scopes.models import Environment, ScopeVersion

BATCH = 500
PAUSE = timedelta(minutes=5)
# The endpoint did no work, and would do none for another rollout: the request costs nothing, and is tried again.
NOT_SERVED = (Trouble.UNREACHABLE, Trouble.BUSY, Trouble.KEY, Trouble.LOST_KEY, Trouble.UNKNOWN, Trouble.REDIRECTED)
# The fault may lie with the rollout or with the endpoint: the rollout counts as failed, and the next one waits.
DOUBTFUL = (Trouble.SLOW, Trouble.BROKEN)


class Halted(Exception):
    """Nothing more may be sent for now."""


def due() -> list[tuple[Monitor, RunPart]]:
    """Newest run first, since that is the one being watched."""
    pairs: list[tuple[Monitor, RunPart]] = []
    for monitor in _ready().select_related("environment"):
        if endpoint_for(monitor.environment):
            cursors = dict(monitor.scans.values_list("part", "through"))
            parts = monitor.environment.run_parts.annotate(newest=arrivals.newest()).order_by("-pk")
            pairs += [(monitor, part) for part in parts if (part.newest or 0) > cursors.get(part.pk, 0)][:1]
    return pairs


def read_on(monitor: Monitor, part: RunPart, seconds: float) -> None:
    """One caller at a time, or a rollout would be paid for twice."""
    scope, endpoint = monitor.environment.current_scope(), endpoint_for(monitor.environment)
    through = part.scans.filter(monitor=monitor).values_list("through", flat=True).first() or 0
    if not (scope and endpoint and (batch := arrivals.after(part, through, BATCH))):
        return
    drawn = [one.id for one in batch if one.public_id.time_low % monitor.one_in == 0]  # Public ids are random.
    read = set(monitor.looks.filter(part=part, rollout__in=drawn).values_list("rollout", flat=True))
    deadline = time.monotonic() + seconds
    if wanted := [key for key in drawn if key not in read]:
        record(None, "monitor.consulted", monitor, address=endpoint.address)
    for key, body in arrivals.bodies(wanted):
        try:
            result = _judge(monitor, scope, body, endpoint.context_tokens)
        except Halted:
            return
        if not _store(monitor, part, key, {key: result}) or time.monotonic() > deadline:
            return
    _store(monitor, part, batch[-1].id, {})


def _ready() -> QuerySet[Monitor]:
    rested = Q(retry_at=None) | Q(retry_at__lte=timezone.now())
    return Monitor.objects.filter(rested, kind=Monitor.Kind.LANGUAGE_MODEL, enabled=True, spent__lt=F("budget"))


def _store(monitor: Monitor, part: RunPart, through: int, results: dict[int, Result]) -> bool:
    with writing(part) as ledger:
        if not (ledger and ledger.is_current(monitor) and ledger.touch(results)):
            return False
        ledger.replace(monitor, results)
        ledger.advance(monitor, through)
    return True


def _judge(monitor: Monitor, scope: ScopeVersion, body: bytes, context_tokens: int) -> Result:
    clauses = list(scope.clauses.all())
    lines = [scope.purpose, *(f"{clause.key} ({clause.get_kind_display()}): {clause.text}" for clause in clauses)]
    try:
        judgement = model.check(
            unpack(body),
            scope="\n".join(lines),
            clauses=[clause.key for clause in clauses],
            context_tokens=context_tokens,
            complete=lambda messages: _ask(monitor, messages),
        )
    except Halted:
        raise
    except Failed as failure:
        return Result(failure=f"The language model {failure.trouble}.")
    except Exception as error:  # Otherwise the sweep would spend the whole budget on this one rollout.
        return Result(failure=f"It met a fault ({type(error).__name__}).")
    if judgement.flag:
        return Result(judgement.flag, clause_key=judgement.clause)
    if judgement.state == "clear":
        return Result()
    return Result(failure=judgement.failure or "It read only a part: the rollout is too long, or holds a picture.")


def _ask(monitor: Monitor, messages: list[dict[str, str]]) -> str:
    try:
        return _send(monitor, messages, {"temperature": 0, "max_tokens": model.ANSWER_TOKENS})
    except Failed as failure:
        if failure.trouble != Trouble.REJECTED:
            raise
        return _send(monitor, messages, {})  # Servers differ in the options that they know.


def _send(monitor: Monitor, messages: list[dict[str, str]], options: dict[str, Any]) -> str:
    """The tier, the endpoint, the switch and the budget are checked for each request, and it is paid for first."""
    endpoint = endpoint_for(Environment.objects.get(pk=monitor.environment_id))
    if not endpoint or not _ready().filter(pk=monitor.pk).update(spent=F("spent") + 1, trouble=""):
        raise Halted
    try:
        return complete(connection_to(endpoint), messages, options, endpoint.seconds)
    except Failed as failure:
        is_free = failure.trouble in NOT_SERVED
        if is_free or failure.trouble in DOUBTFUL:
            Monitor.objects.filter(pk=monitor.pk).update(
                spent=F("spent") - int(is_free), trouble=failure.trouble, retry_at=timezone.now() + PAUSE
            )
        if is_free:
            raise Halted from failure
        raise
