"""Who may change a finding, and when."""

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404

from accounts.access import require
from accounts.models import User
from findings.register.access import findings_for, may_judge
from findings.register.models import Finding


def lock(actor: User, finding: Finding, judging: bool = False) -> Finding:
    finding = get_object_or_404(findings_for(actor).select_for_update(of=["self"], no_key=True), pk=finding.pk)
    require(not judging or may_judge(actor, finding.environment))
    return finding


def lock_unresolved(actor: User, finding: Finding, judging: bool = False) -> Finding:
    finding = lock(actor, finding, judging)
    check_unresolved(finding)
    return finding


def check_unresolved(finding: Finding) -> None:
    if finding.is_resolved:
        raise ValidationError(f"This finding is {finding.state}. It must be reopened before it can change.")
