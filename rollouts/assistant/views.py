from typing import cast

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from accounts.http import Request
from accounts.models import User
from accounts.refusals import refusals_on
from accounts.views.guards import admins_only
from rollouts.assistant import actions
from rollouts.assistant.forms import LONGEST_QUESTION, EndpointForm, QuestionForm
from rollouts.assistant.models import AssistantEndpoint
from rollouts.transcript import Transcript
from rollouts.viewer.guide import Guide


@require_POST
def ask(request: HttpRequest, transcript: Transcript, guide: Guide, anchor: str) -> HttpResponse:
    """One of a transcript's fragments, so whoever may read it may ask."""
    form, answer = QuestionForm(request.POST), None
    if form.is_valid():
        answer = actions.ask(actor=cast(User, request.user), transcript=transcript, guide=guide, **form.cleaned_data)
    context = {"answer": answer, "anchor": anchor, "longest": LONGEST_QUESTION}
    return render(request, "rollouts/assistant/answer.html", context)


@admins_only
@sensitive_post_parameters("key")
def endpoint_settings(request: Request) -> HttpResponse:
    endpoint = AssistantEndpoint.objects.select_related("highest_tier").first()
    step = request.POST.get("do", "save") if request.method == "POST" else ""
    form = EndpointForm(request.POST if step == "save" else None, admin=request.user, endpoint=endpoint)
    if form.is_valid():
        with refusals_on(form):
            actions.set_endpoint(actor=request.user, **form.cleaned_data)
            messages.success(request, "Saved. Test it to see that it answers.")
            return redirect("assistant-settings")
    if step == "remove":
        actions.remove_endpoint(actor=request.user)
        messages.success(request, "The endpoint and its key are removed. The assistant uses search alone.")
        return redirect("assistant-settings")
    if step == "test" and endpoint:
        tried = actions.try_endpoint(actor=request.user, endpoint=endpoint)
        if tried.troubles:
            messages.error(request, f"The language model {tried.troubles[0]}.")
        elif tried.picked:
            messages.success(request, "It works: the language model quoted a passage of the test.")
        else:
            messages.warning(request, "The language model answered, but quoted nothing real. It may be too small.")
        return redirect("assistant-settings")
    return render(request, "rollouts/assistant/settings.html", {"form": form, "endpoint": endpoint})
