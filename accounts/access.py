from django.db.models import Exists, Q, QuerySet
from django.db.models.functions import Now
from django.http import Http404

from accounts.models import Invitation, PasswordLink, Qualification, User, Vetting


def require(allowed: bool) -> None:
    """Forbidden and missing give the same 404."""
    if not allowed:
        raise Http404


def current_vettings() -> QuerySet[Vetting]:
    return Vetting.objects.filter(Q(expires_at=None) | Q(expires_at__gt=Now()), withdrawn_at=None)


def current_qualifications() -> QuerySet[Qualification]:
    return Qualification.objects.filter(withdrawn_at=None)


def people_for(user: User) -> QuerySet[User]:
    """Whose record and calibration this person may read."""
    if user.is_admin:
        return User.objects.all()
    if user.is_vendor_manager and user.organisation_id:
        return User.objects.filter(organisation=user.organisation_id)
    return User.objects.none()


def open_invitations() -> QuerySet[Invitation]:
    """Links that still work. One dies with its author's right to make it; the first account's, once there is one."""
    return Invitation.objects.filter(
        Q(invited_by__is_admin=True, invited_by__is_active=True) | (Q(invited_by=None) & ~Exists(User.objects.all())),
        accepted_at=None,
        withdrawn_at=None,
        expires_at__gt=Now(),
    )


def open_password_links() -> QuerySet[PasswordLink]:
    return PasswordLink.objects.filter(
        Q(made_by=None) | Q(made_by__is_admin=True, made_by__is_active=True),
        user__is_active=True,
        closed_at=None,
        expires_at__gt=Now(),
    )
