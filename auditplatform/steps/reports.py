from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step
from findings.report.access import latest_reports, open_requests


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
