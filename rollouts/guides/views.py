from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from rollouts.guides.actions import set_reading_guide
from rollouts.guides.forms import GuideForm, fields_in
from rollouts.guides.lookup import learned_of, sample_of, view_rollout
from rollouts.models import Rollout
from scopes.access import access_environment
from scopes.models import ReadingGuide


def reading_guide(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    form = GuideForm(
        request.POST if request.method == "POST" else None,
        guide=ReadingGuide.objects.filter(environment=environment).first() or ReadingGuide(),
        found=fields_in(sample_of(environment)),
        likely_rule=learned_of(environment)[1],
    )
    if form.is_valid():
        set_reading_guide(actor=request.user, environment=environment, **form.cleaned_data)
        messages.success(request, "Saved. The example shows what auditors now see.")
        return redirect("reading-guide", public_id)
    example = Rollout.objects.filter(part=environment.run_parts.order_by("pk").last()).order_by("pk").first()
    context = {"environment": environment, "form": form, "transcript": example and view_rollout(example)}
    return render(request, "rollouts/reading_guide.html", context)
