"""Taking rollouts out: removing an import, and downloading a run."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Sum
from django.http import HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from accounts import trail
from accounts.http import Request
from accounts.refusals import refusals_as_messages
from rollouts import removal
from rollouts.access import imports_for
from rollouts.export import native_lines
from rollouts.lineage.access import runs_for
from rollouts.models import RunPart
from rollouts.printable import printable_json
from scopes.access import environments_for


def remove_import(request: Request, public_id: UUID) -> HttpResponse:
    job = get_object_or_404(imports_for(request.user).select_related("part__run"), public_id=public_id)
    if request.method == "POST":
        with refusals_as_messages(request):
            removal.remove_import(actor=request.user, job=job)
            messages.success(request, f"The import is removed, with its {job.added:,} rollout{pluralize(job.added)}.")
            return redirect("upload")
        return redirect("import", public_id)
    links = job.parts.select_related("part__environment").annotate(total=Sum("part__step_summaries__rollouts"))
    rows = [{"link": link, "kept": (link.total or 0) - link.added} for link in links.order_by("id")]
    context: dict[str, object] = {"job": job, "rows": rows}
    if not any(row["kept"] for row in rows):
        run, visible = job.part.run, runs_for(request.user)
        context |= {
            "checkpoints": run.checkpoints.count(),
            "parent": visible.filter(offshoots__run=run).first(),
        }
    return render(request, "rollouts/remove_import.html", context)


def export(request: Request, public_id: UUID) -> HttpResponseBase:
    parts = RunPart.objects.filter(environment__in=environments_for(request.user))
    part = get_object_or_404(parts.select_related("run", "environment"), public_id=public_id)
    trail.record(request.user, "run.exported", part.run, run_part=str(part.public_id))
    lines = (f"{printable_json(line.decode())}\n" for line in native_lines(part.rollouts.all()))
    name = f"{slugify(part.run.name)[:100] or 'run'}.{part.environment.slug}.jsonl"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(lines, content_type="application/jsonl; charset=utf-8", headers=headers)
