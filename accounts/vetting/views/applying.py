"""The applicant's pages. Each is about the person who is signed in, so all may open them."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.access import current_qualifications, current_vettings, open_applications_of
from accounts.actions import applications as actions
from accounts.http import Request
from accounts.models import User, Vetting
from accounts.models.vetting import Application, Terms
from accounts.refusals import refusals_on
from accounts.vetting.expiry import expiring_vettings
from accounts.vetting.forms import AcceptTermsForm, ConflictsForm, ExpertiseForm, LanguagesForm, posted_version
from accounts.vetting.paperwork import paperwork_of


def application(request: Request) -> HttpResponse:
    user = request.user
    latest_vettings = (
        user.vettings.filter(withdrawn_at=None)
        .annotate(
            is_current=Exists(current_vettings().filter(pk=OuterRef("pk"))),
            ends_soon=Exists(expiring_vettings().filter(pk=OuterRef("pk"))),
        )
        .select_related("domain")
        .order_by("domain__name", "-pk")
        .distinct("domain__name")
    )
    context = {
        "paperwork": paperwork_of(user),
        "vettings": latest_vettings,
        "applications": open_applications_of(user).order_by("pk"),
        "qualification": current_qualifications().filter(user=user).last(),
    }
    return render(request, "accounts/vetting/application.html", context)


def accept_terms(request: Request) -> HttpResponse:
    form = AcceptTermsForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals_on(form):
            actions.accept_terms(actor=request.user, version=posted_version(request.POST))
            return _onward(request, "You have accepted the terms.")
    context = {"form": form, "terms": Terms.current(), "paperwork": paperwork_of(request.user)}
    return render(request, "accounts/vetting/accept_terms.html", context)


def declare_conflicts(request: Request) -> HttpResponse:
    initial = {}
    if last := paperwork_of(request.user).declaration:
        names = "\n".join(last.organisations)
        initial = {"organisations": names, "details": last.details, "none": not last.has_conflicts}
    form = ConflictsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            organisations, details = form.cleaned_data["organisations"].splitlines(), form.cleaned_data["details"]
            actions.declare_conflicts(actor=request.user, organisations=organisations, details=details)
            return _onward(request, "Your declaration is saved.")
    return render(request, "accounts/vetting/conflicts.html", {"form": form})


def state_languages(request: Request) -> HttpResponse:
    initial = {"languages": request.user.languages}
    form = LanguagesForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        actions.state_languages(actor=request.user, **form.cleaned_data)
        return _onward(request, "Your languages are saved.")
    return render(request, "accounts/vetting/languages.html", {"form": form})


def give_evidence(request: Request) -> HttpResponse:
    return _evidence_page(request)


def amend_application(request: Request, public_id: UUID) -> HttpResponse:
    return _evidence_page(request, earlier=get_object_or_404(request.user.applications, public_id=public_id))


def renew_vetting(request: Request, public_id: UUID) -> HttpResponse:
    return _evidence_page(request, vetting=get_object_or_404(request.user.vettings, public_id=public_id))


def _evidence_page(
    request: Request, earlier: Application | None = None, vetting: Vetting | None = None
) -> HttpResponse:
    user = request.user
    if request.method != "POST" and (missing := paperwork_of(user).missing):
        messages.info(request, f"First {missing[0].task}.")
        return redirect(missing[0].url_name)
    initial = {"field": earlier.field, "evidence": earlier.evidence} if earlier else {}
    if vetting:
        # Their own words only: a vetting's evidence may be an admin's notes.
        approved = user.applications.filter(domain=vetting.domain).last()
        initial = {"field": vetting.domain.name, "evidence": approved.evidence if approved else ""}
    form = ExpertiseForm(request.POST if request.method == "POST" else None, initial=initial)
    form.fields["field"].disabled = bool(vetting or (earlier and not earlier.decided_at))
    if form.is_valid():
        with refusals_on(form):
            actions.apply(actor=user, follows=earlier, **form.cleaned_data)
            messages.success(request, "Your application is sent. You will be told when an admin has answered.")
            return redirect("application")
    return render(request, "accounts/vetting/evidence.html", {"form": form, "earlier": earlier, "vetting": vetting})


def _onward(request: Request, done: str) -> HttpResponse:
    messages.success(request, done)
    if missing := paperwork_of(request.user).missing:
        return redirect(missing[0].url_name)
    return redirect("application" if _has_applied(request.user) else "give-evidence")


def _has_applied(user: User) -> bool:
    return user.applications.exists() or user.vettings.exists()
