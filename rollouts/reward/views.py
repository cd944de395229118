from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.http import Request
from accounts.jobs import enqueue
from accounts.refusals import refusals_on
from rollouts.printable import printable
from rollouts.reward.actions import choose_reward
from rollouts.reward.effect import count_rollouts, effect_of, score_ranges
from rollouts.reward.forms import RewardForm
from rollouts.reward.rule import Rule
from rollouts.tasks import apply_reward
from scopes.access import access_environment


def reward(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    pending = environment.pending_rewards.order_by("id").last()
    if request.htmx and "waiting" in request.GET:
        return HttpResponse(status=204) if pending else HttpResponseClientRefresh()

    rule = Rule(pending.weights, pending.lower_is_better) if pending else Rule.of(environment)
    pass_mark = pending.pass_mark if pending else environment.chosen_pass_mark
    posted = request.POST if request.method == "POST" else None
    form = RewardForm(posted, ranges=score_ranges(environment), rule=rule, pass_mark=pass_mark)
    if form.is_valid():
        rule, pass_mark = form.cleaned_data["rule"], form.cleaned_data["pass_mark"]
        if "save" in request.POST and not request.htmx:
            with refusals_on(form):
                if choose_reward(
                    actor=request.user,
                    environment=environment,
                    weights=rule.weights,
                    lower_is_better=rule.lower_is_better,
                    pass_mark=pass_mark,
                ):
                    messages.success(request, "Saved. It holds for the stored rollouts and for later imports.")
                else:
                    enqueue(apply_reward, environment.pk)
                return redirect("environment-reward", public_id)

    is_change = (rule, pass_mark) != (Rule.of(environment), environment.chosen_pass_mark)
    effect = None if form.errors else effect_of(environment, rule, pass_mark)
    context = {
        "environment": environment,
        "form": form,
        "pending": pending,
        "total": count_rollouts(environment),
        "in_force": printable(str(Rule.of(environment))),
        "chosen": printable(str(rule)),
        "is_change": is_change,
        "weights_ignored": form.is_valid() and not rule.weights and any(s["field"].data for s in form.scores()),
        "effect": effect,
        "outcomes": effect and ([effect.now, effect.then] if is_change else [effect.now]),
    }
    return render(request, "rollouts/reward.html#effect" if request.htmx else "rollouts/reward.html", context)
