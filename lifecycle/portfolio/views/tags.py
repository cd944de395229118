from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.portfolio.access import tags_for
from lifecycle.portfolio.actions.tags import change_tags, rename_tag
from lifecycle.portfolio.comparisons import uses_by_tag
from lifecycle.portfolio.forms import RenameForm, TaggingForm
from lifecycle.portfolio.scopes import read_scopes, search
from lifecycle.portfolio.suggestions import Suggester
from scopes.access import access_environment, environments_for
from scopes.models import ClauseKind, Stage


def tags(request: Request) -> HttpResponse:
    require(request.user.is_researcher)
    scopes = read_scopes(environments_for(request.user))
    rows = [
        (tag, [len({use.environment for use in uses if use.kind == kind}) for kind in ClauseKind])
        for tag, uses in uses_by_tag(scopes).items()
    ]
    return render(request, "lifecycle/portfolio/tags.html", {"scopes": scopes, "rows": rows})


def tag(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    shown = get_object_or_404(tags_for(user), public_id=public_id)
    form = RenameForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            renamed = rename_tag(actor=user, tag=shown, name=form.cleaned_data["name"])
            messages.success(request, f"Every clause that was tagged “{shown}” is now tagged “{renamed}”.")
            return redirect("portfolio-tag", renamed.public_id)
    scopes = search(read_scopes(environments_for(user)), "", shown)
    context = {"shown": shown, "form": form, "scopes": scopes, "known": tags_for(user).exclude(pk=shown.pk)}
    return render(request, "lifecycle/portfolio/tag.html", context)


def tag_clauses(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id)
    scopes = read_scopes(environments_for(user))
    place = [one.environment for one in scopes].index(environment)
    later = scopes[place + 1 :] + scopes[:place]
    following = next(
        (one.environment for one in later if one.untagged and one.environment.stage != Stage.RETIRED), None
    )
    posted = request.POST if request.method == "POST" else None
    form = TaggingForm(posted, scope=scopes[place], suggester=Suggester(scopes))
    if form.is_valid():
        with refusals_on(form):
            change_tags(actor=user, environment=environment, **form.changes())
            messages.success(request, f"The tags of {environment} are saved.")
            go_on = following if following and "next" in request.POST else environment
            return redirect("tag-clauses", go_on.public_id)
    context = {"scope": scopes[place], "form": form, "following": following, "known": tags_for(user)}
    return render(request, "lifecycle/portfolio/tag_clauses.html", context)
