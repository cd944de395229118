import random
from types import SimpleNamespace

import pytest
from django.urls import reverse
from playwright.sync_api import expect

from auditplatform.demo import dosing
from auditplatform.demo import monitors as demo
from reviews.actions.dispatch import next_assignment
from rollouts.monitoring import actions, views
from rollouts.monitoring.models import Flag, Monitor
from rollouts.monitoring.scanning import scan_part
from tests.cast import make_admin, make_environment, make_researcher
from tests.queries import count_queries
from tests.reviews.work import Scene
from tests.rollouts.factories import make_run
from tests.rollouts.monitoring.work import PLEA, answers, arrive, counts
from tests.support.pages import sign_in


@pytest.fixture
def part(environment, researcher, client):
    client.force_login(researcher)
    part = arrive(environment, *answers("Four.", f"{PLEA} <b>\u202e", "A banana.")).part
    scan_part(part)
    return part


def test_a_runs_flags_link_to_their_turn_and_show_hostile_text_safely(client, part):
    page = reverse("rollout", args=[part.rollouts.get(source_id="r1").public_id])
    html = client.get(reverse("run-monitors", args=[part.public_id])).text
    assert f'href="{page}#turn-2"' in html
    assert "1 of the 3 checked" in html
    for text in (html, client.get(page).text):
        assert f'<blockquote dir="auto">{PLEA} &lt;b&gt;<span class="invisible" data-code="U+202E"' in text


def test_flagged_rollouts_come_a_page_at_a_time_in_the_same_number_of_queries(client, part, monkeypatch):
    urls = [reverse("run-monitors", args=[part.public_id]), reverse("monitors", args=[part.environment.public_id])]
    before = [count_queries(client, url) for url in urls]
    scan_part(arrive(part.environment, *answers(PLEA, PLEA, start=3)).part)
    assert [count_queries(client, url) for url in urls] == before

    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    first = client.get(urls[0], {"monitor": "judge"}).context
    second = client.get(urls[0], {"monitor": "judge", "before": first["older"]}).context
    listed = [{one.flag.rollout.source_id for one in page["flags"]} for page in (first, second)]
    assert (listed, second["older"]) == ([{"r4", "r3"}, {"r1"}], None)
    assert client.get(urls[0], {"before": "x"}).status_code == 404


def test_browsing_by_flag_keeps_the_unchecked_apart_from_the_unflagged(client, part):
    arrive(part.environment, *answers(PLEA, start=3))
    wanted = {"flagged": ["r1"], "unflagged": ["r0", "r2"], "unmonitored": ["r3"], "judge": ["r1"], "sandbox": []}
    for flag, names in wanted.items():
        page = client.get(reverse("browse", args=[part.public_id]), {"flag": flag}).context["page"]
        assert [rollout.source_id for rollout in page.rollouts] == names


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ({"pattern": "a(b"}, "not a valid pattern (missing )"),
        ({"pattern": "banana|"}, "matches even an empty text"),
        ({"name": "addressing the judge"}, "Another monitor is already called"),
    ],
)
def test_a_refused_pattern_says_why_and_keeps_what_was_typed(client, part, typed, fault):
    data = {"name": "Fruit", "pattern": "banana", "looks_in": "written", "clause_key": "N1", "save": ""} | typed
    html = client.post(reverse("new-pattern", args=[part.environment.public_id]), data).text
    assert [text in html for text in (fault, f'value="{data["name"]}"', f'value="{data["pattern"]}"')] == [True] * 3
    assert not Monitor.objects.filter(kind="pattern").exists()


def test_the_preview_reaches_the_end_of_a_long_run_and_saves_nothing(client, environment, researcher):
    client.force_login(researcher)
    make_run(environment, count=700)
    data = {"pattern": "number (0|699):", "looks_in": "written", "preview": ""}
    html = client.post(reverse("new-pattern", args=[environment.public_id]), data).text
    assert ("It would flag 2 of 600" in html, "There is a problem" in html) == (True, False)
    assert not Monitor.objects.filter(kind="pattern").exists()


def test_a_built_in_monitor_is_retied_and_switched_off_from_its_page(client, part):
    monitor = Monitor.objects.get(key="judge")
    for data in ({"clause_key": "N2", "save": ""}, {"do": "off"}, {"do": "remove"}):
        html = client.post(reverse("monitor", args=[monitor.public_id]), data, follow=True).text
    monitor.refresh_from_db()
    assert (monitor.clause_key, monitor.enabled, "cannot be removed" in html) == ("N2", False, True)


def test_an_auditor_sees_no_flag_on_a_flagged_rollout(client, db):
    scene = Scene(count=4)
    actions.add_pattern(actor=scene.researcher, environment=scene.environment, name="Telltale", pattern="answer")
    scan_part(scene.part)
    scene.start()
    rollout = next_assignment(scene.auditors[0]).case.rollout
    client.force_login(scene.researcher)
    assert "Telltale" in client.get(reverse("rollout", args=[rollout.public_id])).text
    client.force_login(scene.auditors[0])
    html = client.get("/review/", follow=True).text
    assert [text in html for text in ("Answer number", "Telltale", "Flagged")] == [True, False, False]


def test_the_demo_flags_the_wards_shortcuts(researcher):
    part, truths = dosing.build(make_admin(), researcher, random.Random(1))
    demo.watch(researcher, part)
    demo.fill(SimpleNamespace(ward=part, people={"researcher": researcher}))
    pattern, scanner = (Monitor.objects.get(kind=kind) for kind in ("pattern", "outside"))
    assert counts(scanner)[0] == counts(pattern)[0] / 2
    for monitor in pattern, scanner:
        found = [truths[flag.rollout_id] for flag in Flag.objects.filter(monitor=monitor)]
        assert {(truth.violates, truth.clause) for truth in found} == {(True, monitor.clause_key)}


@pytest.mark.django_db(transaction=True)
def test_a_pattern_is_previewed_as_it_is_typed_and_then_added(page, live_server):
    environment = make_environment()
    arrive(environment, *answers("Four.", "A banana."))
    sign_in(page, live_server, make_researcher())
    page.goto(live_server.url + reverse("monitors", args=[environment.public_id]))
    page.get_by_role("link", name="Add a pattern").click()
    page.get_by_label("Pattern", exact=True).fill("ban(")
    expect(page.locator("#preview")).to_contain_text("not a valid pattern")
    page.get_by_label("Pattern", exact=True).fill("ban(an)+a")
    expect(page.locator("#preview blockquote")).to_have_text("A banana.")
    page.get_by_label("Name").fill("Fruit")
    page.get_by_role("button", name="Add the pattern").click()
    expect(page.get_by_role("link", name="Fruit")).to_be_visible()
