from celery import shared_task

from findings.gates import sweep as gates
from findings.report import sweep as reports
from findings.rollback import sweep as rollback


@shared_task
def sweep() -> None:
    gates.sweep()
    rollback.sweep()
    reports.sweep()
