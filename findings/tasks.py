from celery import shared_task

from findings.gates import sweep as gates
from findings.rollback import sweep as rollback


@shared_task
def sweep() -> None:
    gates.sweep()
    rollback.sweep()
