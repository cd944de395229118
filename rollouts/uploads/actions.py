import logging
import shutil
import tempfile
from datetime import timedelta
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import get_random_string

from accounts.models import User
from rollouts.actions import claim, finish_import, run_import, start_import
from rollouts.formats import Report, read_files
from rollouts.models import Import
from rollouts.uploads.bundle import Index, unbundle
from scopes.access import environments_for
from scopes.actions import create_environment
from scopes.models import Environment

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)
MAX_ATTEMPTS = 5  # A file that kills the worker every time must not do so for ever.
UNFINISHED = Q(state__in=[Import.State.WAITING, Import.State.RUNNING])


def accept_upload(
    *,
    actor: User,
    environment: Environment | None,
    environment_name: str,
    run_name: str,
    name: str,
    bundle: File,
    index: Index,
) -> Import:
    """Without an environment, it goes into the one of that name that the uploader can see, or else a new one."""
    stored = default_storage.save(f"imports/{get_random_string(24)}", bundle)
    try:
        with transaction.atomic():
            # A double click must not create the environment twice.
            User.objects.select_for_update(no_key=True).get(pk=actor.pk)
            environment = (
                environment
                or environments_for(actor).filter(Q(name=environment_name) | Q(slug=environment_name)).first()
                or create_environment(actor=actor, name=environment_name)
            )
            job = start_import(actor=actor, environment=environment, run_name=run_name, name=name)
            job.upload, job.upload_index = stored, index
            job.save(update_fields=["upload", "upload_index"])
    except Exception:
        default_storage.delete(stored)
        raise
    return job


def work_on(import_id: int) -> None:
    """Take an import one stage on: read it, or clear up after it. Does nothing while another process has it."""
    job = Import.objects.filter(pk=import_id).first()
    if job is None:
        return
    with claim(job) as claimed:
        if not claimed:
            return
        job.refresh_from_db()
        # Named after the import, so that what a killed worker left is found again.
        scratch = Path(tempfile.gettempdir(), f"auditplatform-{job.public_id}")
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            if not job.is_finished:
                _read_upload(job, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        if job.upload:
            job.upload.delete(save=False)
            Import.objects.filter(pk=job.pk).update(upload="", upload_index=[])


def _read_upload(job: Import, scratch: Path) -> None:
    report = Report()
    if not job.upload:
        return _give_up(job, report, "The command was stopped before it finished. Run it again to add the rest.")
    if job.attempts >= MAX_ATTEMPTS:
        return _give_up(job, report, "The import was cut off too many times. Upload the files again to add the rest.")
    Import.objects.filter(pk=job.pk).update(attempts=F("attempts") + 1, state=Import.State.RUNNING)
    try:
        scratch.mkdir(mode=0o700)
        entries = unbundle(job.upload, job.upload_index, scratch)
        run_import(job, read_files(entries, job.name, report, scratch), report)
    except (InterfaceError, OperationalError):
        raise  # The database is away, and the sweep will try again.
    except Exception:
        logger.exception("Import %s failed", job.public_id)
        _give_up(job, report, "The server could not finish this import. Its log has the cause.")
    return None


def _give_up(job: Import, report: Report, message: str) -> None:
    report.problem(job.name, None, message)
    finish_import(job, report, failed=True)


def take_due() -> list[int]:
    """Imports that nobody seems to be working on. Each is handed out once per silence, so no queue piles up."""
    now = timezone.now()
    due = Import.objects.filter(UNFINISHED | ~Q(upload=""), touched_at__lt=now - SILENCE)
    ids = list(due.values_list("pk", flat=True))
    Import.objects.filter(pk__in=ids).update(touched_at=now)
    return ids
