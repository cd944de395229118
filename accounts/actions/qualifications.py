"""An admin's word in place of the exam."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from accounts.access import current_qualifications
from accounts.actions.rules import check_admin, check_second_person, lock_site
from accounts.models import Qualification, User
from accounts.notifications.actions import notify
from accounts.trail import record


@transaction.atomic
def waive_exam(*, actor: User, user: User, reason: str) -> Qualification:
    """Someone who is qualified already keeps the qualification that they have."""
    check_admin(actor)
    check_second_person(actor, user, "waive your own exam")
    if not reason.strip():
        raise ValidationError("Say why this person needs no exam.")
    lock_site()
    if held := current_qualifications().filter(user=user).first():
        return held
    waiver = user.qualifications.create(basis=Qualification.Basis.WAIVER, waived_by=actor, reason=reason.strip())
    record(actor, "user.exam_waived", user, reason=waiver.reason)
    if not user.is_simulated:
        notify([user], key=f"waiver:{waiver.pk}", headline="You do not need to take the exam", path=reverse("home"))
    return waiver


@transaction.atomic
def require_exam(*, actor: User, user: User) -> None:
    """Ends a waiver, or the exemption of someone who reviewed before there was an exam. A pass stands."""
    check_admin(actor)
    exemptions = current_qualifications().filter(user=user).exclude(basis=Qualification.Basis.EXAM)
    now = timezone.now()
    if exemptions.update(withdrawn_at=now):
        record(actor, "user.exam_required", user)
        if not current_qualifications().filter(user=user).exists():
            headline = "Please pass the exam before you review again"
            notify([user], key=f"exam-required:{now.isoformat()}", headline=headline, path=reverse("home"))
