from typing import Any

from django import template

from findings.audits.accuracy import accuracy_of, fullest_audit
from findings.results import effort_of, result_of
from rollouts.models import RunPart

register = template.Library()


@register.simple_tag
def monitor_accuracy(part: RunPart) -> dict[str, Any]:
    """For a page that has already checked that its reader may see the run."""
    audit = fullest_audit(part)
    if audit is None:
        return {}
    result = result_of(audit)
    rows = accuracy_of(audit, result)
    shown = [row for row in rows if row.flags or not row.monitor or (row.clause_recall and row.clause_recall.out_of)]
    return {
        "audit": audit,
        "result": result,
        "rows": shown,
        "silent": [row.monitor for row in rows if row not in shown],
        "simulated": effort_of(audit)["simulated"],
    }
