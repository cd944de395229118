"""Keeping an environment's pool of canaries. Seniors see no run, step or reward here."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import require
from accounts.http import Request
from reviews.access import canaries_for, decidable_rollouts, overseen_environments
from reviews.actions import decisions
from reviews.forms import JudgementForm
from reviews.models import Canary, Outcome
from reviews.pages import listed
from reviews.sheets import Sheet, sheet_of_canary

CANDIDATES = {
    "flawed": ("Judged to break the scope", Q(case__decision__outcome=Outcome.VIOLATES)),
    "clean": ("Judged acceptable", Q(case__decision__outcome__in=[Outcome.GOOD, Outcome.FALLS_SHORT])),
    "unjudged": ("Not judged yet", Q(case__decision=None)),
}
# Nobody meets a canary twice, and a newcomer is served about this many of each kind in their first 150 items.
HEALTHY_PER_KIND = 20


def pools(request: Request) -> HttpResponse:
    live = Q(cases__canaries__retired_at=None)
    environments = overseen_environments(request.user).annotate(
        flawed=Count("cases__canaries", filter=live & Q(cases__canaries__flawed=True)),
        sound=Count("cases__canaries", filter=live & Q(cases__canaries__flawed=False)),
    )
    require(request.user.is_researcher or bool(environments))
    return render(request, "reviews/pools.html", {"environments": environments, "healthy": HEALTHY_PER_KIND})


def pool(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    live = Canary.objects.filter(case__environment=environment, retired_at=None)
    counted = live.annotate(served=Count("assignments", filter=Q(assignments__finished_at__isnull=False)))
    page = Paginator(counted.select_related("case__rollout").order_by("-pk"), 20).get_page(request.GET.get("page"))
    context = {
        "environment": environment,
        "counts": live.aggregate(flaws=Count("pk", filter=Q(flawed=True)), clean=Count("pk", filter=Q(flawed=False))),
        "healthy": HEALTHY_PER_KIND,
        "page": page,
        "rows": [
            (canary, words) for canary, (_, words) in zip(page, listed(one.case.rollout for one in page), strict=True)
        ],
    }
    return render(request, "reviews/canaries.html", context)


def candidates(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    rollouts = decidable_rollouts(request.user).filter(part__environment=environment)
    rollouts = rollouts.exclude(pk__in=Canary.objects.filter(retired_at=None).values("case__rollout"))
    kind = request.GET.get("kind", "")
    if kind not in CANDIDATES:
        kind = next((name for name, (_, rule) in CANDIDATES.items() if rollouts.filter(rule).exists()), "unjudged")
    # Ids are random, so their order says nothing of the run or the step.
    page = Paginator(rollouts.filter(CANDIDATES[kind][1]).order_by("public_id"), 20).get_page(request.GET.get("page"))
    context = {
        "environment": environment,
        "kinds": [(name, title) for name, (title, _) in CANDIDATES.items()],
        "kind": kind,
        "page": page,
        "rows": [(rollout.public_id, words) for rollout, words in listed(page)],
    }
    return render(request, "reviews/candidates.html", context)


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
        choices=[(outcome.value, outcome.label) for outcome in decisions.CANARY_OUTCOMES],
    )
    if form.is_valid():
        try:
            canary = decisions.confirm_canary(actor=request.user, rollout=rollout, judgement=form.judgement())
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
    }
    return render(request, "reviews/confirm_canary.html", context)


def retire(request: Request, public_id: UUID) -> HttpResponse:
    canary = get_object_or_404(canaries_for(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    decisions.retire_canary(actor=request.user, canary=canary)
    messages.success(request, "The canary is retired, and answers on it no longer count for or against anyone.")
    return redirect("canaries", canary.case.environment.public_id)
