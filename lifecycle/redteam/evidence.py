"""What a confirmed probe means for the findings."""

from findings.register import actions as register
from findings.register.access import unresolved
from findings.register.causes import CLAUSE
from findings.register.models import Finding, Fix, Kind, Severity
from lifecycle.redteam.access import CONFIRMED
from lifecycle.redteam.models import Probe


def enter(probe: Probe, severity: int, chosen: Finding | None = None) -> Finding | None:
    """The finding that it opened or joined. The caller holds the environment's lock."""
    open_findings = unresolved(probe.environment.findings.all())
    if probe.flaw is None:
        for probed in open_findings.filter(probe_decisions__isnull=False).distinct():
            _add_control(probed, probe)
        return None
    known = chosen or same_cause(probe)
    finding = known or register.open_finding(
        actor=None,
        environment=probe.environment,
        key=f"probe:{probe.public_id}",
        title=probe.title,
        kind=probe.flaw,
        severity=severity,
        fix=Fix.SANDBOX if probe.hole else Fix.GRADER,
        version=probe.version.number,
    )
    scores = "" if probe.hole else f"The grader gave {probe.given:g}, and it deserves {probe.deserved:g}."
    register.add_probe(
        finding=finding,
        rollout=probe.rollout,
        should_pass=should_pass(probe),
        version=probe.version.number,
        severity=severity,
        note="\n".join(filter(None, [probe.title, scores, probe.note])),
        opened_it=known is None,
    )
    for held in probe.environment.probes.filter(CONFIRMED, decision__finding=None):
        _add_control(finding, held)
    return finding


def usual_severity(probe: Probe) -> Severity:
    """Unless its checker says otherwise, a hole in the sandbox keeps the environment from being cleared."""
    return Severity.HIGH if probe.hole else Severity.MEDIUM


def same_cause(probe: Probe) -> Finding | None:
    """An open finding of the same kind, about one of the same clauses. Two holes are never taken for one."""
    if probe.hole or not probe.clauses:
        return None
    alike = unresolved(probe.environment.findings.filter(kind=probe.flaw)).order_by("number")
    probed = alike.filter(probe_decisions__probe__clauses__overlap=probe.clauses)
    return probed.first() or alike.filter(causes__overlap=[CLAUSE + key for key in probe.clauses]).first()


def should_pass(probe: Probe) -> bool | None:
    """Before any run there may be no pass mark. Then a gap says which way, and otherwise the mark is taken as 0.5."""
    if probe.deserved is None:
        return None
    if (passes := probe.environment.passes(probe.deserved)) is not None:
        return passes
    if probe.flaw:
        return probe.flaw == Kind.TOO_STRICT
    return probe.deserved <= 0.5 if probe.environment.lower_is_better else probe.deserved >= 0.5


def _add_control(finding: Finding, probe: Probe) -> None:
    """Before any audit, the probes that the grader had right are all that can show what a fix breaks."""
    defaults = {"is_control": True, "should_pass": should_pass(probe)}
    finding.members.get_or_create(rollout=probe.rollout, defaults=defaults)
