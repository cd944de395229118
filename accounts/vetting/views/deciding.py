"""The admin's pages: applications, renewals, waivers and the terms."""

import hashlib
from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.access import current_vettings, waiting_applications
from accounts.actions import applications as actions
from accounts.http import Request
from accounts.models import Domain, Vetting
from accounts.models.vetting import Application, Terms
from accounts.refusals import refusals_on
from accounts.vetting.expiry import NOTICE, expiring_vettings
from accounts.vetting.forms import ApprovalForm, SendBackForm, TermsForm, posted_version
from accounts.vetting.paperwork import paperwork_of
from accounts.views.guards import admins_only

RECENT = 20


@admins_only
def applications(request: Request) -> HttpResponse:
    now = timezone.now()
    renewed = current_vettings().filter(user=OuterRef("user"), domain=OuterRef("domain"))
    just_expired = Vetting.objects.filter(
        ~Exists(renewed), withdrawn_at=None, user__is_active=True, expires_at__range=(now - NOTICE, now)
    )
    decided = Application.objects.exclude(decided_at=None).select_related("user", "decided_by", "domain")
    context = {
        "waiting": waiting_applications().select_related("user__organisation").order_by("pk"),
        "to_renew": (expiring_vettings() | just_expired).select_related("user", "domain").order_by("expires_at"),
        "decided": decided.order_by("-decided_at")[:RECENT],
        "now": now,
    }
    return render(request, "accounts/vetting/applications.html", context)


@admins_only
def decide_application(request: Request, public_id: UUID) -> HttpResponse:
    application = get_object_or_404(Application, public_id=public_id)
    person, decision = application.user, request.POST.get("decision")
    suggested = Domain.objects.filter(name__iexact=application.field).first()
    approval = ApprovalForm(request.POST if decision == "approve" else None, initial={"domain": suggested})
    refusal = SendBackForm(request.POST if decision == "send_back" else None)
    fingerprint = hashlib.sha256(application.evidence.encode()).hexdigest()
    if approval.is_valid() and request.POST.get("read", fingerprint) != fingerprint:
        approval.add_error(None, "The applicant has just changed their evidence. Read it again before you approve.")
    if approval.is_valid():
        with refusals_on(approval):
            actions.approve(actor=request.user, application=application, **approval.cleaned_data)
            messages.success(request, f"{person} is vetted for {application.domain}. A researcher can now assign them.")
            return redirect("applications")
    if refusal.is_valid():
        with refusals_on(refusal):
            actions.send_back(actor=request.user, application=application, **refusal.cleaned_data)
            messages.success(request, f"The application is sent back to {person}.")
            return redirect("applications")
    context = {
        # Read again: a refused action may have left its changes on the object.
        "application": Application.objects.get(pk=application.pk),
        "person": person,
        "paperwork": paperwork_of(person),
        "vettings": current_vettings().filter(user=person).select_related("domain"),
        "approval": approval,
        "refusal": refusal,
        "fingerprint": fingerprint,
    }
    return render(request, "accounts/vetting/decide.html", context)


@admins_only
def edit_terms(request: Request) -> HttpResponse:
    current = Terms.current()
    form = TermsForm(request.POST if request.method == "POST" else None, initial={"text": current.text})
    if form.is_valid():
        with refusals_on(form):
            terms = actions.publish_terms(
                actor=request.user, based_on=posted_version(request.POST), **form.cleaned_data
            )
            messages.success(
                request, "Nothing changed." if terms == current else f"Version {terms.number} is published."
            )
            return redirect("edit-terms")
    versions = Terms.objects.annotate(accepted=Count("acceptances")).select_related("author").order_by("-number")
    return render(request, "accounts/vetting/edit_terms.html", {"form": form, "versions": versions, "terms": current})
