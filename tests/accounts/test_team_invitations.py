import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from accounts.access import open_invitations
from accounts.actions import invite
from accounts.actions.invitations import ASK_AN_ADMIN
from accounts.models import Invitation, Organisation, User
from tests.cast import PASSWORD, make_admin, make_user, tier

URL = "/invitations/team/"


@pytest.fixture
def manager(db, client):
    manager = make_user(2, is_vendor_manager=True, organisation=Organisation.objects.create(name="A firm"))
    client.force_login(manager)
    return manager


def test_the_preview_names_each_bad_row_and_only_the_good_ones_are_invited(client, manager):
    colleague, stranger = make_user(organisation=manager.organisation), make_user()
    invite(actor=make_admin(), email="elsewhere@example.org", tier=tier(1))
    rows = [
        "email;name;clearance;role",
        "a@example.org;Person A;confidential;admin",
        "b@example.org",
        "A@example.org",
        "c@example.org;;Restricted",
        "not an address",
        colleague.email,
        stranger.email,
        "elsewhere@example.org",
    ]
    upload = SimpleUploadedFile("team.csv", "\r\n".join(rows).encode("utf-8-sig"))
    preview = client.post(URL, {"file": upload, "tier": tier(1).pk}).context
    assert {row.entry.line: row.problem for row in preview["refused"]} == {
        4: "The same address is on line 2.",
        5: "“Restricted” is not a clearance that you can give. Use one of: Standard, Confidential.",
        6: "This is not an email address. It should look like name@example.org.",
        7: "Already has an account.",
        8: ASK_AN_ADMIN,
        9: ASK_AN_ADMIN,
    }
    assert Invitation.objects.count() == 1

    confirmation = {"rows": preview["form"]["rows"].value(), "tier": tier(1).pk, "confirm": ""}
    (_, link), _ = client.post(URL, confirmation).context["links"]
    assert client.post(URL, confirmation).context["links"] == []  # A reload must not kill the links just copied.
    made = open_invitations().filter(invited_by=manager).order_by("email")
    assert [(each.email, each.tier.rank, each.organisation, each.site_roles) for each in made] == [
        ("a@example.org", 2, manager.organisation, []),
        ("b@example.org", 1, manager.organisation, []),
    ]
    client.logout()
    assert 'value="Person A"' in client.get(link).text
    client.post(link, {"name": "Person A", "password": PASSWORD, "password_again": PASSWORD})
    assert User.objects.get(email="a@example.org").organisation == manager.organisation


def test_links_are_emailed_where_mail_is_set_up(client, manager, settings, mailoutbox):
    settings.EMAIL_URL, settings.EMAIL_FROM = "smtp://127.0.0.1", "lab@example.org"
    settings.PUBLIC_URL = "https://audit.example.org"
    page = client.post(URL, {"rows": "a@example.org", "tier": tier(1).pk, "confirm": ""})
    [(invitee, _)], [message] = page.context["links"], mailoutbox
    assert message.to == ["a@example.org"]
    assert f"https://audit.example.org{invitee.path}" in message.body
    assert "Each was sent their link" in page.text


def test_a_manager_gives_no_more_than_they_have(manager):
    offer = {"actor": manager, "email": "a@example.org", "tier": tier(2), "organisation": manager.organisation}
    for change, reason in [
        ({"tier": tier(3)}, "above your own clearance"),
        ({"organisation": None}, "your own organisation"),
        ({"organisation": Organisation.objects.create(name="Another")}, "your own organisation"),
        *(({role: True}, "Only an admin") for role in ("is_admin", "is_researcher", "is_vendor_manager")),
    ]:
        with pytest.raises(ValidationError, match=reason):
            invite(**offer | change)
    assert invite(**offer)


@pytest.mark.parametrize("loss", ["role", "clearance", "organisation", "account"])
def test_a_link_dies_with_its_managers_right_to_make_it(manager, loss):
    invite(actor=manager, email="a@example.org", tier=tier(2), organisation=manager.organisation)
    assert open_invitations().exists()
    changes = {
        "role": {"is_vendor_manager": False},
        "clearance": {"tier": tier(1)},
        "organisation": {"organisation": Organisation.objects.create(name="Another")},
        "account": {"is_active": False},
    }
    User.objects.update(**changes[loss])
    assert not open_invitations().exists()


def test_a_manager_handles_only_invitations_that_they_could_have_made(client, manager):
    admin, firm = make_admin(), manager.organisation
    invite(actor=admin, email="ours@example.org", tier=tier(1), organisation=firm)
    invite(actor=admin, email="theirs@example.org", tier=tier(1))
    invite(actor=admin, email="high@example.org", tier=tier(3), organisation=firm)
    invite(actor=admin, email="boss@example.org", tier=tier(1), organisation=firm, is_admin=True)
    assert [each.email for each in client.get(reverse("invitations")).context["pending"]] == ["ours@example.org"]
    replaced = client.post(reverse("invitations"), {"email": "Theirs@example.org", "tier": tier(1).pk})
    assert replaced.context["form"].non_field_errors() == [ASK_AN_ADMIN]
    renewed = {
        each.email: client.post(reverse("renew-invitation", args=[each.public_id])).status_code
        for each in Invitation.objects.all()
    }
    assert renewed == {"ours@example.org": 200} | {f"{who}@example.org": 404 for who in ("theirs", "high", "boss")}
