from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.http import Request
from accounts.paging import requested_page
from accounts.refusals import refusals_on
from accounts.views.guards import admins_only
from accounts.webhooks import actions
from accounts.webhooks.access import deliveries_for, webhooks_for
from accounts.webhooks.forms import WebhookForm

PAGE_SIZE = 25


@admins_only
@never_cache
def webhooks(request: Request) -> HttpResponse:
    form = WebhookForm(request.POST if request.method == "POST" else None, admin=request.user)
    if form.is_valid():
        with refusals_on(form):
            added = actions.add_webhook(actor=request.user, **form.cleaned_data)
            return render(request, "accounts/webhooks/secret.html", {"host": added.host, "secret": added.secret})
    log = deliveries_for(request.user).select_related("webhook", "announcement").order_by("-pk")
    context = {
        "form": form,
        "webhooks": webhooks_for(request.user).select_related("highest_tier"),
        "page": requested_page(request, log, PAGE_SIZE),
    }
    return render(request, "accounts/webhooks/list.html", context)


@admins_only
@require_POST
def try_webhook(request: Request, public_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(webhooks_for(request.user), public_id=public_id)
    if trouble := actions.try_webhook(actor=request.user, webhook=webhook):
        messages.error(request, trouble)
    else:
        messages.success(request, "It works: the receiver took the test.")
    return redirect("webhooks")


@admins_only
@require_POST
def remove_webhook(request: Request, public_id: UUID) -> HttpResponse:
    webhook = get_object_or_404(webhooks_for(request.user), public_id=public_id)
    actions.remove_webhook(actor=request.user, webhook=webhook)
    messages.success(request, "The webhook is removed. Nothing more is sent there.")
    return redirect("webhooks")


@admins_only
@require_POST
def send_again(request: Request, public_id: UUID) -> HttpResponse:
    delivery = get_object_or_404(deliveries_for(request.user), public_id=public_id)
    actions.send_again(actor=request.user, delivery=delivery)
    messages.success(request, "It will be tried again in a moment.")
    return redirect("webhooks")
