from collections.abc import Iterator

from django.template.defaultfilters import date
from django.urls import reverse
from django.utils.timezone import localtime

from accounts.access import current_vettings, invitations_for, open_applications_of, people_for, waiting_applications
from accounts.models import Site, User
from accounts.vetting.expiry import expiring_invitations, expiring_vettings
from accounts.vetting.paperwork import paperwork_of
from auditplatform.steps.step import Step, count
from scopes.access import environments_for, grants_awaiting_terms, live_grants
from scopes.expiry import expiring_grants
from scopes.models import REVIEWING_ROLES, Role


def steps(user: User) -> Iterator[Step]:
    if user.is_admin:
        yield from _for_admin(user)
    if user.is_admin or user.is_vendor_manager:
        yield from _for_inviter(user)
    if user.is_researcher:
        yield from _for_researcher(user)
        return
    roles = set(user.grants.filter(revoked_at=None).values_list("role", flat=True))
    if roles - {Role.DESIGNER} or not (roles or user.site_roles):
        yield from _for_outsider(user, reviews=not roles or bool(roles & set(REVIEWING_ROLES)))
    for grant in live_grants().filter(pk__in=expiring_grants().filter(user=user)).select_related("environment"):
        title = f"Your access to {grant.environment} ends on {date(localtime(grant.expires_at), 'j F')}"
        yield Step(title, "The lab’s researchers can extend it, and they are warned too.")


def _for_admin(user: User) -> Iterator[Step]:
    if waiting := waiting_applications().count():
        detail = "Nobody can be assigned to review until their expertise is approved."
        yield Step(f"{count(waiting, 'application')} to decide", detail, "Read and decide", reverse("applications"))
    if expiring := expiring_vettings().count():
        detail = "Once a vetting expires, that person is given no more work in its domain."
        yield Step(f"{count(expiring, 'vetting')} will expire soon", detail, "See whose", reverse("applications"))


def _for_inviter(user: User) -> Iterator[Step]:
    if expiring := expiring_invitations().filter(pk__in=invitations_for(user)).count():
        detail = "Remind them, or make a new link."
        yield Step(f"{count(expiring, 'invitation')} will expire soon", detail, "See whose", reverse("invitations"))
    if people_for(user).filter(is_active=True, is_admin=False, is_researcher=False, is_vendor_manager=False).exists():
        return
    if user.is_admin:
        if Site.load().single_person_mode:
            return
        detail = "A panel needs two auditors and a senior. They apply, you approve, and a researcher assigns them."
        yield Step("Invite your experts", detail, "Invite someone", reverse("invitations"))
    else:
        detail = "Send a list from your spreadsheet. Each person then applies and takes the course."
        yield Step("Invite your team", detail, "Invite a team", reverse("invite-team"))


def _for_researcher(user: User) -> Iterator[Step]:
    expiring = expiring_grants().filter(environment__in=environments_for(user)).select_related("environment")
    for grant in expiring.order_by("environment_id", "expires_at").distinct("environment_id"):
        detail = f"The first grant ends on {date(localtime(grant.expires_at), 'j F')}. Extend those still needed."
        url = reverse("grants", args=[grant.environment.public_id])
        yield Step(f"Access to {grant.environment} ends soon", detail, "See whose", url)


def _for_outsider(user: User, reviews: bool) -> Iterator[Step]:
    paperwork, applications = paperwork_of(user), list(open_applications_of(user))
    is_vetted = current_vettings().filter(user=user).exists()
    if reviews and not (applications or user.vettings.exists()):
        title = "Finish your application" if paperwork.acceptance else "Start your application"
        detail = "Accept the confidentiality terms, and tell the lab what you know. It takes a few minutes."
        url_name = paperwork.missing[0].url_name if paperwork.missing else "give-evidence"
        yield Step(title, detail, "Apply", reverse(url_name))
    elif paperwork.missing:
        first = paperwork.missing[0]
        is_held_up = grants_awaiting_terms().filter(user=user).exists()
        detail = "You are assigned to a task, and will see it once you have." if is_held_up else "It takes a minute."
        yield Step(f"Please {first.task}", detail, "Do it now", reverse(first.url_name))
    for application in applications:
        if application.decided_at and not is_vetted:
            url = reverse("amend-application", args=[application.public_id])
            yield Step("Your application was sent back", "An admin needs more from you.", "See what is missing", url)
    asked = {application.field.casefold() for application in applications if not application.decided_at}
    for vetting in expiring_vettings().filter(user=user).select_related("domain"):
        if vetting.domain.name.casefold() not in asked:
            title = f"Your approval for {vetting.domain} ends on {date(localtime(vetting.expires_at), 'j F')}"
            url = reverse("renew-vetting", args=[vetting.public_id])
            yield Step(title, "Bring your evidence up to date, and an admin can renew it.", "Renew", url)
