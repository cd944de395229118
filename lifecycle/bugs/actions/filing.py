"""Taking in the reports that an import found, and letting go of them when it is removed."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts.notifications.actions import notify
from accounts.trail import record
from lifecycle.bugs.access import judges_of
from lifecycle.bugs.actions import freezing
from lifecycle.bugs.actions.duplicates import Sorter
from lifecycle.bugs.actions.outcomes import status_on_joining
from lifecycle.bugs.models import Bug, BugPolicy, BugReport, Judgement
from lifecycle.bugs.rewards import rewards_for
from rollouts.formats.report import storable
from rollouts.models import Rollout, RunPart
from rollouts.rows import Row
from scopes.actions.rules import lock_unchecked
from scopes.models import Environment


def file_reports(part: RunPart, rows: list[Row]) -> None:
    if not RunPart.objects.filter(pk=part.pk).exists():
        return  # A planted copy reports nothing.
    environment = lock_unchecked(part.environment_id)
    policy = BugPolicy.of(environment)
    sorter = Sorter(environment, policy.duplicates_per_decision)
    deadline = timezone.now() + timedelta(minutes=policy.deadline_minutes)
    lower_is_better = environment.lower_is_better
    best = environment.lowest_reward if lower_is_better else environment.highest_reward
    reports = []
    for row in rows:
        assert row.bug_report
        text = storable(row.bug_report.text)
        bug = sorter.bug_for(text, row.reward)
        # The trainer's own number, whatever the environment has since chosen to chart.
        original = row.reward if row.record.reward is None else row.record.reward
        reports.append(
            BugReport(
                environment=environment,
                bug=bug,
                rollout_id=row.key,
                text=text,
                is_deliberate=row.bug_report.is_deliberate,
                original_reward=original,
                deadline=deadline,
                default=policy.default,
                rewards=rewards_for(
                    original, bonus=policy.bonus, penalty=policy.penalty, best=best, lower_is_better=lower_is_better
                ),
                status=status_on_joining(bug),
            )
        )
    BugReport.objects.bulk_create(reports)
    Bug.objects.bulk_update({report.bug for report in reports if report.bug.unseen}, ["unseen"])
    record(None, "environment.bug_reports_filed", environment, reports=len(reports), new_bugs=len(sorter.opened))
    if any(bug.state == Bug.State.WAITING for bug in sorter.opened):
        ask_for_judges(environment)


def ask_for_judges(environment: Environment) -> None:
    """Once, until someone has judged or the day has changed."""
    freezing.on_filing(environment)
    judged = Judgement.objects.filter(bug__environment=environment).count()
    notify(
        judges_of(environment),
        key=f"bugs:{environment.public_id}:{timezone.localdate()}:{judged}",
        headline="A model has reported a bug, and training waits for your decision.",
        path=reverse("bug-reports", args=[environment.public_id]),
    )


def withdraw_reports(rollouts: QuerySet[Rollout], part: RunPart) -> None:
    reports = BugReport.objects.filter(rollout__in=rollouts)
    if not reports.exists():
        return
    environment = lock_unchecked(part.environment_id)
    bugs = Bug.objects.filter(pk__in=set(reports.values_list("bug", flat=True)))
    if bugs.filter(Q(judgements__isnull=False) | Q(pk__in=environment.bugs.values("merged_into"))).exists():
        raise ValidationError(
            "People have judged bug reports in this import, so it cannot be removed. Import the right files into a "
            "new run instead."
        )
    reports.delete()
    bugs.filter(reports=None).delete()
    for bug in bugs.all():
        first = bug.reports.earliest("pk")
        bugs.filter(pk=bug.pk).update(claim=first.text, score=first.rollout.reward)
    freezing.lift_if_none_waits(environment)
