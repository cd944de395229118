"""Inviting a whole list of people to one organisation."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from accounts.access import invitations_for, open_invitations, people_for, tiers_within_reach
from accounts.actions.invitations import ASK_AN_ADMIN, check_may_invite, invite
from accounts.actions.rules import lock_site
from accounts.models import Organisation, Tier, User
from accounts.roster import Entry

ALREADY_INVITED = "Already invited. For a new link, see Invitations."


@dataclass
class Invitee:
    entry: Entry
    tier: Tier | None
    problem: str = ""
    path: str = ""  # Once invited.


def preview_team(
    *, actor: User, entries: Sequence[Entry], tier: Tier, organisation: Organisation | None
) -> list[Invitee]:
    """What inviting would do to each row. `tier` is for the rows that name none."""
    check_may_invite(actor, tier, organisation)
    tiers = {each.name.casefold(): each for each in tiers_within_reach(actor)}
    emails = [entry.email for entry in entries]
    accounts, links = User.objects.filter(email__in=emails), open_invitations().filter(email__in=emails)
    taken: dict[str, str] = {}
    for addresses, why in [
        (accounts.values_list("email", flat=True), ASK_AN_ADMIN),
        (links.values_list("email", flat=True), ASK_AN_ADMIN),
        (links.filter(pk__in=invitations_for(actor)).values_list("email", flat=True), ALREADY_INVITED),
        (accounts.filter(pk__in=people_for(actor)).values_list("email", flat=True), "Already has an account."),
    ]:
        taken |= dict.fromkeys(addresses, why)

    invitees = []
    for entry in entries:
        invitee = Invitee(entry, tiers.get(entry.clearance.casefold()) if entry.clearance else tier)
        invitee.problem = entry.problem or _fault_in(entry) or taken.get(entry.email, "")
        if not invitee.problem and invitee.tier is None:
            names = ", ".join(each.name for each in tiers.values())
            invitee.problem = f"“{entry.clearance}” is not a clearance that you can give. Use one of: {names}."
        if not invitee.problem:
            taken[entry.email] = f"The same address is on line {entry.line}."
        invitees.append(invitee)
    return invitees


@transaction.atomic
def invite_team(
    *, actor: User, entries: Sequence[Entry], tier: Tier, organisation: Organisation | None
) -> list[Invitee]:
    """Invites the rows that have no problem. Sending the list again leaves the links that still work as they are."""
    lock_site()
    invitees = preview_team(actor=actor, entries=entries, tier=tier, organisation=organisation)
    for invitee in invitees:
        if invitee.tier and not invitee.problem:
            email, name = invitee.entry.email, invitee.entry.name
            invitee.path = invite(actor=actor, email=email, name=name, tier=invitee.tier, organisation=organisation)
    return invitees


def _fault_in(entry: Entry) -> str:
    if not entry.email:
        return "This row has no email address."
    if len(entry.email) > 254 or len(entry.name) > 120:
        return "Too long. An address may have 254 characters, and a name 120."
    try:
        validate_email(entry.email)
    except ValidationError:
        return "This is not an email address. It should look like name@example.org."
    return ""
