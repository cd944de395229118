from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from lifecycle.changes.actions.impact import review_again
from lifecycle.changes.forms import ReviewAgainForm
from lifecycle.changes.impact import changes_since, touched_canaries, touched_cases
from lifecycle.changes.wording import Wording
from scopes.access import access_environment


def impact(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    scope = environment.current_scope()
    if scope is None:
        return redirect("scope", public_id)
    form = ReviewAgainForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        only = None if "all" in request.POST else form.cleaned_data["cases"]
        with refusals_on(form):
            sent = review_again(
                actor=request.user, environment=environment, version=form.cleaned_data["version"], only=only
            )
            messages.success(request, f"{sent:,} case{pluralize(sent)} sent back, to be decided under this version.")
            return redirect("scope-impact", public_id)
    since = changes_since(environment, Wording.of_scope(scope))
    cases = touched_cases(environment, since).select_related("decision__scope", "rollout__part__run").order_by("pk")
    context = {
        "environment": environment,
        "scope": scope,
        "since": list(since.items()),
        "page": requested_page(request, cases, 50),
        "canaries": touched_canaries(request.user, environment).select_related("case__decision").order_by("pk"),
        "form": form,
    }
    return render(request, "lifecycle/changes/impact.html", context)
