from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Now
from django.http import Http404
from knox.models import AuthToken

from accounts.models import Invitation, PasswordLink, Qualification, Tier, User, Vetting
from accounts.models.people import SITE_ROLES
from accounts.models.vetting import Application

NO_SITE_ROLE = Q(**dict.fromkeys(SITE_ROLES, False))


def require(allowed: bool) -> None:
    """Forbidden and missing give the same 404."""
    if not allowed:
        raise Http404


def admins() -> QuerySet[User]:
    return User.objects.filter(is_admin=True, is_active=True)


def _outranked(actor: str) -> Exists:
    """Whether anybody, even a deactivated person, is cleared higher than the user whom the outer row names."""
    return Exists(User.objects.filter(tier__rank__gt=OuterRef(f"{actor}__tier__rank")))


def tiers_within_reach(actor: User) -> QuerySet[Tier]:
    """What this person may give: up to their own clearance, since a second account of theirs could hold it.

    An admin whom nobody outranks also fills the tiers above, or a new top tier could never get its first person.
    """
    rank = Subquery(User.objects.filter(pk=actor.pk).order_by().values("tier__rank"))
    within = Q(rank__lte=rank)
    if actor.is_admin:
        within |= ~Q(Exists(User.objects.filter(tier__rank__gt=rank)))
    return Tier.objects.filter(within)


def waiting_applications() -> QuerySet[Application]:
    return Application.objects.filter(state=Application.State.WAITING, user__is_active=True)


def open_applications_of(user: User) -> QuerySet[Application]:
    """Those that wait for an admin, or were sent back and wait for the applicant."""
    return user.applications.filter(follow_up=None).exclude(state=Application.State.APPROVED)


def current_vettings() -> QuerySet[Vetting]:
    return Vetting.objects.filter(Q(expires_at=None) | Q(expires_at__gt=Now()), withdrawn_at=None)


def current_qualifications() -> QuerySet[Qualification]:
    return Qualification.objects.filter(withdrawn_at=None)


def excused_from_paperwork() -> QuerySet[User]:
    """Whoever was reviewing before terms and languages were asked for, and the simulated, who cannot state them."""
    earlier = Qualification.objects.filter(user=OuterRef("pk"), basis=Qualification.Basis.EARLIER_WORK)
    return User.objects.filter(Q(is_simulated=True) | Exists(earlier))


def people_for(user: User) -> QuerySet[User]:
    """Whose record and calibration this person may read."""
    if user.is_admin:
        return User.objects.all()
    if user.is_vendor_manager and user.organisation_id:
        return User.objects.filter(organisation=user.organisation_id)
    return User.objects.none()


def invitations_for(user: User) -> QuerySet[Invitation]:
    """Those that this person could have made, and so may see, renew and withdraw."""
    if user.is_admin:
        return Invitation.objects.exclude(invited_by=None)
    if user.is_vendor_manager and user.organisation_id:
        return Invitation.objects.filter(
            NO_SITE_ROLE, organisation=user.organisation_id, tier__rank__lte=user.tier.rank
        )
    return Invitation.objects.none()


def open_invitations() -> QuerySet[Invitation]:
    """Links that still work. One dies with its author's right to make it; the first account's, once there is one."""
    cleared = Q(tier__rank__lte=F("invited_by__tier__rank"))
    by_an_admin = Q(invited_by__is_admin=True) & (cleared | ~_outranked("invited_by"))
    by_their_manager = NO_SITE_ROLE & Q(invited_by__is_vendor_manager=True, organisation=F("invited_by__organisation"))
    by_right = Q(invited_by__is_active=True) & (by_an_admin | (by_their_manager & cleared))
    return Invitation.objects.filter(
        by_right | (Q(invited_by=None) & ~Exists(User.objects.all())),
        accepted_at=None,
        withdrawn_at=None,
        expires_at__gt=Now(),
    )


def open_password_links() -> QuerySet[PasswordLink]:
    """One dies with its author's right to make it."""
    by_right = Q(made_by__is_admin=True, made_by__is_active=True, user__tier__rank__lte=F("made_by__tier__rank"))
    return PasswordLink.objects.filter(
        Q(made_by=None) | by_right,
        user__is_active=True,
        closed_at=None,
        expires_at__gt=Now(),
    )


def live_secrets(user: User) -> QuerySet[AuthToken]:
    """All that opens the API in their name: their tokens, and their keys to findings."""
    secrets: QuerySet[AuthToken] = AuthToken.objects.filter(user=user, expiry__gt=Now())
    return secrets
