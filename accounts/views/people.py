"""The list of people and each person's page. A vendor manager reads their own organisation's; only admins write."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts import actions
from accounts.access import (
    current_qualifications,
    current_vettings,
    live_secrets,
    people_for,
    require,
    waiting_applications,
)
from accounts.actions import second_factors
from accounts.actions.offboarding import last_offboarding
from accounts.forms.admin import PeopleFilter, PersonForm, VettingForm
from accounts.http import Request
from accounts.models import Domain, User, Vetting
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages, refusals_on
from accounts.vetting.forms import WaiverForm, usual_last_day
from accounts.vetting.paperwork import paperwork_of
from accounts.views.guards import admins_only, managers_only

PAGE_SIZE = 50


@managers_only
def people(request: Request) -> HttpResponse:
    found = people_for(request.user)
    search = PeopleFilter(request.GET)
    if query := search.is_valid() and search.cleaned_data["q"]:
        vetted = current_vettings().filter(domain__name__icontains=query).values("user")
        found = found.filter(
            Q(name__icontains=query)
            | Q(email__icontains=query)
            | Q(organisation__name__icontains=query)
            | Q(pk__in=vetted)
        )
    vettings = current_vettings().select_related("domain").order_by("domain__name")
    found = (
        found.select_related("tier", "organisation")
        .annotate(
            is_qualified=Exists(current_qualifications().filter(user=OuterRef("pk"))),
            has_applied=Exists(waiting_applications().filter(user=OuterRef("pk"))),
        )
        .prefetch_related(Prefetch("vettings", vettings, to_attr="current_vettings"))
        .order_by("-is_active", "is_simulated", "name", "email")
    )
    page = requested_page(request, found, PAGE_SIZE)
    return render(request, "accounts/people.html", {"page": page, "search": search, "query": query})


def person(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    if request.method != "POST":
        return _person_page(request, subject)
    require(request.user.is_admin)
    form = PersonForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            actions.update_person(actor=request.user, user=subject, **form.cleaned_data)
            messages.success(request, "Saved.")
            gave_up_admin = subject == request.user and not subject.is_admin
            return redirect("home") if gave_up_admin else redirect("person", public_id)
    # Read again: a refused action may have left its changes on the object.
    return _person_page(request, _access_person(request, public_id), form=form)


@admins_only
@require_POST
def vet_person(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    form = VettingForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            vetting = actions.vet(actor=request.user, user=subject, **form.cleaned_data)
            messages.success(request, f"{subject} is vetted for {vetting.domain}. A researcher can now assign them.")
            return redirect("person", public_id)
    return _person_page(request, subject, vetting_form=form)


@admins_only
@require_POST
def withdraw_vetting(request: Request, public_id: UUID) -> HttpResponse:
    vetting = get_object_or_404(Vetting, public_id=public_id)
    actions.withdraw_vetting(actor=request.user, vetting=vetting)
    messages.success(request, f"The vetting of {vetting.user} for {vetting.domain} is withdrawn.")
    return redirect("person", vetting.user.public_id)


@admins_only
@require_POST
def waive_exam(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    form = WaiverForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            actions.waive_exam(actor=request.user, user=subject, **form.cleaned_data)
            messages.success(request, f"{subject} can review without the exam.")
            return redirect("person", public_id)
    return _person_page(request, subject, waiver_form=form)


@admins_only
@require_POST
def require_exam(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    actions.require_exam(actor=request.user, user=subject)
    messages.success(request, f"{subject} now needs a pass in the exam to be given work.")
    return redirect("person", public_id)


@admins_only
@require_POST
def set_active(request: Request, public_id: UUID, active: bool) -> HttpResponse:
    subject = _access_person(request, public_id)
    with refusals_as_messages(request):
        actions.set_active(actor=request.user, user=subject, active=active)
        messages.success(request, f"{subject} can sign in again." if active else f"{subject} is deactivated.")
    return redirect("person", public_id)


@admins_only
@require_POST
def password_link(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    with refusals_as_messages(request):
        link = request.build_absolute_uri(actions.make_password_link(actor=request.user, user=subject))
        return render(request, "accounts/password_link.html", {"link": link, "person": subject})
    return redirect("person", public_id)


@admins_only
@require_POST
def reset_second_factor(request: Request, public_id: UUID) -> HttpResponse:
    subject = _access_person(request, public_id)
    with refusals_as_messages(request):
        second_factors.reset_second_factor(actor=request.user, user=subject)
        messages.success(request, f"{subject} is signed out everywhere, and can sign in without a code.")
    return redirect("person", public_id)


def _renewal(request: Request, subject: User) -> dict[str, object]:
    """The answers that renew the vetting which the address names, if it names one."""
    for vetting in subject.vettings.all() if "renew" in request.GET else []:
        if str(vetting.public_id) == request.GET["renew"]:
            return {"domain": vetting.domain, "evidence": vetting.evidence, "expires_at": usual_last_day()}
    return {}


def _access_person(request: Request, public_id: UUID) -> User:
    return get_object_or_404(people_for(request.user).select_related("tier", "organisation"), public_id=public_id)


def _person_page(
    request: Request,
    subject: User,
    form: PersonForm | None = None,
    vetting_form: VettingForm | None = None,
    waiver_form: WaiverForm | None = None,
) -> HttpResponse:
    current = current_vettings().filter(user=subject).select_related("domain", "approved_by").order_by("domain__name")
    qualifications = current_qualifications().filter(user=subject).select_related("waived_by")
    shared = {"person": subject, "paperwork": paperwork_of(subject), "qualification": qualifications.last()}
    if not request.user.is_admin:
        domains = current.values("domain__name", "expires_at")
        return render(request, "accounts/person_read_only.html", shared | {"domains": domains})
    context = shared | {
        "waiver_form": waiver_form or WaiverForm(),
        "applications": waiting_applications().filter(user=subject),
        "form": form or PersonForm(initial={name: getattr(subject, name) for name in PersonForm.base_fields}),
        "vetting_form": vetting_form or VettingForm(initial=_renewal(request, subject)),
        "vettings": current,
        "past_vettings": subject.vettings.exclude(pk__in=current).select_related("domain").order_by("-created_at"),
        "has_second_factor": second_factors.has_second_factor(subject),
        "token_count": live_secrets(subject).count(),
        "outranks_you": subject.tier.rank > request.user.tier.rank,
        "offboarded": not subject.is_active and last_offboarding(subject),
        "has_domains": Domain.objects.exists(),
    }
    return render(request, "accounts/person.html", context)
