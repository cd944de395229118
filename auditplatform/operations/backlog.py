"""How much work waits for the workers. Counts only: whoever reads them may have no clearance."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from accounts.models.heartbeats import BacklogSample
from accounts.notifications.access import awaiting_mail
from accounts.notifications.mail import mail_is_configured
from accounts.webhooks.models import Delivery
from auditplatform.celery import app
from reviews.models import Assignment
from rollouts.models import Import
from rollouts.monitoring import scanning
from rollouts.uploads.jobs import UNFINISHED
from rollouts.uploads.models import Upload

REMEMBERED = timedelta(minutes=10)
WORK = {
    "verdicts": "Verdicts to count",
    "imports": "Uploads to read",
    "monitors": "Runs that monitors have yet to finish",
    "emails": "E-mails to send",
    "webhooks": "Webhook messages to send",
}


def work_due() -> dict[str, int]:
    uploads = Upload.objects.filter(state=Upload.State.WAITING)
    return {
        "verdicts": Assignment.objects.filter(unweighed=True).count(),
        "imports": uploads.count() + Import.objects.filter(UNFINISHED).count(),
        "monitors": scanning.behind().count(),
        "emails": awaiting_mail().count() if mail_is_configured() else 0,
        "webhooks": Delivery.objects.filter(next_try_at__isnull=False, webhook__removed_at=None).count(),
    }


def queue_lengths() -> dict[str, int] | None:
    """None if Redis does not answer."""
    try:
        with app.connection_for_read(transport_options={"socket_timeout": 1}) as broker:
            broker.ensure_connection(max_retries=0)
            return {name: broker.default_channel.queue_declare(name).message_count for name in settings.JOB_QUEUES}
    except (OperationalError, RedisError, OSError):
        return None


def take_sample() -> None:
    """Once a minute, by whichever process comes first."""
    minute = timezone.now().replace(second=0, microsecond=0)
    if not BacklogSample.objects.filter(minute=minute).exists():
        waiting = {"work": work_due(), "queues": queue_lengths() or {}}
        BacklogSample.objects.bulk_create([BacklogSample(minute=minute, waiting=waiting)], ignore_conflicts=True)
        BacklogSample.objects.filter(minute__lt=minute - REMEMBERED).delete()


def recent_samples() -> list[BacklogSample]:
    """Oldest first."""
    return list(BacklogSample.objects.filter(minute__gte=timezone.now() - REMEMBERED).order_by("minute"))
