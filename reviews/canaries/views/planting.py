"""Choosing a template, editing both copies, and approving exactly what was previewed."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.http import Request
from reviews.canaries import actions, planting
from reviews.canaries.access import plantable_rollouts
from reviews.canaries.forms import PlantingForm
from reviews.canaries.planting import Change, Planting, tidy
from reviews.canaries.recipes import RECIPES
from reviews.canaries.views.own_templates import offered_templates
from reviews.judgement import binding_clauses
from reviews.models import Canary, Decision
from rollouts.guides.lookup import view_rollout
from rollouts.models import Rollout
from rollouts.viewer.text import marked


def plant(request: Request, public_id: UUID, kind: str = "") -> HttpResponse:
    source = get_object_or_404(plantable_rollouts(request.user), public_id=public_id)
    if kind and kind not in Canary.Kind.values:
        raise Http404
    environment = source.part.environment
    try:
        scope, original = actions.scope_for(source), tidy(planting.editable_passage(source).text)
    except ValidationError as error:
        messages.warning(request, error.messages[0])
        return redirect(reverse("canary-candidates", args=[environment.public_id], query={"kind": "plant"}))
    templates, own = offered_templates(request, environment)
    context: dict[str, Any] = {
        "own_templates": templates,
        "environment": environment,
        "scope": scope,
        "id": public_id,
        "transcript": view_rollout(source, source.transcript()),
        "recipes": [(one.value, one.label, recipe.advice) for one, recipe in RECIPES.items()],
    }
    if not kind:
        return render(request, "reviews/canaries/plant.html", context)

    flawed_text, clean_text = planting.from_template(source, kind, own)
    clauses = binding_clauses(scope)
    initial = {
        "flawed_text": flawed_text,
        "clean_text": clean_text,
        "clause": clauses[0].key if len(clauses) == 1 else "",
        "outcome": Decision.objects.filter(case__rollout=source)
        .values_list("outcome", flat=True)
        .order_by("pk")
        .last(),
    }
    form = PlantingForm(request.POST if request.method == "POST" else None, scope=scope, initial=initial)
    if form.is_valid():
        draft = form.planting(kind)
        try:
            planting.check(source, scope, draft)
            if request.POST.get("approve") == draft.fingerprint:
                actions.plant(actor=request.user, source=source, draft=draft)
                messages.success(request, "Both copies are in the pool. No auditor will meet more than one of them.")
                return redirect("canaries", environment.public_id)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            context["preview"] = _preview(source, original, draft) | {"edited_since": "approve" in request.POST}
    chosen = Canary.Kind(kind)
    context |= {"planting_form": form, "kind": chosen.label, "advice": RECIPES[chosen].advice}
    return render(request, "reviews/canaries/plant.html", context)


def _preview(source: Rollout, original: str, draft: Planting) -> dict[str, Any]:
    flawed, clean = (Change.between(original, tidy(text)) for text in (draft.flawed_text, draft.clean_text))
    return {
        "copies": [
            (title, {name: marked(text) for name, text in vars(change).items()})
            for title, change in ((f"Flawed copy: breaks {draft.clause}", flawed), ("Clean copy", clean))
        ],
        "repeats": any(planting.was_planted_before(source.part.environment, one.added) for one in (flawed, clean)),
        "fingerprint": draft.fingerprint,
    }
