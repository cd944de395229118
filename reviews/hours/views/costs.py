"""Statements, rates and disputes: the admin's, and the statement a vendor manager's too."""

from collections import defaultdict
from datetime import timedelta
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.text import slugify

from accounts.access import require
from accounts.http import Request
from accounts.paging import requested_page
from accounts.spreadsheets import csv_response
from accounts.trail import record
from accounts.views.guards import admins_only, managers_only
from reviews.hours import actions
from reviews.hours.access import billed_stints_for, disputes_to_answer, vendors_for
from reviews.hours.forms import AnswerForm, PeriodForm, RateForm, month_of
from reviews.hours.ledger import Line, statement_lines, statement_rows, total_of
from reviews.models.hours import Duty, Rate

NO_VENDOR = "People with no vendor"


@managers_only
def costs(request: Request) -> HttpResponse:
    user = request.user
    if not user.is_admin:
        return redirect("statement", get_object_or_404(vendors_for(user)).public_id)
    period = PeriodForm(request.GET)
    by_vendor: dict[int | None, list[Line]] = defaultdict(list)
    if period.is_valid():
        for line in statement_lines(billed_stints_for(user), **period.cleaned_data):
            by_vendor[line.about["organisation"]].append(line)
    context = {
        **_period_context(period),
        "vendors": [(vendor, total_of(by_vendor[vendor.pk])) for vendor in vendors_for(user)],
        "no_vendor": total_of(by_vendor[None]) if by_vendor[None] else None,
        "disputes": disputes_to_answer(user).filter(answered_at=None).select_related("author").order_by("pk")[:100],
    }
    return render(request, "reviews/hours/costs.html", context)


def statement(request: Request, public_id: UUID | None = None) -> HttpResponse:
    """With no id, that of the people who belong to no vendor."""
    require(public_id is not None or request.user.is_admin)
    vendor = get_object_or_404(vendors_for(request.user), public_id=public_id) if public_id else None
    name, period, lines = vendor.name if vendor else NO_VENDOR, PeriodForm(request.GET), []
    if period.is_valid():
        first, last = period.cleaned_data["first"], period.cleaned_data["last"]
        lines = statement_lines(billed_stints_for(request.user).filter(organisation=vendor), first, last)
        if "csv" in request.GET:
            record(request.user, "statement.exported", vendor or request.user, first=first, last=last)
            filename = f"statement-{slugify(name) or 'vendor'}-{first}-to-{last}.csv"
            return csv_response(filename, statement_rows(name, first, last, lines))
    context = {**_period_context(period), "name": name, "lines": lines, "total": total_of(lines)}
    return render(request, "reviews/hours/statement.html", context)


@admins_only
def rates(request: Request) -> HttpResponse:
    rows = Rate.objects.select_related("person", "organisation").order_by("-pk")
    initial = {"currency": rows.values_list("currency", flat=True).first()}
    form = RateForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            rate = actions.set_rate(actor=request.user, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            backdated = " Days before today keep any rate that they had." * (rate.starts_on < timezone.localdate())
            messages.success(request, f"The rate is set.{backdated}")
            return redirect("rates")
    page = requested_page(request, rows, 50)
    return render(request, "reviews/hours/rates.html", {"form": form, "page": page})


def dispute(request: Request, public_id: UUID) -> HttpResponse:
    disputed = get_object_or_404(disputes_to_answer(request.user), public_id=public_id)
    form = AnswerForm(request.POST if request.method == "POST" else None, initial={"minutes": disputed.minutes})
    if form.is_valid():
        try:
            actions.answer_dispute(actor=request.user, dispute=disputed, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, f"{disputed.author} has your answer.")
            return redirect("costs")
    by_duty = actions.seconds_on(disputed.author, disputed.day)
    counted = [(Duty(duty).label, seconds) for duty, seconds in sorted(by_duty.items()) if seconds]
    return render(request, "reviews/hours/dispute.html", {"dispute": disputed, "form": form, "counted": counted})


def _period_context(period: PeriodForm) -> dict[str, object]:
    today = timezone.localdate()
    return {
        "period": period,
        "last_month": month_of(today.replace(day=1) - timedelta(days=1)),
        "still_open": period.is_valid() and period.cleaned_data["last"] >= today,
    }
