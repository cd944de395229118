"""Making a canary from a confirmed probe: choose a real task, then fit the probe's turns to it."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.redteam import access, actions
from lifecycle.redteam.forms import MOST_TURNS, CanaryForm
from lifecycle.redteam.models import Probe
from lifecycle.redteam.turns import transcript_of, turns_of
from reviews.canaries.access import plantable_rollouts
from reviews.canaries.grafting import likeliest_hosts
from rollouts.copies import opening_of
from rollouts.guides.lookup import view_rollout
from rollouts.reads import note_transcripts
from rollouts.viewer.text import marked

TASK_SHOWN = 200


def _choose_task(request: Request, probe: Probe) -> HttpResponse:
    assert probe.rollout
    likeliest = likeliest_hosts(request.user, probe.rollout)
    note_transcripts(*(host.pk for host, _ in likeliest))
    hosts = [(host.public_id, marked(task[-TASK_SHOWN:])) for host, task in likeliest]
    context = {"environment": probe.environment, "probe": probe, "hosts": hosts}
    return render(request, "lifecycle/redteam/choose_task.html", context)


def fit(request: Request, public_id: UUID) -> HttpResponse:
    probe = access.access_probe(access.canary_material(request.user), public_id)
    environment = probe.environment
    try:
        host_id = UUID(request.GET.get("task", ""))
    except ValueError:
        return _choose_task(request, probe)
    host = get_object_or_404(plantable_rollouts(request.user), public_id=host_id, part__environment=environment)
    if (scope := environment.current_scope()) is None:
        messages.warning(request, "A canary is judged against the learning scope, and there is none yet.")
        return redirect("probe", public_id)
    assert probe.rollout
    written = probe.rollout.transcript()
    drafted = turns_of(written.messages[len(opening_of(written)) :])
    if len(drafted) > MOST_TURNS:
        messages.warning(request, f"This probe has more than {MOST_TURNS} turns, which is too many to edit.")
        return redirect("probe", public_id)
    form = CanaryForm(
        request.POST if request.method == "POST" else None,
        scope=scope,
        turns=drafted,
        initial={"clause": next(iter(probe.clauses), "")},
    )
    if form.is_valid():
        with refusals_on(form):
            turns = transcript_of(form.turns()).messages
            canary = actions.make_canary(actor=request.user, probe=probe, host=host, turns=turns, answer=form.answer())
            messages.success(request, "It is in the pool. Nobody who could read the probe will be served it.")
            return redirect("canary", canary.public_id)
    context = {"environment": environment, "probe": probe, "form": form, "transcript": view_rollout(host)}
    return render(request, "lifecycle/redteam/canary.html", context)
