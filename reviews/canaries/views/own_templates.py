"""An environment's own planting templates: the list, with a form to add one or to edit `?template=`."""

from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from reviews.access import overseen_environments
from reviews.canaries.access import templates_for
from reviews.canaries.actions import Wording, remove_template, save_template
from reviews.canaries.forms import TemplateForm
from reviews.models.canaries import PlantingTemplate
from scopes.models import Environment


def offered_templates(
    request: Request, environment: Environment
) -> tuple[list[PlantingTemplate], PlantingTemplate | None]:
    """All of them, and the one that the address names, unless it has been removed."""
    templates = list(templates_for(request.user).filter(environment=environment))
    return templates, next((one for one in templates if str(one.public_id) == request.GET.get("template")), None)


def own_templates(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    templates, chosen = offered_templates(request, environment)
    if "remove" in request.POST:
        if chosen:
            remove_template(actor=request.user, template=chosen)
        messages.success(request, "The template is removed. Canaries that were planted from it stay as they are.")
        return redirect("planting-templates", public_id)
    form = TemplateForm(
        request.POST if request.method == "POST" else None, initial=model_to_dict(chosen) if chosen else {}
    )
    if form.is_valid():
        try:
            wording = Wording(**form.cleaned_data)
            save_template(actor=request.user, environment=environment, wording=wording, template=chosen)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The template is saved. It is offered whenever someone plants a flaw here.")
            return redirect("planting-templates", public_id)
    context = {"environment": environment, "own_templates": templates, "chosen": chosen, "form": form}
    return render(request, "reviews/canaries/own_templates.html", context)
