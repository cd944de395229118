"""A regression set as it is handed out, by a page or by the API."""

from django.http import StreamingHttpResponse

from accounts.models import User
from findings.register import actions, regression
from findings.register.models import Finding


def set_response(user: User, finding: Finding) -> StreamingHttpResponse:
    lines = regression.set_lines(actions.fetch_set(actor=user, finding=finding))
    headers = {
        "Content-Disposition": f'attachment; filename="finding-{finding.number}-set.jsonl"',
        "Cache-Control": "no-store",
    }
    return StreamingHttpResponse(lines, content_type="application/x-ndjson", headers=headers)


def known_ids(finding: Finding) -> set[str]:
    """Those that have left the set too, so that an earlier download still does."""
    return {str(id) for id in finding.members.values_list("public_id", flat=True)}
