from contextlib import closing
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django_htmx.http import HttpResponseClientRefresh

from accounts.access import require
from accounts.http import Request
from accounts.jobs import enqueue
from rollouts.access import imports_for
from rollouts.models import Import
from rollouts.printable import printable
from rollouts.tasks import look_at_upload
from rollouts.uploads import actions
from rollouts.uploads.access import mappings_for, uploads_for
from rollouts.uploads.bundle import BundleHandler
from rollouts.uploads.forms import UploadForm
from rollouts.uploads.jobs import SILENCE
from rollouts.uploads.models import Upload
from rollouts.uploads.preview import preview_page
from rollouts.uploads.storage import StorageAway
from rollouts.viewer.page import view_of

REVIEW_NOW = 20
SHOWN = 200
NOT_STORED = "The server could not store the files. Choose them again in a moment. If this goes on, tell an admin."


@csrf_exempt  # Checking the token reads the body, so it waits until the handler is set; `_upload` checks it.
def upload(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    handler = BundleHandler(request)
    request.upload_handlers = [handler]
    with closing(handler.bundle):
        return _upload(request, handler)


@csrf_protect
def _upload(request: Request, handler: BundleHandler) -> HttpResponse:
    posted = request.POST if request.method == "POST" else None
    initial = {"environment": request.GET.get("environment")}
    form = UploadForm(posted, user=request.user, received=handler.index, initial=initial)
    if form.is_valid():
        names = ("environment", "environment_name", "by_environment", "run_name", "name", "index")
        fields = {name: form.cleaned_data[name] for name in names}
        try:
            accepted = actions.accept_upload(actor=request.user, bundle=handler.bundle, **fields)
        except StorageAway:
            form.add_error("chosen", NOT_STORED)
        else:
            enqueue(look_at_upload, accepted.pk)
            return redirect("pending-upload", accepted.public_id)
    pending = uploads_for(request.user).exclude(state=Upload.State.STARTED)
    recent = imports_for(request.user).select_related("part__run", "part__environment")
    # A streaming trainer sends thousands of batches, which would push every upload off the list.
    last_batches = recent.filter(name=Import.BY_API).order_by("-id").values("pk")[:2]
    recent = recent.filter(~Q(name=Import.BY_API) | Q(pk__in=last_batches))
    context = {
        "form": form,
        "recent": recent.defer("problems", "passed_over", "upload_index").order_by("-id")[:10],
        "pending": pending.only("public_id", "name", "state", "created_at").order_by("-id"),
        "mappings": mappings_for(request.user).select_related("tier", "saved_by").order_by("name"),
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "rollouts/upload.html", context)


def pending_upload(request: Request, public_id: UUID) -> HttpResponse:
    """Shown until the import has stored something, since one that fails before then is taken away again."""
    pending = get_object_or_404(uploads_for(request.user).select_related("job").defer("index"), public_id=public_id)
    job, is_polling = pending.job, "waiting" in request.GET
    is_under_way = job and (job.added or job.state == Import.State.DONE or (job.is_finished and not job.upload))
    if pending.state == Upload.State.WAITING or (job and not is_under_way):
        is_late = not (job or pending).attempts and timezone.now() - (job or pending).created_at > SILENCE
        if request.htmx and not is_polling:
            return HttpResponseClientRefresh()
        template = f"rollouts/upload_pending.html{'#progress' if is_polling else ''}"
        return render(request, template, {"upload": pending, "is_late": is_late})
    if request.htmx and (is_polling or pending.state != Upload.State.PREVIEW):
        return HttpResponseClientRefresh()
    if pending.state == Upload.State.PREVIEW:
        return preview_page(request, pending)
    if pending.state == Upload.State.STARTED:
        return redirect("import", job.public_id) if job else redirect("upload")
    return render(request, "rollouts/upload_pending.html", {"upload": pending, "problems": _shown(pending.problems)})


def cancel_upload(request: Request, public_id: UUID) -> HttpResponse:
    pending = get_object_or_404(uploads_for(request.user).only("public_id"), public_id=public_id)
    if request.method != "POST":
        return redirect("pending-upload", public_id)
    if not actions.cancel(actor=request.user, upload=pending):
        messages.warning(request, "The import had already started. You can remove it once it has finished.")
        return redirect("pending-upload", public_id)
    messages.success(request, "The upload is cancelled, and its files are deleted.")
    return redirect("upload")


def delete_mapping(request: Request, public_id: UUID) -> HttpResponse:
    saved = get_object_or_404(mappings_for(request.user), public_id=public_id)
    if request.method == "POST":
        actions.delete_mapping(actor=request.user, saved=saved)
        messages.success(request, f"The mapping “{saved}” is deleted.")
    return redirect("upload")


def show_import(request: Request, public_id: UUID) -> HttpResponse:
    imports = imports_for(request.user).select_related("part__run", "part__environment").defer("upload_index")
    job = get_object_or_404(imports, public_id=public_id)
    is_late = job.state == Import.State.WAITING and timezone.now() - job.created_at > SILENCE
    if request.htmx:
        if job.is_finished:
            return HttpResponseClientRefresh()
        return render(request, "rollouts/import.html#progress", {"job": job, "is_late": is_late})
    first = job.rollouts.order_by("id").first() if job.is_finished and job.added else None
    context = {
        "job": job,
        "is_late": is_late,
        "review_size": job.part.rollouts.all()[:REVIEW_NOW].count() if job.read or job.added else 0,
        "not_added": max(0, job.read - job.added),
        "problems": _shown(job.problems),
        "transcript": first and view_of(first.transcript()),
        "passed_over": [printable(path) for path in job.passed_over[:SHOWN]],
    }
    return render(request, "rollouts/import.html", context)


def _shown(problems: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        each | {"file": printable(each["file"]), "message": printable(each["message"])} for each in problems[:SHOWN]
    ]
