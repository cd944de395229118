from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.models import User
from accounts.refusals import refusals_on
from findings.register.access import findings_for, unresolved
from lifecycle.stages import actions
from lifecycle.stages.access import (
    FREEZERS,
    lacking_a_red_teamer,
    liftable_by,
    liftable_under_two_person_rules,
    signable_by,
    signable_under_two_person_rules,
)
from lifecycle.stages.forms import ReasonForm, SignForm
from lifecycle.stages.freezes import freezes_of, stage_after_lifting, standing_of
from lifecycle.stages.needs import lacking_to_lift, needs_of
from lifecycle.stages.progress import progress_of
from lifecycle.stages.signatures import SIGNATURES, Signature
from scopes.access import DESIGN_READERS, access_environment, may
from scopes.models import Environment, Role, Stage


def lifecycle(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id, *DESIGN_READERS)
    form = SignForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            change = actions.sign(actor=user, environment=environment, **form.cleaned_data)
            messages.success(request, f"{SIGNATURES[change.left].done}.")
            return redirect("lifecycle", public_id)
    signature = SIGNATURES.get(environment.stage)
    form.fields["statement"].help_text = signature.hint if signature else ""
    is_signer = signable_by(user).filter(pk=environment.pk).exists()
    context = {
        "environment": environment,
        "version": environment.current_version(),
        "progress": progress_of(environment, user),
        "form": form,
        "signature": signature,
        "may_sign": is_signer and all(need.is_met for need in needs_of(environment, environment.stage)),
        "signs_alone": is_signer and not signable_under_two_person_rules(user).filter(pk=environment.pk).exists(),
        "is_own_work": signature and not is_signer and _holds_the_role(user, environment, signature),
        "lacks_a_red_teamer": lacking_a_red_teamer(user).filter(pk=environment.pk).exists(),
        "may_send_back": is_signer and signature and signature.is_approval,
        "may_lift": liftable_by(user).filter(pk=environment.pk).exists(),
        "lacking_to_lift": lacking_to_lift(environment) if environment.stage == Stage.FROZEN else [],
        "open_findings": unresolved(findings_for(user).filter(environment=environment)).count(),
        "may_freeze": may(user, environment, *FREEZERS),
    }
    return render(request, "lifecycle/stages/lifecycle.html", context)


def _holds_the_role(user: User, environment: Environment, signature: Signature) -> bool:
    if signature.role is None:
        return user.is_researcher
    return not user.is_researcher and may(user, environment, signature.role)


def send_back(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, Role.RED_TEAMER)
    return _ask_why(request, environment, actions.send_back, "lifecycle/stages/send_back.html")


def freeze(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *FREEZERS)
    return _ask_why(request, environment, actions.freeze, "lifecycle/stages/freeze.html")


def lift_freeze(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    environment = access_environment(user, public_id)
    with_others, at_all = liftable_under_two_person_rules(user), liftable_by(user)
    return _ask_why(
        request,
        environment,
        partial(actions.lift_freeze, seen=request.POST.get("seen", "")),
        "lifecycle/stages/lift.html",
        seen=standing_of(environment),
        holding=freezes_of(environment).holding,
        returns_to=stage_after_lifting(environment),
        lifts_alone=at_all.contains(environment) and not with_others.contains(environment),
    )


def retire(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id)
    return _ask_why(request, environment, actions.retire, "lifecycle/stages/retire.html")


def _ask_why(
    request: Request,
    environment: Environment,
    action: Callable[[User, Environment, str], None],
    template: str,
    **context: object,
) -> HttpResponse:
    form = ReasonForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            action(request.user, environment, form.cleaned_data["reason"])
            return redirect("lifecycle", environment.public_id)
    return render(request, template, {"environment": environment, "form": form, **context})
