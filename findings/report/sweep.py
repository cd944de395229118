from django.db import transaction
from django.db.models import Exists, OuterRef
from django.urls import reverse

from accounts.notifications.actions import notify
from accounts.trail import record
from findings.audits.access import followers_of
from findings.report.access import lost_grounds
from findings.report.models import Report, Supersession


def sweep() -> None:
    """Tells of each superseded report once. A sweep, since many actions reopen a case and some must stay fast."""
    untold = Report.objects.filter(Exists(lost_grounds().filter(draft=OuterRef("draft"))), supersession=None)
    for report in untold.select_related("draft__audit__part__environment__tier"):
        with transaction.atomic():
            if Supersession.objects.get_or_create(report=report)[1]:
                record(None, "report.superseded", report)
                notify(
                    followers_of(report.draft.audit),
                    key=f"superseded:{report.pk}",
                    headline="A signed report is superseded. Tell whoever has a copy.",
                    path=reverse("report", args=[report.public_id]),
                )
