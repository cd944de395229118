"""The admin's list of tries. It shows totals and no case, since an admin may sit the exam too."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages
from accounts.views.guards import admins_only
from curriculum.exam import bank
from curriculum.exam.access import tries_overseen_by
from curriculum.exam.actions import allow_another_try
from curriculum.exam.progress import RULES


@admins_only
def tries(request: Request) -> HttpResponse:
    overseen = tries_overseen_by(request.user)
    theirs = overseen.filter(user=OuterRef("user")).order_by()
    so_far = theirs.filter(pk__lte=OuterRef("pk")).values("user").annotate(n=Count("pk")).values("n")
    listed = (
        overseen.annotate(number=Subquery(so_far), followed=Exists(theirs.filter(pk__gt=OuterRef("pk"))))
        .select_related("user__organisation", "retry_allowed_by")
        .prefetch_related("questions__answer")
        .order_by("followed", "passed", "-pk")
    )
    context = {
        "page": requested_page(request, listed, 30),
        "rules": RULES,
        "problems": bank.problems(),
        "unknown_domains": bank.unknown_domains(),
    }
    return render(request, "curriculum/exam/tries.html", context)


@admins_only
@require_POST
def allow(request: Request, public_id: UUID) -> HttpResponse:
    sitting = get_object_or_404(tries_overseen_by(request.user), public_id=public_id)
    with refusals_as_messages(request):
        allow_another_try(actor=request.user, sitting=sitting)
        messages.success(request, f"{sitting.user.name} may try again now, and has been told.")
    return redirect("exam-tries")
