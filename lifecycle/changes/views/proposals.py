from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.changes import access
from lifecycle.changes.actions import proposals
from lifecycle.changes.forms import ProposalForm, RemarkForm
from lifecycle.changes.impact import changes_since, touched_cases
from lifecycle.changes.models import Proposal, Revision
from lifecycle.changes.wording import Change, Wording, compare, merge_into
from scopes.access import PROPOSERS, access_environment
from scopes.forms.scope import ScopeForm

PROPOSED = "Proposed. The scope stays as it is until this is approved."


def typed(form: ScopeForm) -> dict[str, Any]:
    answers = {name: form.cleaned_data[name] for name in ("based_on", "purpose")}
    return answers | {"clauses": form.cleaned_clauses(), "note": form.cleaned_data["change_note"]}


def propose(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *PROPOSERS)
    current = environment.current_scope()
    if current is None:
        return redirect("scope", public_id)
    form = ProposalForm.from_post(request.POST) if request.method == "POST" else ProposalForm.starting_from(current)
    if form.is_valid():
        with refusals_on(form):
            made = proposals.propose(actor=request.user, environment=environment, **typed(form))
            messages.success(request, PROPOSED)
            return redirect("scope-proposal", made.public_id)
    context = {"environment": environment, "form": form, "current": current}
    return render(request, "lifecycle/changes/propose.html", context)


def revise(request: Request, public_id: UUID) -> HttpResponse:
    revised = get_object_or_404(access.own_proposals(request.user), public_id=public_id)
    current, revision = revised.environment.scopes.latest("number"), revised.revisions.latest("pk")
    merged = merge_into(current, revision)
    if request.method == "POST":
        form = ProposalForm.from_post(request.POST)
    elif revised.closed_at:
        return redirect("scope-proposal", public_id)
    else:
        initial = {"based_on": current.number, "purpose": merged.wording.purpose, "change_note": revision.note}
        form = ProposalForm(merged.wording.clauses, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            proposals.revise(actor=request.user, proposal=revised, **typed(form))
            return redirect("scope-proposal", public_id)
    context = {
        "environment": revised.environment,
        "form": form,
        "current": current,
        "proposal": revised,
        "conflicts": merged.conflicts,
        "theirs": current if merged.conflicts else None,
    }
    return render(request, "lifecycle/changes/propose.html", context)


def proposal(request: Request, public_id: UUID) -> HttpResponse:
    user = request.user
    readable = access.proposals_for(user).select_related("environment", "author", "closed_by", "result")
    shown = get_object_or_404(readable, public_id=public_id)
    form = RemarkForm(request.POST if request.method == "POST" else None)
    choices = {
        name.removeprefix("keep-"): request.POST.get(name, "") for name in request.POST if name.startswith("keep-")
    }
    if form.is_valid():
        with refusals_on(form):
            _act(request, shown, form.cleaned_data["text"], choices)
            return redirect("scope-proposal", public_id)

    *earlier, revision = shown.revisions.select_related("base").prefetch_related("base__clauses")
    context = {
        "environment": shown.environment,
        "proposal": shown,
        "revision": revision,
        "earlier": [(one, _as_written(one)) for one in earlier],
        "remarks": shown.remarks.select_related("author"),
        "form": form,
    }
    if shown.result:
        before = shown.environment.scopes.get(number=shown.result.number - 1)
        context["changes"] = compare(Wording.of_scope(before), Wording.of_scope(shown.result))
    elif shown.closed_at:
        context["changes"] = _as_written(revision)
    else:
        context |= _while_open(request, shown, revision, choices)
    return render(request, "lifecycle/changes/proposal.html", context)


@transaction.atomic
def _act(request: Request, shown: Proposal, text: str, choices: dict[str, str]) -> None:
    """A comment that is refused takes its approval with it, since the page then says that nothing was saved."""
    user = request.user
    match request.POST.get("action"):
        case "approve":
            proposals.approve(actor=user, proposal=shown, seen=request.POST.get("seen", ""), choices=choices)
            if text:
                proposals.remark(actor=user, proposal=shown, text=text)
        case "decline":
            proposals.decline(actor=user, proposal=shown, reason=text)
        case "withdraw":
            proposals.withdraw(actor=user, proposal=shown, reason=text)
        case _:
            proposals.remark(actor=user, proposal=shown, text=text)


def _as_written(revision: Revision) -> list[Change]:
    return compare(Wording.of_scope(revision.base), Wording.of_revision(revision))


def _while_open(request: Request, shown: Proposal, revision: Revision, choices: dict[str, str]) -> dict[str, Any]:
    user, environment = request.user, shown.environment
    current = environment.scopes.latest("number")
    merged = merge_into(current, revision)
    undisputed = merge_into(current, revision, {conflict.key: "current" for conflict in merged.conflicts})
    seen = proposals.fingerprint(revision, current)
    if request.POST.get("seen") != seen:
        choices = {}  # They were made between other words.
    context = {
        "current": current,
        "changes": compare(Wording.of_scope(current), undisputed.wording),
        "conflicts": [(conflict, choices.get(conflict.key)) for conflict in merged.conflicts],
        "seen": seen,
        "may_decide": access.decidable_proposals(user).filter(pk=shown.pk).exists(),
        "is_own": access.own_proposals(user).filter(pk=shown.pk).exists(),
    }
    if user.is_researcher:
        context["touched"] = touched_cases(environment, changes_since(environment, merged.wording)).count()
    return context
