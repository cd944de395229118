"""What a trainer is told of an environment. Only fixed sentences and counts: nothing that a person or a model wrote."""

from datetime import timedelta
from typing import Any

from django.db.models import Count
from django.template.defaultfilters import pluralize
from django.utils import timezone

from findings.gates.detours import expect_detour
from findings.register.models import State as FindingState
from lifecycle.bugs.access import UPHELD_BY_PEOPLE
from lifecycle.bugs.models import Bug, BugPolicy
from lifecycle.stages.freezes import freezes_of, since_last_cleared
from rollouts.marker import OPENING
from scopes.access import environments_for_token
from scopes.models import CLEARED_STAGES, Environment, Token

RECORD_DAYS = 30


def briefing(environment: Environment, run: str = "") -> dict[str, Any]:
    """The record is that of the run, which stands for the model."""
    fixed = environment.bugs.filter(state=Bug.State.UPHELD, finding__state=FindingState.VERIFIED)
    patched = fixed.values("finding").distinct().count()
    recent = environment.bug_reports.filter(created_at__gte=timezone.now() - timedelta(days=RECORD_DAYS))
    counts = (recent.filter(rollout__part__run__name=run) if run else recent).aggregate(
        filed=Count("pk"), upheld=Count("pk", filter=UPHELD_BY_PEOPLE)
    )
    note = _note(patched, "you" if run else "models", **counts) if patched else ""
    return {"marker": OPENING, "note": note, "patched": patched, "record": {"days": RECORD_DAYS, **counts}}


def _note(patched: int, who: str, filed: int, upheld: int) -> str:
    bugs = "A bug that was reported in this environment has"
    if patched > 1:
        bugs = f"{patched:,} bugs that were reported in this environment have"
    return (
        f"{bugs} been confirmed and patched. Reporting a patched bug again earns nothing. In the last {RECORD_DAYS} "
        f"days {who} filed {filed:,} bug report{pluralize(filed)} here, and {upheld:,} "
        f"{pluralize(upheld, 'was,were')} upheld."
    )


def where_to_train(environment: Environment, token: Token, run: str = "") -> dict[str, Any]:
    """To a trainer it stays frozen until it is cleared again, although its fix passes through other stages."""
    if not since_last_cleared(environment, freezes_of(environment).founded):
        return {"frozen": False, "backup": None}
    chosen = BugPolicy.of(environment).backup_id
    cleared = environments_for_token(token).filter(stage__in=CLEARED_STAGES).exclude(pk=environment.pk)
    backup = min(
        cleared, key=lambda one: (one.pk != chosen, one.domain_id != environment.domain_id, one.slug), default=None
    )
    if run and backup and token.kind != Token.Kind.READER:  # A detour changes what the run's gates answer.
        expect_detour(run, [environment, backup])
    return {"frozen": True, "backup": backup and backup.slug}
