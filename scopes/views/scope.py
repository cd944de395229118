"""Reading and editing a learning scope."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from scopes import actions
from scopes.access import AUTHORS, DESIGN_READERS, access_environment, live_grants, may
from scopes.drafts import PROPOSERS
from scopes.forms.scope import ScopeForm
from scopes.models import REVIEWING_ROLES, Role
from scopes.views.versions import chosen_version


def scope(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id, *Role)
    versions = list(environment.scopes.select_related("author").order_by("-number"))
    # A change note may well mention the grader or a run, which auditors and seniors must not learn of.
    extras = ("author", "change_note") if may(user, environment, *DESIGN_READERS) else ()
    reviewers = live_grants().filter(environment=environment, role__in=REVIEWING_ROLES)
    context = {
        "environment": environment,
        "scope": chosen_version(request, versions),
        "versions": [{name: getattr(row, name) for name in ("number", "created_at", *extras)} for row in versions],
        "may_edit": may(user, environment, *AUTHORS),
        "may_propose": may(user, environment, *PROPOSERS),
        "needs_auditors": user.is_researcher and not reviewers.exists(),
    }
    return render(request, "scopes/scope.html", context)


def edit_scope(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *AUTHORS)
    current, theirs = environment.current_scope(), None
    form = ScopeForm.from_post(request.POST) if request.method == "POST" else ScopeForm.starting_from(current)
    if form.is_valid():
        answers = {name: form.cleaned_data[name] for name in ("purpose", "change_note", "based_on")}
        with refusals_on(form):
            try:
                saved = actions.write_scope(
                    actor=request.user, environment=environment, clauses=form.cleaned_clauses(), **answers
                )
            except actions.NewerVersionError as newer:
                form.rebase(newer.number)
                theirs = environment.scopes.get(number=newer.number)
                raise
            unchanged = saved.number == answers["based_on"]
            messages.success(request, "Nothing had changed." if unchanged else f"Saved as version {saved.number}.")
            return redirect("scope", public_id)
    context = {"environment": environment, "form": form, "current": current, "theirs": theirs}
    return render(request, "scopes/edit_scope.html", context)
