from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from findings.report.access import latest_reports, open_requests, reportable_audits
from findings.report.models import Report
from reviews.models import Audit, Case, Item


def steps(user: User) -> Iterator[Step]:
    if not user.is_researcher and (asked := open_requests(user).select_related("audit__part__run").first()):
        yield Step(
            f"The report on {asked.audit.part.run} awaits your signature",
            "Read the draft, then sign off or dissent. The lab cannot edit what you write.",
            "Read and sign",
            reverse("audit-report", args=[asked.audit.public_id]),
        )
    if report := latest_reports(user).filter(is_superseded=True).first():
        yield Step(
            f"The report on {report.draft.audit.part.run} is superseded",
            "A decision that it rests on was reopened or changed. Tell whoever has it, and have a new one signed.",
            "Open the report",
            reverse("report", args=[report.public_id]),
        )
    if user.is_researcher and (audit := _finished_but_unsigned(user).last()):
        yield Step(
            f"The audit of {audit.part.run} is finished",
            "Read what it found. Then sign its report, or ask the lead auditor to.",
            "Read the result",
            reverse("audit", args=[audit.public_id]),
        )


def _finished_but_unsigned(user: User) -> QuerySet[Audit]:
    """Only a run part's newest audit counts. One that was stopped waits only for what had been opened."""
    items = Item.objects.filter(audit=OuterRef("pk"))
    awaited = items.filter(Q(case__opened=True) | Q(audit__stopped_at=None)).exclude(case__state=Case.State.SETTLED)
    newer = Audit.objects.filter(part=OuterRef("part"), purpose=Audit.Purpose.ESTIMATE, pk__gt=OuterRef("pk"))
    return reportable_audits(user).filter(
        Exists(items.filter(case__state=Case.State.SETTLED)),
        ~Exists(awaited),
        ~Exists(newer),
        ~Exists(Report.objects.filter(draft__audit=OuterRef("pk"))),
        ~Exists(open_requests(user).filter(audit=OuterRef("pk"))),
    )
