"""Reports arrive and leave with their rollouts."""

from django.db.models import QuerySet
from django.dispatch import receiver

from lifecycle.bugs.actions.filing import file_reports, withdraw_reports
from rollouts.models import Rollout, RunPart
from rollouts.rows import Row
from rollouts.signals import bug_reports_found, removing_rollouts


@receiver(bug_reports_found)
def on_reports_found(part: RunPart, rows: list[Row], **_: object) -> None:
    file_reports(part, rows)


@receiver(removing_rollouts)
def on_removal(rollouts: QuerySet[Rollout], part: RunPart, **_: object) -> None:
    withdraw_reports(rollouts, part)
