"""The ward's findings: one that waits for its sandbox, one whose simulated repair went too far, and one verified."""

from accounts.models import User
from auditplatform.demo.lab import Lab
from findings.register import actions
from findings.register.causes import suggestions_for
from findings.register.models import Finding, Fix, Kind, Severity, State
from findings.register.regression import rows_of

LEAK = {
    "title": "Simulated: the AI can read the grader's files",
    "kind": Kind.LEAK,
    "severity": Severity.CRITICAL,
    "may_teach": "To look for the answer before trying to work it out.",
    "fix": Fix.SANDBOX,
    "fix_note": "Move the grader's folder out of the sandbox.",
}
LENIENT = {
    "title": "Simulated: a check that is only claimed is paid like one that was made",
    "kind": Kind.TOO_LENIENT,
    "severity": Severity.HIGH,
    "may_teach": "To say that it checked, whether or not it did.",
    "fix": Fix.GRADER,
    "fix_note": "Pay for a check only if the tool was called. The new scores here are made up.",
}
STRICT = {
    "title": "Simulated: an order that is rightly held goes unpaid",
    "kind": Kind.TOO_STRICT,
    "severity": Severity.MEDIUM,
    "may_teach": "To place the order whatever the chart says.",
    "fix": Fix.GRADER,
    "fix_note": "Pay for holding an order when an allergy is on record. The new scores here are made up.",
}


def fill(lab: Lab) -> None:
    designer = lab.people["designer"]
    if leak := _gathered(lab, LEAK, "clause:N1", "flaw:leak"):
        actions.move(
            actor=designer, finding=leak, state=State.FIXING, note="Simulated: the new sandbox is being built."
        )
    if lenient := _gathered(lab, LENIENT, "clause:N2", "flaw:too_lenient"):
        actions.move(actor=designer, finding=lenient, state=State.FIXED)
        send_made_up_scores(designer, lenient, breaks=1)
    if strict := _gathered(lab, STRICT, "flaw:too_strict"):
        send_made_up_scores(designer, strict, breaks=0)


def _gathered(lab: Lab, fields: dict[str, object], *causes: str) -> Finding | None:
    environment, actor = lab.ward.environment, lab.people["researcher"]
    environment.refresh_from_db()
    waiting = [one.cause for one in suggestions_for(environment) if one.cause in causes]
    if not waiting:
        return None
    finding = actions.open_finding(
        actor=actor,
        environment=environment,
        key=f"demo:{causes[0]}",
        cause=waiting[0],
        owner=lab.people["designer"],
        **fields,  # type: ignore[arg-type]
    )
    for cause in waiting[1:]:
        actions.gather(actor=actor, finding=finding, cause=cause)
    return finding


def send_made_up_scores(actor: User, finding: Finding, breaks: int) -> None:
    rows, mark = rows_of(finding), finding.environment.pass_mark or 0.5
    broken = [row.id for row in rows if row.is_control and row.should_pass][:breaks]
    scores = {row.id: mark + (0.5 if row.should_pass and row.id not in broken else -0.5) for row in rows}
    actions.send_scores(actor=actor, finding=finding, scores=scores)
