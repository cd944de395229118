"""Rates, statements, an audit's cost and its forecast."""

import csv
import io
import random
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.models import Organisation
from accounts.spreadsheets import csv_text, safe_cell
from auditplatform.demo import hours as demo
from auditplatform.demo.lab import Lab
from auditplatform.simulation.team import Team
from reviews.actions.concerns import answer_concern, raise_concern
from reviews.canaries.actions import spend_canary
from reviews.hours import clock
from reviews.hours.actions import answer_dispute, dispute_hours, set_rate
from reviews.hours.audit_cost import cost_of
from reviews.hours.forecast import forecast
from reviews.hours.rates import rate_of
from reviews.models import Assignment, Canary, Mode
from reviews.models.hours import Stint
from scopes.models import Role
from tests.cast import make_admin, make_member, make_user
from tests.queries import count_queries
from tests.reviews.work import CANARY, FALLS_SHORT, GOOD, Scene, review

pytestmark = pytest.mark.django_db


def ago(days):
    return timezone.now() - timedelta(days=days)


def pay(amount, days_ago=100, currency="USD", **terms):
    starts_on = ago(days_ago).date()
    return set_rate(actor=make_admin(), amount=Decimal(amount), currency=currency, starts_on=starts_on, **terms)


def train(user, seconds, days_ago=0):
    clock.enter_time(user=user, work=clock.TRAINING, seconds=seconds, at=ago(days_ago))


def timed(assignment, seconds, days_ago=0):
    Assignment.objects.filter(pk=assignment.pk).update(active_seconds=seconds, words=10)
    work = clock.work_on_assignment(assignment)
    clock.enter_time(user=assignment.auditor, work=work, seconds=seconds, at=ago(days_ago))


def exported(client, vendor, first=60, last=0):
    asked = {"first": ago(first).date(), "last": ago(last).date(), "csv": 1}
    response = client.get(reverse("statement", args=[vendor.public_id]), asked)
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def amounts(rows):
    return [row["amount"] for row in rows]


@pytest.fixture
def firm(client):
    client.force_login(make_admin())
    return Organisation.objects.create(name="A firm")


def test_a_backdated_rate_prices_any_number_of_days_in_the_same_queries():
    def queries_to_price(days):
        user = make_user()
        for days_ago in range(days):
            train(user, 60, days_ago)
        with CaptureQueriesContext(connection) as queries:
            rate = pay(60, person=user)
        assert Stint.objects.filter(rate=rate).count() == days
        return len(queries)

    queries_to_price(1)  # The first also makes the site's row.
    assert queries_to_price(3) == queries_to_price(1)


def test_the_most_particular_rate_in_force_applies(firm):
    member, star = make_user(organisation=firm), make_user(organisation=firm)
    pay(90, person=star)
    pay(70, organisation=firm, duty="senior")
    pay(50, organisation=firm)
    pay(55, days_ago=-3, organisation=firm)
    pay(30, days_ago=1, duty="auditor")

    def rate(user, duty, days_ago=0):
        return getattr(rate_of(user, duty, ago(days_ago).date()), "amount", None)

    assert [rate(star, "senior"), rate(member, "senior"), rate(member, "auditor")] == [90, 70, 50]
    assert [rate(member, "auditor", -3), rate(make_user(), "auditor")] == [55, 30]
    assert [rate(member, "auditor", 101), rate(member, "concern"), rate(member, "researcher")] == [None] * 3


def test_an_old_statement_outlasts_a_backdated_rate_a_move_and_an_adjustment(client, firm, monkeypatch):
    member, tomorrow = make_user(organisation=firm), ago(-1)
    pay("45.50", organisation=firm)
    train(member, 5400, days_ago=40)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    before = exported(client, firm, last=30)

    pay(80, organisation=firm)
    member.organisation = Organisation.objects.create(name="Another firm")
    member.save()
    dispute = dispute_hours(actor=member, day=ago(41).date(), duty="training", minutes=-30, text="I left it open.")
    answer_dispute(actor=make_admin(), dispute=dispute, minutes=-30, answer="Thank you.")

    assert exported(client, firm, last=30) == before
    assert (amounts(before), amounts(exported(client, firm, first=0))) == (["68.25"], ["-22.75"])
    assert exported(client, member.organisation) == []


def test_time_with_no_rate_is_unknown_until_one_covers_it_and_a_slip_can_be_mended(client, firm):
    train(make_user(organisation=firm), 3600, days_ago=5)
    assert [(row["amount"], row["note"]) for row in exported(client, firm)] == [("", "No rate is set")]
    assert "Some hours have no rate" in client.get(reverse("home")).text

    for amount in ("4000", "40"):
        client.post(reverse("rates"), {"amount": amount, "currency": "eur", "starts_on": ago(9).date()})
    assert [(row["amount"], row["currency"]) for row in exported(client, firm)] == [("40.00", "EUR")]


def test_a_statement_pays_upheld_concerns_keeps_currencies_apart_and_names_no_environment(client, firm):
    scene = Scene(auditors=0, count=4)
    first, second = (make_member(scene.environment, Role.AUDITOR, organisation=firm, name=n) for n in ("=1+1", "=2"))
    scene.start()
    pay(60)
    pay(25, duty="concern")
    pay(3000, currency="KES", person=second)
    timed(review(first, GOOD), 600)
    timed(review(second, GOOD), 1800)
    concern = raise_concern(actor=first, environment=scene.environment, text="The key is readable.")
    answer_concern(actor=scene.senior, concern=concern, answer="It is.", upheld=True)

    client.force_login(make_user(is_vendor_manager=True, organisation=firm))
    rows, page = exported(client, firm), client.get(reverse("costs"), follow=True).text
    assert [(row["person"], row["amount"]) for row in rows] == [
        ("'=1+1", "10.00"),
        ("'=1+1", "25.00"),
        ("'=2", "1500.00"),
    ]
    assert "1,500.00 KES + 35.00 USD" in page
    assert scene.environment.name not in page + str(rows)
    other = Organisation.objects.create(name="Another firm")
    assert client.get(reverse("statement", args=[other.public_id]), {"csv": 1}).status_code == 404


def test_bad_rates_and_periods_say_what_is_wrong(client, firm):
    good = {"amount": "40", "currency": "USD", "starts_on": ago(0).date()}
    for wrong, error in [
        ({"currency": "$"}, "three letters, such as USD, EUR"),
        ({"amount": "-1"}, "greater than or equal to 0"),
        ({"amount": "NaN"}, "Enter a number"),
        ({"organisation": firm.public_id, "person": make_user().public_id}, "not both"),
    ]:
        assert error in client.post(reverse("rates"), good | wrong).text
    for url in (reverse("costs"), reverse("statement", args=[firm.public_id])):
        assert "cannot come before" in client.get(url, {"first": "2025-02-01", "last": "2025-01-01", "csv": 1}).text
        assert "valid date" in client.get(url, {"first": "soon"}).text


def test_no_page_of_hours_asks_more_of_the_database_as_it_fills(client, firm):
    admin = make_admin()
    client.force_login(admin)
    urls = [reverse("costs"), reverse("rates"), reverse("hours"), reverse("statement", args=[firm.public_id])]
    counts = []
    for number in range(2):
        member = make_user(organisation=firm)
        pay(40, person=member)
        pay(40, organisation=Organisation.objects.create(name=f"Firm {number}"))
        for user in (member, admin):
            train(user, 60)
            dispute = dispute_hours(actor=user, day=ago(number).date(), duty="training", minutes=5, text="Offline.")
        answer_dispute(actor=make_admin(), dispute=dispute, minutes=5, answer="Added.")
        counts.append([count_queries(client, url) for url in urls])
    assert counts[0] == counts[1]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "\r\n=1", "\uff1d1", "\u200b=1", 'a;"=1']
)
def test_no_text_becomes_a_formula(text):
    assert safe_cell(text).count("'") == 1
    assert safe_cell(text).replace("'", "") == text


def test_numbers_and_plain_text_are_left_alone():
    assert (
        csv_text([[Decimal("-2.50"), -3, None, "a-b@example.org", 'x, "y"']])
        == '-2.50,-3,,a-b@example.org,"x, ""y"""\r\n'
    )


def test_an_audit_pays_for_its_canaries_and_a_shared_case_is_paid_once(client):
    scene = Scene(auditors=1, count=4)
    scene.add_canaries(1)
    pay(60)
    preparing = clock.work_on_canaries(scene.senior, scene.environment.pk)
    clock.enter_time(user=scene.senior, work=preparing, seconds=120, at=timezone.now())
    first, second = scene.start(seed=1), scene.start(seed=2)
    timed(review(scene.auditors[0], GOOD, CANARY), 300)
    timed(review(scene.auditors[0], GOOD), 600)

    assert {name: total.money["USD"] for name, total in cost_of(first).parts} == {
        "Reviewing": 10,
        "Canaries: reviewing them": 5,
        "Canaries: keeping the pool": 2,
    }
    assert (cost_of(second).total.seconds, cost_of(second).shared_seconds) == (0, 600)
    for user, sees in [(scene.researcher, True), (make_member(scene.environment, Role.LEAD), False)]:
        client.force_login(user)
        assert ("17.00 USD" in client.get(reverse("audit", args=[first.public_id])).text) == sees


def forecast_of(scene, mode=Mode.PANEL):
    ids = list(scene.part.rollouts.values_list("pk", flat=True))
    return forecast(researcher=scene.researcher, environment=scene.environment, rollout_ids=ids, mode=mode)


def test_a_forecast_starts_from_length_and_gives_no_cost_while_any_rate_is_missing(client):
    scene = Scene(auditors=2, count=100)
    pay(60, duty="auditor")
    client.force_login(scene.researcher)
    assert "No rate is set for 1 of the team" in client.get(reverse("new-audit", args=[scene.part.public_id])).text
    assert forecast_of(scene).cost == {}

    pay(120, duty="senior")
    ahead = forecast_of(scene)
    minutes = 1 + ahead.pace.words / 150
    assert ahead.seconds.likely == pytest.approx((260 + 21) * minutes * 60)
    assert float(ahead.cost["USD"].likely) == pytest.approx((260 + 2 * 21) * minutes, abs=0.1)
    assert ahead.cost["USD"].low < ahead.cost["USD"].likely < ahead.cost["USD"].high
    assert [(day - timezone.localdate()).days for day in vars(ahead.finish).values()] == [1, 2, 8]
    scene.add_canaries(3)
    assert forecast_of(scene).canaries == 6
    spend_canary(actor=scene.senior, canary=Canary.objects.earliest("pk"))
    assert forecast_of(scene).canaries == 4


def test_a_forecast_uses_the_measured_pace_and_hours():
    scene = Scene(auditors=1, count=8, reward=lambda i: 0.0)
    scene.start(size=8, mode=Mode.SINGLE)
    for days_ago in range(1, 8):
        timed(review(scene.auditors[0], FALLS_SHORT), 600, days_ago)

    ahead = forecast_of(scene, Mode.SINGLE)
    assert (ahead.pace.timed, ahead.pace.seconds) == (7, pytest.approx(600, rel=0.1))
    assert (ahead.hours_measured, ahead.hours_a_week) == (True, pytest.approx(7 / 6))


def test_with_no_auditor_there_is_neither_cost_nor_date_unless_the_researcher_reviews():
    scene = Scene(auditors=0, count=4)
    pay(60)
    assert (forecast_of(scene).cost, forecast_of(scene).finish) == ({}, None)
    assert forecast_of(scene, Mode.OWN).finish.likely == ago(-1).date()


def test_the_demo_times_every_review_and_its_stamper_rushes(firm):
    scene, rng = Scene(auditors=2, count=4), random.Random(1)
    scene.start()
    careful, stamper = scene.auditors
    scene.vote(GOOD, GOOD)
    team = Team(scene.environment, {}, rng, scene.senior, {careful: "good", stamper: "stamper"})
    demo.fill(Lab(make_admin(), {"auditor": careful}, firm, team, team, rng))

    seconds = dict(Assignment.objects.filter(state="done").values_list("auditor", "active_seconds"))
    assert seconds[stamper.pk] <= 5 < 30 < seconds[careful.pk]
    assert cost_of(scene.audit).total.money["USD"] > 0
