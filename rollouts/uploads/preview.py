"""The page on which a researcher sees a table's first rollouts and corrects the mapping."""

import msgspec
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.jobs import enqueue
from accounts.trail.reads import note_upload
from rollouts.formats import Mapping
from rollouts.formats.mapping import paths, preview
from rollouts.formats.mapping.guess import lay_out
from rollouts.formats.mapping.records import Sample
from rollouts.printable import printable
from rollouts.tasks import read_upload
from rollouts.uploads import actions
from rollouts.uploads.access import mappings_for
from rollouts.uploads.mapping_form import MappingForm
from rollouts.uploads.models import SavedMapping, Upload
from rollouts.viewer.page import view_of

OFFERED = 50  # The latest saved mappings are tried on the upload.


def preview_page(request: Request, upload: Upload) -> HttpResponse:
    samples = preview.unpack(bytes(upload.samples))
    if request.method == "POST" and "table" in request.POST:
        shown = _position(request.POST["table"], len(samples))
        actions.keep_draft(actor=request.user, upload=upload, shown=shown, mapping=None)
        return redirect("pending-upload", upload.public_id)
    sample = samples[upload.shown]
    saved = _fitting(request, sample)
    if request.method == "POST" and "use" in request.POST:
        chosen = next((each for each in saved if str(each.public_id) == request.POST["use"]), None)
        actions.keep_draft(actor=request.user, upload=upload, shown=upload.shown, mapping=_mapping_of(chosen))
        return redirect("pending-upload", upload.public_id)

    is_new = upload.mapping is None
    mapping = _mapping_of(next(iter(saved), None)) if is_new else msgspec.convert(upload.mapping, Mapping)
    in_use = next((each for each in saved if _mapping_of(each) == mapping), None)
    tried = preview.try_out(sample, mapping)
    posted = request.POST if request.method == "POST" else None
    form = MappingForm(posted, sample=sample, start=tried, decimal=mapping.decimal)
    if form.is_valid():
        mapping = form.mapping()
        tried = preview.try_out(sample, mapping)
        actions.keep_draft(actor=request.user, upload=upload, shown=upload.shown, mapping=mapping)
        if "import" in request.POST and not request.htmx and _started(request, upload, form, mapping, tried):
            return redirect("pending-upload", upload.public_id)

    note_upload(upload.public_id)
    guess = lay_out(sample.rows, Mapping())
    number = _position(request.POST.get("rollout", "0"), len(tried.records))
    record = tried.records[number] if tried.records else None
    context = {
        "upload": upload,
        "form": form,
        "tables": [printable(f"{each.path}: {each.part}" if each.part else each.path) for each in samples],
        "saved": saved,
        "in_use": in_use,
        "tried": tried,
        "number": number,
        "record": record,
        "transcript": record and view_of(record.transcript),
        "kept": [printable(name) for name in record.transcript.metadata] if record else [],
        # A doubt stands for as long as the guess does, unless a saved mapping has settled it.
        "doubts": [
            printable(doubt)
            for target, doubt in guess.doubts.items()
            if guess.fields.get(target) == tried.layout.fields.get(target) and not in_use
        ],
        "warnings": [printable(each) for each in tried.report.cautions],
        "problems": [(problem.line, printable(problem.message)) for problem in tried.report.problems[:3]],
    }
    return render(request, f"rollouts/upload_preview.html{'#preview' if request.htmx else ''}", context)


def _started(request: Request, upload: Upload, form: MappingForm, mapping: Mapping, tried: preview.Preview) -> bool:
    try:
        if tried.fault:
            raise ValidationError(tried.fault)
        save_as = " ".join(form.cleaned_data["save_as"].split())
        if job := actions.start(actor=request.user, upload=upload, mapping=mapping, save_as=save_as):
            enqueue(read_upload, job.pk)
    except ValidationError as error:
        form.add_error(None, error.messages)
        return False
    return True


def _fitting(request: Request, sample: Sample) -> list[SavedMapping]:
    fields = paths.fields_of(sample.rows)
    latest = mappings_for(request.user).order_by("-saved_at")[:OFFERED]
    return [each for each in latest if all(paths.find(path, fields) for path in _mapping_of(each).paths)]


def _mapping_of(saved: SavedMapping | None) -> Mapping:
    return msgspec.convert(saved.mapping, Mapping) if saved else Mapping()


def _position(typed: str, count: int) -> int:
    return next((position for position in range(count) if str(position) == typed), 0)
