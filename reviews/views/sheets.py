"""What an open judgement form asks of the server. Each view is given the function that finds its sheet."""

from collections.abc import Callable
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse, HttpResponseNotAllowed, JsonResponse, QueryDict
from django.shortcuts import render

from accounts.http import Request
from reviews.actions.drafts import Edit
from reviews.forms.drafts import DRAFTED, EditForm, SelectionForm, in_words
from reviews.quotes import NOT_THERE, quote_selection
from reviews.sheets import BaseSheet
from rollouts.viewer.fragments import fragment

Find = Callable[[Request, UUID], BaseSheet]


def transcript(request: Request, public_id: UUID, find: Find) -> HttpResponse:
    sheet = find(request, public_id)
    return fragment(request, sheet.transcript, sheet.guide(), sheet.marks())


def keep(request: Request, public_id: UUID, find: Find) -> HttpResponse:
    """Saves the draft if one came along, and says how the form stands: saved, finished, or in conflict."""
    sheet = find(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if not (edit := _edit_in(request)):
        return JsonResponse({"state": "unreadable"})
    if not sheet.is_open:
        return JsonResponse({"state": "finished"})
    if other := sheet.keep(edit):
        return JsonResponse({"state": "conflict", "seen": {other.tab: other.edit}, "theirs": in_words(other.fields)})
    return JsonResponse({"state": "saved"})


def is_up_to_date(request: Request, sheet: BaseSheet) -> bool:
    """Whether sending this form would overwrite nothing that another tab has saved."""
    edit = _edit_in(request)
    return edit is not None and edit.has_seen(sheet.draft.tab, sheet.draft.edit)


def _edit_in(request: Request) -> Edit | None:
    form = EditForm(request.POST)
    if not form.is_valid():
        return None
    if form.cleaned_data["author"] != request.user.public_id:
        raise Http404  # Someone else has since signed in, in the same browser.
    typed = QueryDict(mutable=True)
    for name in DRAFTED:
        typed.setlist(name, request.POST.getlist(name))
    return Edit(form.cleaned_data["tab"], form.cleaned_data["seen"], typed.urlencode() or None)


def quote(request: Request, public_id: UUID, find: Find) -> HttpResponse:
    """Turns a selection into an entry for the form's list. With no selection, lists the quotes that were sent."""
    sheet = find(request, public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    quotes, problem = sheet.verified(request.POST.getlist("quotes")), ""
    if "at" in request.POST:
        form = SelectionForm(request.POST, clauses=sheet.clauses)
        try:
            if not form.is_valid() or not (passage := sheet.root.passage(form.cleaned_data.pop("at"))):
                raise ValidationError(NOT_THERE)
            quotes.append(quote_selection(passage, **form.cleaned_data))
        except ValidationError as error:
            problem = error.messages[0]
    return render(request, "reviews/judgement_form.html#quotes", {"quotes": quotes, "problem": problem})
