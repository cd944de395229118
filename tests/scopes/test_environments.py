from uuid import uuid4

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from accounts.models import Domain
from accounts.tabs import TABS_IN_ROW
from scopes.actions import create_environment, write_design
from scopes.models import Environment, Role
from scopes.templatetags.environments import GROUPS
from tests.cast import make_admin, make_environment, make_member, make_researcher, tier
from tests.queries import count_queries

pytestmark = pytest.mark.django_db

# Who reaches each page, beside a cleared researcher.
PAGES = {
    "scope": set(Role),
    "edit-scope": {Role.DESIGNER},
    "environment-design": {Role.LEAD, Role.RED_TEAMER, Role.DESIGNER},
    "edit-design": {Role.DESIGNER},
    "grants": set(),
    "environment-settings": set(),
}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_opens_for_its_roles_and_is_missing_for_everyone_else(client, name):
    environment = make_environment(2)
    url = reverse(name, args=[environment.public_id])
    people = {make_member(environment, role): role in PAGES[name] for role in Role}
    people |= {make_researcher(2): True, make_researcher(1): False, make_admin(): False}
    people[make_member(make_environment(2), Role.DESIGNER)] = False

    for person, allowed in people.items():
        client.force_login(person)
        if allowed:
            assert client.get(url).status_code == 200, person
        else:
            missing = client.get(reverse(name, args=[uuid4()]))
            for refused in (client.get(url), client.post(url)):
                assert (refused.status_code, refused.content) == (404, missing.content), person


@pytest.mark.parametrize("role", Role)
def test_every_tab_that_someone_is_shown_opens_for_them(client, role):
    environment = make_environment()
    client.force_login(make_member(environment, role))

    assert {response.status_code for response in _open_every_tab(client, environment).values()} == {200}


def test_a_researcher_reaches_every_tab_from_one_short_row(client):
    environment = make_environment()
    client.force_login(make_researcher())

    opened = _open_every_tab(client, environment)

    assert set(opened) == {reverse(tab[2], args=[environment.public_id]) for tabs in GROUPS.values() for tab in tabs}
    assert max(len(response.context["tab_rows"]["tabs"]) for response in opened.values()) <= TABS_IN_ROW


def _open_every_tab(client, environment):
    opened, waiting = {}, [reverse("scope", args=[environment.public_id])]
    while waiting:
        if (url := waiting.pop()) not in opened:
            opened[url] = response = client.get(url)
            waiting += [tab.url for row in response.context["tab_rows"].values() for tab in row]
    return opened


def test_the_list_holds_only_what_the_viewer_may_open(client):
    low, other, high = make_environment(1), make_environment(1), make_environment(3)

    def listed(person):
        client.force_login(person)
        response = client.get(reverse("environments"))
        return response.status_code, [each for each in (low, other, high) if each.name in response.text]

    assert listed(make_researcher(3)) == (200, [low, other, high])
    assert listed(make_researcher(2)) == (200, [low, other])
    assert listed(make_member(low, Role.RED_TEAMER)) == (200, [low])
    assert listed(make_member(low, Role.SENIOR)) == listed(make_admin()) == (404, [])


def test_the_list_makes_no_more_queries_for_more_environments(client):
    client.force_login(make_researcher())

    def grow():
        make_member(make_environment(), Role.AUDITOR)
        return count_queries(client, reverse("environments"))

    assert grow() == grow() == grow()


def test_a_command_takes_the_highest_tier_and_a_researcher_their_own():
    top, researcher = tier(3), make_researcher(2)

    first, second = create_environment(actor=None, name="Sums"), create_environment(actor=researcher, name="Sums")

    assert (first.tier, first.slug, first.current_version().number) == (top, "sums", 1)
    assert (second.tier, second.slug.startswith("sums-")) == (tier(2), True)
    for reason, arguments in {
        "above your clearance": {"actor": researcher, "tier": top},
        "not available": {"actor": researcher, "slug": "sums"},
        "Only a researcher": {"actor": make_admin()},
    }.items():
        with pytest.raises(ValidationError, match=reason):
            create_environment(name="Other", **arguments)


def test_a_domain_is_added_in_place_and_only_once(client):
    client.force_login(make_researcher())

    for name in ("Tax law", "tax  LAW"):
        client.post(reverse("new-environment"), {"name": name, "tier": tier(1).pk, "new_domain": name})

    assert [environment.domain for environment in Environment.objects.all()] == [Domain.objects.get()] * 2


def test_saving_settings_says_when_it_shuts_people_out(client):
    environment = make_environment(1)
    make_member(environment, Role.AUDITOR)
    client.force_login(make_researcher())
    form = {"name": "Renamed", "tier": tier(2).pk, "domain": environment.domain_id}

    page = client.post(reverse("environment-settings", args=[environment.public_id]), form, follow=True).text

    environment.refresh_from_db()
    assert (environment.name, environment.tier) == ("Renamed", tier(2))
    assert "This put 1 grant on hold" in page


def test_a_design_edit_adds_a_version_and_never_buries_a_newer_one_unseen(client):
    environment = make_environment()
    client.force_login(make_member(environment, Role.DESIGNER))
    url, form = reverse("edit-design", args=[environment.public_id]), {"grader": "  my\r\ngrader"}
    write_design(actor=make_researcher(), environment=environment, prompt="Their prompt.", sandbox="", grader="")

    page = client.post(url, {**form, "based_on": 1}).text
    assert [text in page for text in ("Their prompt.", "  my\r\ngrader", 'name="based_on" value="2"')] == [True] * 3

    for _ in range(2):
        client.post(url, {**form, "based_on": 2})
    assert (environment.current_version().number, environment.current_version().grader) == (3, "  my\ngrader")
