"""An environment's pool, and each canary in it. Seniors see no run, step or reward here."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from reviews.access import overseen_environments
from reviews.canaries import actions
from reviews.canaries.access import (
    IN_DOUBT,
    IN_POOL,
    MOST_EXPOSURES,
    canaries_for,
    exposures,
    ready_canaries,
)
from reviews.canaries.doubts import WRONG, first_answers, rewordings
from reviews.canaries.health import HEALTHY_PER_SORT, health_of, lately_unchecked
from reviews.canaries.suggestions import suggested
from reviews.forms.notes import NoteForm
from reviews.models import Canary, Pause
from reviews.pages import listed
from reviews.quotes import marks_of
from rollouts.guides.lookup import guide_for
from rollouts.viewer.page import view_of

SHELVES = {
    "pool": ("In the pool", IN_POOL & ~IN_DOUBT),
    "held": ("Held", IN_DOUBT),
    "spent": ("Spent", Q(spent_at__isnull=False, retired_at=None) & ~IN_DOUBT),
    "retired": ("Retired", Q(retired_at__isnull=False)),
}
STEERING = {
    "keep": (actions.keep_canary, "The canary is kept, and its known answer stands."),
    "spend": (actions.spend_canary, "The canary is served no more. Auditors who met it may see it in their feedback."),
    "retire": (actions.retire_canary, "The canary is retired. Every score now leaves it out."),
}


def pools(request: Request) -> HttpResponse:
    def count(canaries: QuerySet[Canary]) -> Coalesce:
        here = canaries.filter(case__environment=OuterRef("pk")).values("case__environment")
        return Coalesce(Subquery(here.annotate(n=Count("pk")).values("n")), 0)

    environments = overseen_environments(request.user).annotate(
        flawed=count(ready_canaries().filter(flawed=True)),
        sound=count(ready_canaries().filter(flawed=False)),
        held=count(Canary.objects.filter(IN_DOUBT)),
        dry=Q(pk__in=lately_unchecked().values("case__environment")),
    )
    require(request.user.is_researcher or bool(environments))
    return render(request, "reviews/canaries/pools.html", {"environments": environments, "healthy": HEALTHY_PER_SORT})


def pool(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    canaries = Canary.objects.filter(case__environment=environment)
    counts = canaries.aggregate(**{name: Count("pk", filter=rule) for name, (_, rule) in SHELVES.items()})
    shelf = asked if (asked := request.GET.get("show", "")) in SHELVES else "pool"
    shown = canaries.filter(SHELVES[shelf][1]).annotate(served=exposures()).select_related("case__rollout")
    page = requested_page(request, shown.order_by("-pk"), 20)
    words = listed(canary.case.rollout for canary in page)
    health = health_of(environment)
    sort = "flawed" if health.wants_flawed else "clean"
    context = {
        "environment": environment,
        "health": health,
        "healthy": HEALTHY_PER_SORT,
        "most": MOST_EXPOSURES,
        "held": counts["held"],
        "first_held": canaries.filter(held_at__isnull=False, retired_at=None).order_by("held_at").first(),
        "sort": sort,
        "suggestion": suggested(request.user, environment, sort).values_list("public_id", flat=True).first(),
        "shelves": [(name, title, counts[name]) for name, (title, _) in SHELVES.items()],
        "shelf": shelf,
        "page": page,
        "rows": [(canary, excerpt) for canary, (_, excerpt) in zip(page, words, strict=True)],
    }
    return render(request, "reviews/canaries/pool.html", context)


def one_canary(request: Request, public_id: UUID) -> HttpResponse:
    canaries = canaries_for(request.user).select_related("case__rollout", "case__environment", "case__decision")
    canary = get_object_or_404(canaries.annotate(served=exposures()), public_id=public_id)
    form = NoteForm(request.POST if request.method == "POST" else None, label="Why do you doubt it?")
    if form.is_valid():
        with refusals_on(form):
            actions.dispute(actor=request.user, canary=canary, reason=form.cleaned_data["note"])
            messages.success(request, "The canary is held, and is served to nobody until it is kept.")
            return redirect("canary", public_id)
    case, environment = canary.case, canary.case.environment
    answers = first_answers().filter(assignment__canary=canary).annotate(wrong=WRONG)
    marks = marks_of(case.decision.quotes, "Known answer") if case.decision else []
    url = reverse("canary-transcript", args=[case.rollout.public_id])
    context = {
        "canary": canary,
        "environment": environment,
        "decision": case.decision,
        "scope": environment.current_scope(),
        "transcript": view_of(case.rollout.transcript(), guide_for(environment), url, marks),
        "answered": len(answers),
        "disagreeing": [verdict for verdict in answers if verdict.wrong],
        "disputes": canary.disputes.all(),
        "rewordings": rewordings(canary),
        "twin": Canary.objects.filter(source=canary.source_id or 0).exclude(case=case).order_by("pk").last(),
        "most": MOST_EXPOSURES,
        "doubt_form": form,
    }
    return render(request, "reviews/canaries/canary.html", context)


def steer(request: Request, public_id: UUID, action: str) -> HttpResponse:
    canary = get_object_or_404(canaries_for(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    if canary.retired_at and action != "retire":
        messages.warning(request, "This canary was retired while you were reading it. Nothing was changed.")
    else:
        act, done = STEERING[action]
        live = Pause.objects.filter(
            auditor__assignments__canary=canary, domain=canary.case.environment.domain_id, lifted_at=None
        )
        paused = list(live.values_list("pk", flat=True))
        act(actor=request.user, canary=canary)
        if action == "retire" and paused:
            standing = live.filter(pk__in=paused).count()
            done += f" Pauses of those who met it: {len(paused) - standing} lifted, {standing} with other grounds."
        messages.success(request, done)
    return redirect("canaries", canary.case.environment.public_id)
