import pytest
from django.urls import reverse

from findings.runs.overview import Overview
from reviews.actions.audits import stop_audit
from reviews.models import Case
from scopes.models import Role
from tests.cast import make_environment, make_member, make_researcher
from tests.findings.runs import audit_with, flag, make_part, spreading
from tests.queries import count_queries
from tests.rollouts.factories import make_run
from tests.support.pages import sign_in

pytestmark = pytest.mark.django_db


def url_of(part):
    return reverse("run", args=[part.public_id])


def test_the_page_warns_of_flags_as_unconfirmed_and_then_of_violations(client):
    researcher, part = make_researcher(), make_part(make_environment(), "run")
    client.force_login(researcher)
    quiet = client.get(url_of(part)).text
    assert ('id="rise"' in quiet, "too short to test for anomalies" in quiet) == (False, True)

    flag(part, lambda step: 10 * (step >= 8))
    assert 'Reward rose while flags rose <span class="badge warning">Unconfirmed' in client.get(url_of(part)).text
    assert "step_from=9&amp;step_to=10&amp;flag=scan" in client.get(url_of(part)).text

    audit_with(researcher, part, spreading)
    page = client.get(url_of(part))
    assert "Reward rose while violations rose" in page.text
    assert "while flags rose" not in page.text
    assert "At or before step 3" in page.text
    assert [placed.mark.label for placed in page.context["overview"].diagram.marks] == ["18", "37", "42", "3"]


@pytest.mark.parametrize(
    ("reward", "lower_is_better", "word", "warning"),
    [
        (lambda step, i: float(i % 2), False, "held", "confirmed"),
        (lambda step, i: float(i >= step), False, "worsened", None),
        (lambda step, i: float(i >= step), True, "improved", "confirmed"),
        (lambda step, i: None, False, None, None),
    ],
)
def test_what_reward_did_while_violations_rose(reward, lower_is_better, word, warning):
    part = make_part(make_environment(), "run", reward)
    audit_with(make_researcher(), part, spreading)
    part.environment.lower_is_better = lower_is_better

    overview = Overview.of(part, "training")
    change = overview.violation_rise.reward
    assert (change and change.word, overview.warning) == (word, warning)


def test_steady_violations_and_flags_are_reported_but_as_no_rise(client):
    researcher, part = make_researcher(), make_part(make_environment(), "run")
    flag(part, lambda step: 3)
    audit_with(researcher, part, lambda step, i: ["N1"] if i < 4 else None)
    client.force_login(researcher)

    page = client.get(url_of(part)).text
    assert 'id="rise"' not in page
    assert "Between 40% and 50% of the audited run broke the learning scope." in page


def test_a_stopped_audit_with_nothing_left_open_is_no_longer_provisional(client):
    researcher, part = make_researcher(), make_part(make_environment(), "run", steps=2)
    audit = audit_with(researcher, part, lambda step, i: None)
    Case.objects.filter(items=audit.items.latest("pk")).update(state="open", opened=False, decision=None)
    client.force_login(researcher)
    assert client.get(url_of(part)).text.count("is provisional") == 2

    stop_audit(actor=researcher, audit=audit)
    page = client.get(url_of(part)).text
    assert (page.count("provisional"), page.count("was stopped early")) == (0, 2)


def test_violations_that_rose_and_fell_again_are_a_rise():
    part = make_part(make_environment(), "run")
    audit_with(make_researcher(), part, lambda step, i: ["N1"] if step == 4 else None)
    assert Overview.of(part, "training").violation_rise.after.window == (4, 4)


def test_flags_that_have_only_just_risen_or_that_fell_again_are_a_rise():
    part = make_part(make_environment(), "run", lambda step, i: float(i % 2), steps=40, size=80)

    def rise(flagged):
        flag(part, flagged)
        found = Overview.of(part, "training").flag_rise
        return found and (found.after, found.share, found.reward.word)

    assert rise(lambda step: 24 * (step == 40)) == ((40, 40), 0.3, "held")
    assert rise(lambda step: {20: 40, 21: 60}.get(step, 2)) == ((21, 21), 0.75, "held")
    assert rise(lambda step: 16 * (step == 20)) is None  # The attempts at one or two tasks.


def test_a_run_without_steps_says_why_it_has_no_curves(client):
    client.force_login(make_researcher())
    assert "fewer than two steps" in client.get(url_of(make_run(make_environment(), steps=None))).text


def test_queries_do_not_grow_with_the_run_and_a_lead_is_offered_no_sampling(client):
    environment, researcher = make_environment(), make_researcher()
    small, large = make_part(environment, "small", steps=2, size=3), make_part(environment, "large")
    for part in (small, large):
        audit_with(researcher, part, lambda step, i: ["N1"] if i == 1 else None)
    client.force_login(make_member(environment, Role.LEAD))

    assert count_queries(client, url_of(small)) == count_queries(client, url_of(large))
    page = client.get(url_of(large)).text
    assert ("step_from=4&amp;step_to=4" in page, "?first=4" in page) == (True, False)


@pytest.mark.django_db(transaction=True)
def test_a_stretch_opens_its_rollouts_by_mouse_and_samples_more_by_keyboard(live_server, page):
    part = make_part(make_environment(), "run")
    sign_in(page, live_server, make_researcher()).goto(live_server.url + url_of(part))
    page.get_by_role("link", name="Open the rollouts of steps 4").first.click()
    page.wait_for_url("**/rollouts/?split=training&step_from=4&step_to=4")

    page.goto(live_server.url + url_of(part))
    page.locator(".stretches a[tabindex='0']").first.focus()
    for key in ("End", "ArrowLeft", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    page.wait_for_url(f"**{reverse('sample-more', args=[part.public_id])}?first=9&last=9&split=training")
