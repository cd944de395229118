"""A researcher's changes to an environment's monitors. The workers then catch up with every run."""

from typing import Any
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.access import require
from accounts.jobs import enqueue
from accounts.models import User
from accounts.trail import record
from rollouts.assistant.actions import endpoint_for
from rollouts.monitoring import forgetting, patterns, roster, tasks
from rollouts.monitoring.access import monitors_to_change
from rollouts.monitoring.models import Monitor, Scan
from scopes.access import may
from scopes.models import Environment

MOST_ADDED = 50  # Patterns and outside scanners in one environment.


@transaction.atomic
def add_pattern(
    *,
    actor: User,
    environment: Environment,
    name: str,
    pattern: str,
    looks_in: str = patterns.LooksIn.WRITTEN,
    clause_key: str = "",
) -> Monitor:
    require(may(actor, environment))
    patterns.validate(pattern)
    roster.hold(environment.pk)
    same = environment.monitors.filter(name=name, pattern=pattern, looks_in=looks_in, kind=Monitor.Kind.PATTERN)
    return same.first() or add_monitor(
        actor, environment, Monitor.Kind.PATTERN, name, clause_key, pattern=pattern, looks_in=looks_in
    )


def add_monitor(actor: User, environment: Environment, kind: str, name: str, clause_key: str, **more: Any) -> Monitor:
    """The caller has checked access, and holds the environment's monitors."""
    monitors = roster.monitors_of(environment)
    if sum(one.is_added for one in monitors) >= MOST_ADDED:
        raise ValidationError(f"An environment can have {MOST_ADDED} patterns and scanners. Remove one first.")
    key = f"{kind}-{uuid4().hex[:12]}"
    monitor = Monitor(environment=environment, key=key, kind=kind, name=name, clause_key=clause_key, **more)
    monitor.clause_chosen = bool(clause_key)
    _check_name(monitor)
    _check_clause(monitor)
    monitor.save()
    _record(actor, "monitor.added", monitor)
    if kind == Monitor.Kind.PATTERN:
        _catch_up(environment)
    return monitor


@transaction.atomic
def change_monitor(*, actor: User, monitor: Monitor, **choices: Any) -> Monitor:
    """`choices` are among `enabled` and `clause_key`, and for a pattern `name`, `pattern` and `looks_in`."""
    monitor = _locked(actor, monitor)
    changed = {name for name, value in choices.items() if getattr(monitor, name) != value}
    if not changed:
        return monitor
    for name in changed:
        setattr(monitor, name, choices[name])
    if "name" in changed:
        _check_name(monitor)
    if "clause_key" in changed:
        _check_clause(monitor)
        monitor.clause_chosen = True
    if is_new_search := changed & {"pattern", "looks_in"}:
        patterns.validate(monitor.pattern)
        _start_again(monitor)
    monitor.save()
    _record(actor, "monitor.changed", monitor, changed=sorted(changed), enabled=monitor.enabled)
    if is_new_search or "enabled" in changed:
        _catch_up(monitor.environment)
    return monitor


@transaction.atomic
def set_language_model(
    *, actor: User, environment: Environment, enabled: bool, budget: int, one_in: int = 1
) -> Monitor:
    """`budget` counts every request since the monitor was first switched on."""
    require(may(actor, environment))
    roster.hold(environment.pk)
    if enabled and not endpoint_for(environment):
        raise ValidationError("No language model is allowed for this environment's tier. An admin can allow one.")
    if enabled and not environment.current_scope():
        raise ValidationError("Write the learning scope first: it is what the language model checks against.")
    defaults = {"name": "Language model", "kind": Monitor.Kind.LANGUAGE_MODEL, "enabled": False}
    monitor, _ = environment.monitors.get_or_create(key=Monitor.LANGUAGE_MODEL_KEY, defaults=defaults)
    if monitor.one_in != one_in:
        # It goes back for those that it passed over. What it has read is not paid for twice.
        Scan.objects.filter(monitor=monitor).delete()
        monitor.revision += 1
    was_enabled = monitor.enabled
    monitor.enabled, monitor.budget, monitor.one_in, monitor.retry_at = enabled, budget, one_in, None
    monitor.save(update_fields=["enabled", "budget", "one_in", "retry_at", "revision"])
    _record(actor, "monitor.changed", monitor, enabled=enabled, budget=budget, one_in=one_in)
    if enabled != was_enabled and monitor.looks.exists():
        _catch_up(environment)
    enqueue(tasks.ask_language_model)
    return monitor


@transaction.atomic
def scan_again(*, actor: User, monitor: Monitor) -> None:
    monitor = _locked(actor, monitor)
    if monitor.kind == Monitor.Kind.OUTSIDE:
        raise ValidationError("An outside scanner cannot be run from here. Send its results again.")
    if monitor.kind == Monitor.Kind.LANGUAGE_MODEL and monitor.spent >= monitor.budget:
        raise ValidationError("Raise its budget first. Otherwise its flags would go, and none could replace them.")
    _start_again(monitor)
    monitor.save(update_fields=["revision"])
    _record(actor, "monitor.restarted", monitor)
    _catch_up(monitor.environment)


@transaction.atomic
def remove_monitor(*, actor: User, monitor: Monitor) -> None:
    monitor = _locked(actor, monitor)
    if not monitor.is_added:
        raise ValidationError("This monitor cannot be removed. Switch it off instead.")
    _record(actor, "monitor.removed", monitor)
    monitor.delete()
    _catch_up(monitor.environment)


def _locked(actor: User, monitor: Monitor) -> Monitor:
    roster.hold(monitor.environment_id)
    return get_object_or_404(monitors_to_change(actor).select_for_update(no_key=True, of=["self"]), pk=monitor.pk)


def _check_name(monitor: Monitor) -> None:
    if monitor.environment.monitors.exclude(key=monitor.key).filter(name__iexact=monitor.name).exists():
        raise ValidationError(f"Another monitor is already called “{monitor.name}”. Choose another name.")


def _check_clause(monitor: Monitor) -> None:
    scope = monitor.environment.current_scope()
    if monitor.clause_key and not (scope and scope.clauses.filter(key=monitor.clause_key).exists()):
        raise ValidationError(f"The current learning scope has no clause “{monitor.clause_key}”.")


def _start_again(monitor: Monitor) -> None:
    forgetting.forget(monitor=monitor)
    monitor.revision += 1


def _catch_up(environment: Environment) -> None:
    roster.tally_again(environment)
    for part_id in environment.run_parts.values_list("pk", flat=True):
        enqueue(tasks.scan, part_id)


def _record(actor: User, kind: str, monitor: Monitor, **details: Any) -> None:
    """Against the environment, which then counts as worked on and outlives the removal of its import."""
    record(actor, kind, monitor.environment, monitor=str(monitor.public_id), **details)
