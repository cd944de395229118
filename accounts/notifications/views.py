from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.db.models import Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.http import Request
from accounts.models.notifications import Mailbox
from accounts.notifications import actions, mail
from accounts.notifications.access import awaiting_mail, notifications_for, unread_by
from accounts.paging import requested_page
from accounts.refusals import refusals_as_messages
from accounts.views.guards import admins_only


def notification_list(request: Request) -> HttpResponse:
    mine = notifications_for(request.user)
    repeated = mine.filter(headline=OuterRef("headline"), path=OuterRef("path"), pk__gt=OuterRef("pk"))
    latest = mine.filter(~Exists(repeated)).alias(read=Q(read_at__isnull=False)).order_by("read", "-pk")
    context = {
        "page": requested_page(request, latest, 30),
        "any_unread": unread_by(request.user).exists(),
        "mail_is_on": mail.mail_is_configured(),
        "wants_email": not Mailbox.objects.filter(user=request.user, wants_email=False).exists(),
    }
    return render(request, "accounts/notifications/list.html", context)


def open_notification(request: Request, public_id: UUID) -> HttpResponse:
    notification = get_object_or_404(notifications_for(request.user), public_id=public_id)
    actions.mark_read(actor=request.user, notification=notification)
    return redirect(notification.path)


@require_POST
def read_all(request: Request) -> HttpResponse:
    actions.mark_all_read(actor=request.user)
    return redirect("notifications")


@require_POST
def choose_email(request: Request) -> HttpResponse:
    wanted = request.POST.get("email") != "off"
    actions.choose_email(actor=request.user, wanted=wanted)
    messages.success(request, f"E-mail is {'on' if wanted else 'off'} for you.")
    return redirect("notifications")


@admins_only
def mail_settings(request: Request) -> HttpResponse:
    if request.method == "POST":
        with refusals_as_messages(request):
            actions.send_test(actor=request.user)
            messages.success(request, f"The mail server took a test message for {request.user.email}.")
        return redirect("mail-settings")
    why_off = mail.why_mail_is_off()
    failing = Mailbox.objects.filter(failures__gt=0, user__in=awaiting_mail().values("user"))
    context = {
        "why_off": why_off,
        "server": None if why_off else f"{mail.mail_server().host}:{mail.mail_server().port}",
        "sender": settings.EMAIL_FROM,
        "public_url": settings.PUBLIC_URL,
        "waiting": awaiting_mail().values("user").distinct().count(),
        "failing": failing.select_related("user").order_by("-failures")[:20],
    }
    return render(request, "accounts/notifications/mail.html", context)
