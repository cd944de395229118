from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseNotAllowed
from django.shortcuts import get_object_or_404, redirect, render

from accounts.http import Request
from reviews.access import overseen_environments
from reviews.actions.rulings import withdraw_ruling
from reviews.rulings import rulings_kept_by


def ruling_list(request: Request, public_id: UUID) -> HttpResponse:
    environment = get_object_or_404(overseen_environments(request.user), public_id=public_id)
    rulings = rulings_kept_by(request.user).filter(environment=environment)
    rulings = rulings.select_related("author", "withdrawal__author").order_by("-pk")
    return render(request, "reviews/rulings.html", {"environment": environment, "rulings": rulings})


def withdraw(request: Request, public_id: UUID) -> HttpResponse:
    ruling = get_object_or_404(rulings_kept_by(request.user), public_id=public_id)
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    withdraw_ruling(actor=request.user, ruling=ruling)
    messages.success(request, "The ruling is withdrawn, and reviewers no longer see it.")
    return redirect("rulings", ruling.environment.public_id)
