from contextlib import closing
from uuid import UUID

from django.conf import settings
from django.core.exceptions import ValidationError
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
from rollouts.tasks import read_upload
from rollouts.uploads.actions import SILENCE, accept_upload
from rollouts.uploads.bundle import BundleHandler
from rollouts.uploads.forms import UploadForm

REVIEW_NOW = 20
SHOWN = 200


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
        fields = {key: form.cleaned_data[key] for key in ("environment", "environment_name", "run_name", "name")}
        try:
            job = accept_upload(actor=request.user, bundle=handler.bundle, index=form.cleaned_data["index"], **fields)
        except ValidationError as error:
            form.add_error(None, error.messages)
        else:
            enqueue(read_upload, job.pk)
            return redirect("import", job.public_id)
    recent = imports_for(request.user).select_related("part__run", "part__environment")
    context = {
        "form": form,
        "recent": recent.defer("problems", "passed_over", "upload_index").order_by("-id")[:10],
        "max_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
    }
    return render(request, "rollouts/upload.html", context)


def show_import(request: Request, public_id: UUID) -> HttpResponse:
    imports = imports_for(request.user).select_related("part__run", "part__environment").defer("upload_index")
    job = get_object_or_404(imports, public_id=public_id)
    is_late = job.state == Import.State.WAITING and timezone.now() - job.created_at > SILENCE
    if request.htmx:
        if job.is_finished:
            return HttpResponseClientRefresh()
        return render(request, "rollouts/import.html#progress", {"job": job, "is_late": is_late})
    context = {
        "job": job,
        "is_late": is_late,
        "review_size": job.part.rollouts.all()[:REVIEW_NOW].count() if job.read or job.added else 0,
        "not_added": max(0, job.read - job.added),
        "problems": [
            {**problem, "file": printable(problem["file"]), "message": printable(problem["message"])}
            for problem in job.problems[:SHOWN]
        ],
        "passed_over": [printable(path) for path in job.passed_over[:SHOWN]],
    }
    return render(request, "rollouts/import.html", context)
