"""An environment's prompt, sandbox and grader."""

from uuid import UUID

from django.contrib import messages
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from scopes import actions
from scopes.access import AUTHORS, DESIGN_READERS, access_environment, may
from scopes.forms.environments import DesignForm
from scopes.models import DESIGN_PARTS
from scopes.views.versions import chosen_version


def design(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *DESIGN_READERS)
    versions = list(environment.versions.select_related("author").order_by("-number"))
    context = {
        "environment": environment,
        "version": chosen_version(request, versions),
        "versions": versions,
        "may_edit": may(request.user, environment, *AUTHORS),
    }
    return render(request, "scopes/design.html", context)


def edit_design(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *AUTHORS)
    current, theirs = environment.current_version(), None
    initial = {**model_to_dict(current, DESIGN_PARTS), "based_on": current.number}
    form = DesignForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            try:
                version = actions.write_design(actor=request.user, environment=environment, **form.cleaned_data)
            except actions.NewerVersionError as newer:
                theirs = environment.versions.get(number=newer.number)
                form.take_in(theirs, environment.versions.filter(number=form.cleaned_data["based_on"]).first())
                raise
            unchanged = version.number == form.cleaned_data["based_on"]
            messages.success(request, "Nothing had changed." if unchanged else f"Saved as version {version.number}.")
            return redirect("environment-design", public_id)
    return render(request, "scopes/edit_design.html", {"environment": environment, "form": form, "theirs": theirs})
