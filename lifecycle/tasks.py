from celery import shared_task

from lifecycle.bugs.models import BugReport
from lifecycle.bugs.outcomes import apply_defaults


@shared_task
def sweep() -> None:
    apply_defaults(BugReport.objects.all())
