from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.http import Request
from accounts.refusals import refusals_on
from lifecycle.changes.access import needs_approval
from lifecycle.changes.actions.edits import ChangedTwiceError, change_scope
from lifecycle.changes.forms import ProposalForm
from lifecycle.changes.models import Proposal
from lifecycle.changes.views.proposals import PROPOSED, typed
from scopes.access import AUTHORS, access_environment
from scopes.forms.scope import ScopeForm


def edit_scope(request: Request, public_id: UUID) -> HttpResponse:
    environment = access_environment(request.user, public_id, *AUTHORS)
    current, theirs = environment.current_scope(), None
    proposing = needs_approval(request.user, environment)
    editor = ProposalForm if proposing else ScopeForm
    form = editor.from_post(request.POST) if request.method == "POST" else editor.starting_from(current)
    if form.is_valid():
        answers = typed(form)
        with refusals_on(form):
            try:
                saved = change_scope(actor=request.user, environment=environment, **answers)
            except ChangedTwiceError as twice:
                theirs, words = twice.theirs, twice.merged.wording
                form = editor.holding(
                    words.clauses, based_on=theirs.number, purpose=words.purpose, change_note=answers["note"]
                )
                form.add_error(None, twice)
            else:
                if isinstance(saved, Proposal):
                    messages.success(request, PROPOSED)
                    return redirect("scope-proposal", saved.public_id)
                messages.success(request, _what_was_saved(answers["based_on"], saved.number, saved != current))
                return redirect("scope", public_id)
    context = {"environment": environment, "form": form, "current": current, "theirs": theirs}
    return render(request, "lifecycle/changes/propose.html" if proposing else "scopes/edit_scope.html", context)


def _what_was_saved(based_on: int, number: int, is_new: bool) -> str:
    if not is_new:
        return "Nothing had changed." if number == based_on else f"Version {number} already says all of this."
    merged = " It also keeps what someone else changed while you were editing." if number > based_on + 1 else ""
    return f"Saved as version {number}.{merged}"
