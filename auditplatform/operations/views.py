from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt

from accounts.http import Request
from accounts.views.guards import admins_only
from auditplatform.operations import health


@admins_only
def site_health(request: Request) -> HttpResponse:
    return render(request, "operations/health.html", {"health": health.examine(), "backed_up": health.last_backup()})


@csrf_exempt
@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        refusal = "Send the server's METRICS_TOKEN as a bearer token.\n"
        return HttpResponse(refusal, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    # Imported late: a site that nobody scrapes need not hold the library in memory.
    from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from auditplatform.operations.metrics import SiteCollector

    return HttpResponse(generate_latest(SiteCollector()), CONTENT_TYPE_PLAIN_0_0_4)
