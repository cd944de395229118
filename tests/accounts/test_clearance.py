"""Nobody raises their own clearance, by any way round."""

from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from django.urls import reverse

from accounts import actions
from accounts.actions.second_factors import reset_second_factor
from accounts.actions.teams import invite_team
from accounts.models import Invitation, Organisation, Tier
from accounts.roster import read_roster
from tests.accounts.signing_in import signed_in
from tests.cast import make_admin, make_user, tier

pytestmark = pytest.mark.django_db

NEW = {"email": "second@example.org", "name": "Second"}
MADE_ADMIN = {"name": "A", "organisation": None, "is_admin": True, "is_researcher": False, "is_vendor_manager": False}
WAYS = {
    "raising oneself": lambda me, high: actions.set_clearance(actor=me, user=me, tier=tier(3)),
    "raising a second account": lambda me, high: actions.set_clearance(actor=me, user=make_user(1), tier=tier(3)),
    "inviting one": lambda me, high: actions.invite(actor=me, tier=tier(3), **NEW),
    "creating one": lambda me, high: actions.create_user(actor=me, tier=tier(3), **NEW),
    "a password link": lambda me, high: actions.make_password_link(actor=me, user=high),
    "resetting a second factor": lambda me, high: reset_second_factor(actor=me, user=high),
    "lowering those above": lambda me, high: actions.set_clearance(actor=me, user=high, tier=tier(1)),
    "making a helper an admin": lambda me, high: actions.update_person(actor=me, user=high, tier=tier(3), **MADE_ADMIN),
    "reactivating": lambda me, high: actions.set_active(actor=me, user=make_user(3, is_active=False), active=True),
    "adding a tier on top": lambda me, high: actions.add_tier(actor=me, name="Public"),
    "renaming a high tier": lambda me, high: actions.rename(actor=me, row=tier(3), name="Public"),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_admin_reaches_nothing_above_their_clearance_even_in_single_person_mode(way):
    admin, high = make_admin(2), make_user(3)
    actions.set_single_person_mode(actor=admin, on=True)

    with pytest.raises(ValidationError, match=r"above your own clearance|cleared higher than you"):
        WAYS[way](admin, high)

    WAYS[way](make_admin(3), high)


def test_single_person_mode_is_not_advised_where_it_would_not_help():
    with pytest.raises(ValidationError, match="Ask an admin who is cleared for"):
        WAYS["raising oneself"](make_admin(2), make_user(3))


def test_shutting_out_those_above_is_allowed_and_gains_nothing():
    admin, high = make_admin(2), make_admin(3)
    actions.invite(actor=high, tier=tier(3), **NEW)

    actions.withdraw_invitation(actor=admin, invitation=Invitation.objects.get())
    actions.set_active(actor=admin, user=high, active=False)

    page = signed_in(admin).post(reverse("renew-invitation", args=[Invitation.objects.get().public_id]), follow=True)
    assert "above your own clearance" in page.text


@pytest.mark.parametrize("role", ["is_admin", "is_vendor_manager"])
def test_a_teams_list_cannot_name_a_higher_clearance(role):
    firm = Organisation.objects.create(name="A firm")
    manager, _ = make_user(2, organisation=firm, **{role: True}), make_user(3)
    rows = read_roster("email,clearance\na@example.org,Restricted\nb@example.org,Confidential").entries

    invitees = invite_team(actor=manager, entries=rows, tier=tier(1), organisation=firm)

    assert [bool(invitee.path) for invitee in invitees] == [False, True]


def test_a_link_kept_for_later_dies_when_it_would_open_more_than_its_maker_may(client):
    top, admin, user = make_admin(3), make_admin(2), make_user(2)
    password, invitation = (
        actions.make_password_link(actor=admin, user=user),
        actions.invite(actor=admin, tier=tier(2), **NEW),
    )
    assert [client.get(link).status_code for link in (password, invitation)] == [200, 200]

    actions.set_clearance(actor=top, user=user, tier=tier(3))
    assert client.get(password).status_code == 404
    actions.set_clearance(actor=top, user=admin, tier=tier(1))
    assert client.get(invitation).status_code == 404


def test_a_new_top_tier_is_filled_by_the_highest_admin_and_after_that_by_a_command(client):
    admin = make_admin(3)
    top = actions.add_tier(actor=admin, name="Top")
    assert client.get(actions.invite(actor=admin, tier=top, **NEW)).status_code == 200
    actions.set_clearance(actor=admin, user=make_user(), tier=top)
    with pytest.raises(ValidationError, match="above your own clearance"):
        actions.set_clearance(actor=admin, user=make_user(), tier=top)

    call_command("set_clearance", admin.email, "top", stdout=StringIO())

    assert Tier.objects.get(people=admin) == top
    with pytest.raises(CommandError, match="Use one of: Standard"):
        call_command("set_clearance", admin.email, "Topmost")


def test_single_person_mode_is_not_switched_on_behind_the_other_admins_backs():
    admin, other = make_admin(), make_admin()

    actions.set_single_person_mode(actor=admin, on=True)

    assert (admin.notifications.count(), other.notifications.count()) == (0, 1)
