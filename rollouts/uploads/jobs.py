"""What the worker does with an upload: look at the files, import them, and clear up."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import msgspec
from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Q, QuerySet
from django.http import Http404
from django.utils import timezone

from rollouts import locks
from rollouts.actions import claim, finish_import, run_import
from rollouts.formats import Mapping, Problem, Report, read_files
from rollouts.formats.choosing import choose
from rollouts.formats.mapping import preview
from rollouts.formats.reading import opened, read_source
from rollouts.models import Import
from rollouts.removal import remove_import
from rollouts.uploads import actions
from rollouts.uploads.models import Upload
from rollouts.uploads.storage import StorageAway, fetch

logger = logging.getLogger(__name__)

SILENCE = timedelta(seconds=30)
KEPT = timedelta(days=1)  # A preview that nobody has touched, and the account of a failure.
MAX_ATTEMPTS = 5  # A file that kills the worker every time must not do so for ever.
UNFINISHED = Q(state__in=[Import.State.WAITING, Import.State.RUNNING])
CRASHED = "The server could not finish this import. Its log has the cause."
GONE = "The uploaded files are no longer in the server's storage. Upload them again."
COMMAND_STOPPED = "The command was stopped before it finished. Run it again to add the rest."
BATCH_CUT_OFF = "This batch was cut off before the server answered. Sending it again stores nothing twice."
CUT_OFF = "The import was cut off too many times. Upload the files again to add the rest."


def look_at(upload_id: int) -> None:
    """Import files in a known format at once, keep a table's first rows for the preview, or say what is wrong."""
    with locks.claim(locks.UPLOAD, upload_id) as claimed:
        waiting = Upload.objects.filter(pk=upload_id, state=Upload.State.WAITING)
        if not claimed or (upload := waiting.first()) is None:
            return
        waiting.update(attempts=F("attempts") + 1)
        job, problems = None, [Problem(upload.name, None, CUT_OFF)]
        try:
            with _scratch(upload) as scratch:
                if upload.attempts < MAX_ATTEMPTS:
                    job, problems = _sort_out(upload, scratch)
        except (InterfaceError, OperationalError):
            raise  # The database is away, and the sweep will try again.
        except StorageAway:
            waiting.update(attempts=upload.attempts)  # However long it lasts, it uses up no attempt.
            return
        except FileNotFoundError:
            problems = [Problem(upload.name, None, GONE)]
        except ValidationError as error:
            problems = [Problem(upload.name, None, message) for message in error.messages]
        except Http404:
            problems = [Problem(upload.name, None, "You no longer have the clearance for this upload.")]
        except Exception:
            if waiting.exists():  # Or it was cancelled, and its files went with it.
                logger.exception("Upload %s failed", upload.public_id)
            problems = [Problem(upload.name, None, CRASHED)]
        if problems:
            with transaction.atomic():
                failure = {"problems": msgspec.to_builtins(problems), "touched_at": timezone.now()}
                if waiting.update(state=Upload.State.FAILED, bundle="", index=[], **failure):
                    transaction.on_commit(partial(default_storage.delete, upload.bundle.name), robust=True)
    if job:
        work_on(job.pk)


def _sort_out(upload: Upload, scratch: Path) -> tuple[Import | None, list[Problem]]:
    report = Report()
    with opened(fetch(upload.bundle, upload.index, scratch), report, scratch) as source:
        choice = choose(source, Mapping())
        if len(choice.readers) == len(choice.mapped):
            tables = choice.mapped + sorted(choice.others, key=lambda file: -file.size)
            if samples := preview.collect(tables, is_alone=len(source.files) == 1):
                waiting = Upload.objects.filter(pk=upload.pk, state=Upload.State.WAITING)
                waiting.update(state=Upload.State.PREVIEW, samples=preview.pack(samples), touched_at=timezone.now())
                return None, []
        with closing(read_source(source, choice, upload.name, Mapping())) as records:
            if next(records, None) is None:
                return None, report.problems or [Problem(upload.name, None, "The files hold no rollouts.")]
    return actions.start(actor=upload.uploaded_by, upload=upload, mapping=Mapping()), []


def work_on(import_id: int) -> None:
    """Take an import one stage on: read it, or clear up after it. Does nothing while another process has it."""
    job = Import.objects.filter(pk=import_id).first()
    if job is None:
        return
    with claim(job) as claimed:
        if not claimed or (job := Import.objects.filter(pk=import_id).first()) is None:
            return
        try:
            with _scratch(job) as scratch:
                if not job.is_finished:
                    _read(job, scratch)
        except StorageAway:
            return  # The sweep will try again.
        if job.upload:
            job.upload.delete(save=False)
            if job.state == Import.State.FAILED and not job.added:
                _withdraw(job)
            Import.objects.filter(pk=import_id).update(upload="", upload_index=[])


@contextmanager
def _scratch(owner: Upload | Import) -> Iterator[Path]:
    """Named after its owner, so that what a killed worker left is found again."""
    folder = Path(tempfile.gettempdir(), f"auditplatform-{owner.public_id}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _read(job: Import, scratch: Path) -> None:
    report = Report()
    if not job.upload:
        return _give_up(job, report, BATCH_CUT_OFF if job.name == Import.BY_API else COMMAND_STOPPED)
    if job.attempts >= MAX_ATTEMPTS:
        return _give_up(job, report, CUT_OFF)
    Import.objects.filter(pk=job.pk).update(attempts=F("attempts") + 1, state=Import.State.RUNNING)
    try:
        entries = fetch(job.upload, job.upload_index, scratch)
        run_import(job, read_files(entries, job.name, report, scratch, msgspec.convert(job.mapping, Mapping)), report)
    except (InterfaceError, OperationalError):
        raise
    except StorageAway:
        Import.objects.filter(pk=job.pk).update(attempts=job.attempts, state=job.state)
        raise
    except FileNotFoundError:
        _give_up(job, report, GONE)
    except Exception:
        logger.exception("Import %s failed", job.public_id)
        _give_up(job, report, CRASHED)
    return None


def _give_up(job: Import, report: Report, message: str) -> None:
    report.problem(job.name, None, message)
    finish_import(job, report, failed=True)


def _withdraw(job: Import) -> None:
    """An import that failed with nothing added goes, with its empty run and environment. Its upload says why."""
    with suppress(Http404), transaction.atomic():
        failure = {"state": Upload.State.FAILED, "problems": job.problems, "touched_at": timezone.now()}
        if job.started_by and Upload.objects.filter(job=job).update(**failure):
            remove_import(actor=job.started_by, job=job)


def take_due() -> list[int]:
    """Imports that nobody seems to be working on."""
    return _take_silent(Import.objects.filter(UNFINISHED | ~Q(upload="")))


def take_unseen() -> list[int]:
    """Uploads that no worker has looked at."""
    return _take_silent(Upload.objects.filter(state=Upload.State.WAITING))


def _take_silent(waiting: QuerySet[Import] | QuerySet[Upload]) -> list[int]:
    """Each is handed out once per silence, so no queue piles up."""
    now = timezone.now()
    ids = list(waiting.filter(touched_at__lt=now - SILENCE).values_list("pk", flat=True))
    waiting.filter(pk__in=ids).update(touched_at=now)
    return ids


@transaction.atomic
def clear_abandoned() -> None:
    busy = Q(state=Upload.State.WAITING) | Q(job__in=Import.objects.filter(UNFINISHED))
    old = Upload.objects.filter(touched_at__lt=timezone.now() - KEPT).exclude(busy)
    for upload in old.select_for_update(skip_locked=True).only("bundle"):
        actions.discard(upload)
