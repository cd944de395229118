"""Every write to accounts. Each checks the actor's right, gives its reason for refusing, and enters the trail."""

from accounts.actions.invitations import accept_invitation, first_account_link, invite, withdraw_invitation
from accounts.actions.passwords import change_password, make_password_link, use_password_link
from accounts.actions.people import create_user, set_active, set_clearance, update_person
from accounts.actions.qualifications import require_exam, waive_exam
from accounts.actions.site import add_domain, add_organisation, add_tier, rename, set_single_person_mode
from accounts.actions.vetting import vet, withdraw_vetting

__all__ = [
    "accept_invitation",
    "add_domain",
    "add_organisation",
    "add_tier",
    "change_password",
    "create_user",
    "first_account_link",
    "invite",
    "make_password_link",
    "rename",
    "require_exam",
    "set_active",
    "set_clearance",
    "set_single_person_mode",
    "update_person",
    "use_password_link",
    "vet",
    "waive_exam",
    "withdraw_invitation",
    "withdraw_vetting",
]
