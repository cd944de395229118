"""A file's prompt, sandbox and grader. A part that was changed here since its export is kept."""

from typing import Any

from accounts.models import User
from lifecycle.exchange.actions.versions import base_number
from lifecycle.exchange.document import refusal
from lifecycle.exchange.report import Difference, Report
from lifecycle.exchange.yamltext import Parsed
from scopes import actions
from scopes.models import DESIGN_PARTS


def import_design(actor: User, document: Parsed, report: Report) -> None:
    environment, given = report.environment, document.data.get("design", {})
    current = environment.current_version()
    differing = [part for part in DESIGN_PARTS if part in given and given[part] != getattr(current, part)]
    if not differing:
        return
    number = base_number(document, "design", current.number)
    since = list(environment.versions.filter(number__gte=number).order_by("number"))
    parts: dict[str, Any] = {part: getattr(current, part) for part in DESIGN_PARTS}
    for part in differing:
        if given[part] in [getattr(version, part) for version in since]:
            report.notices.append(f"The {part} has changed since this was exported. The newer one is kept.")
        elif parts[part] != getattr(since[0], part):
            cause = f"The {part} was also changed here, after version {number}. Export it again and redo your edit."
            raise refusal(document, ("design", part), cause)
        else:
            report.differences.append(Difference("design", part, parts[part], given[part]))
            parts[part] = given[part]
    stage = environment.stage
    actions.write_design(actor=actor, environment=environment, **parts)
    environment.refresh_from_db(fields=["stage"])
    if environment.stage != stage:
        report.notices.append("A new prompt, sandbox or grader sends it back to design, to be cleared again.")
