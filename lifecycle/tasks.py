from celery import shared_task

from lifecycle.bugs.actions.outcomes import apply_defaults
from lifecycle.bugs.models import BugReport


@shared_task
def sweep() -> None:
    apply_defaults(BugReport.objects.all())
