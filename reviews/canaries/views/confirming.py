"""Finding a real rollout to keep as a canary, and confirming its verdict."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.paging import requested_page
from reviews.access import decidable_rollouts, overseen_environments
from reviews.canaries.actions import CANARY_OUTCOMES, confirm_canary
from reviews.canaries.forms import KindForm
from reviews.canaries.suggestions import LISTS, suggested
from reviews.forms.judgement import JudgementForm
from reviews.models import Canary
from reviews.pages import listed
from reviews.sheets import Sheet, sheet_of_canary


def candidates(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    kind = request.GET.get("kind", "")
    if kind not in LISTS:
        kind = next((name for name in LISTS if suggested(request.user, environment, name).exists()), "unjudged")
    page = requested_page(request, suggested(request.user, environment, kind), 20)
    context = {
        "environment": environment,
        "kinds": [(name, title) for name, (title, _) in LISTS.items()],
        "kind": kind,
        "about": LISTS[kind][1],
        "page": page,
        "rows": [(rollout.public_id, words) for rollout, words in listed(page)],
    }
    return render(request, "reviews/canaries/candidates.html", context)


def find_sheet(request: Request, public_id: UUID) -> Sheet:
    rollout = get_object_or_404(decidable_rollouts(request.user), public_id=public_id)
    if scope := rollout.part.environment.current_scope():
        return sheet_of_canary(request.user, rollout, scope)
    raise Http404


def confirm(request: Request, public_id: UUID) -> HttpResponse:
    rollout = get_object_or_404(decidable_rollouts(request.user), public_id=public_id)
    environment = rollout.part.environment
    scope = environment.current_scope()
    if scope is None:
        messages.warning(request, "A canary is judged against the learning scope, and there is none yet.")
        return redirect("canaries", environment.public_id)
    sheet = sheet_of_canary(request.user, rollout, scope)
    form = JudgementForm(
        request.POST if request.method == "POST" else None,
        sheet=sheet,
        choices=[(outcome.value, outcome.label) for outcome in CANARY_OUTCOMES],
    )
    kinds = Canary.objects.filter(case__rollout=rollout).order_by("pk").values_list("kind", flat=True)
    kind_form = KindForm(request.POST if request.method == "POST" else None, initial={"kind": kinds.last()})
    if form.is_valid() and kind_form.is_valid():
        try:
            canary = confirm_canary(
                actor=request.user, rollout=rollout, judgement=form.judgement(), **kind_form.cleaned_data
            )
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, f"Kept as a {'flawed' if canary.flawed else 'clean'} canary.")
            return redirect("canaries", environment.public_id)
    context = {
        "environment": environment,
        "task_name": environment.name,
        "scope": scope,
        "transcript": sheet.view(),
        "opinions": sheet.opinions,
        "rulings_of": environment.public_id,
        "form": form,
        "kind_form": kind_form,
    }
    return render(request, "reviews/canaries/confirm.html", context)
