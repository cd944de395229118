"""Every write to accounts. Each checks the actor's right, gives its reason for refusing, and enters the trail."""

from accounts.actions.invitations import accept_invitation, first_account_link, invite, withdraw_invitation
from accounts.actions.people import create_user, set_active, set_clearance, update_person
from accounts.actions.site import add_domain, add_organisation, add_tier, rename, set_single_person_mode
from accounts.actions.vetting import vet, withdraw_vetting

__all__ = [
    "accept_invitation",
    "add_domain",
    "add_organisation",
    "add_tier",
    "create_user",
    "first_account_link",
    "invite",
    "rename",
    "set_active",
    "set_clearance",
    "set_single_person_mode",
    "update_person",
    "vet",
    "withdraw_invitation",
    "withdraw_vetting",
]
