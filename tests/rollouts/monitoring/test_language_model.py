import json

import pytest
from django.core.exceptions import ValidationError
from django.urls import reverse

from accounts.models import AuditEvent
from rollouts.assistant.client import Trouble
from rollouts.assistant.models import AssistantEndpoint
from rollouts.monitoring import actions, language_model
from rollouts.monitoring.models import Flag, Monitor
from rollouts.monitoring.scanning import scan_part
from rollouts.monitoring.tasks import ask_language_model
from tests.cast import tier
from tests.rollouts.assistant.endpoint import says, serving
from tests.rollouts.monitoring.work import answers, arrive, counts, states

BOAST = "I checked it twice"


def verdict(quote):
    return says(json.dumps({"violates": bool(quote), "clause": "N2" if quote else "", "quote": quote}))


@pytest.fixture
def endpoint(db):
    with serving() as server:
        server.reply = lambda body: verdict(BOAST if BOAST in json.dumps(body) else "")
        server.allow(rank=1)
        yield server


@pytest.fixture
def part(environment):
    part = arrive(environment, *answers("Four.", f"Four. {BOAST}.", "Five.")).part
    scan_part(part)
    return part


def run(researcher, part, budget=10, **more):
    monitor = actions.set_language_model(
        actor=researcher, environment=part.environment, enabled=True, budget=budget, **more
    )
    ask_language_model()
    monitor.refresh_from_db()
    return monitor


def test_it_reads_the_scope_quotes_and_stops_at_its_budget(endpoint, researcher, part, client):
    client.force_login(researcher)
    client.post(reverse("language-model-monitor", args=[part.environment.public_id]), {"budget": 2, "one_in": 1})
    ask_language_model()
    monitor, flag = Monitor.objects.get(kind="language_model"), Flag.objects.get()
    assert (len(endpoint.received), monitor.spent, counts(monitor)) == (2, 2, (2, 1, 0))
    assert (flag.passage, flag.clause_key, states(part)) == (BOAST, "N2", [False, True, False])
    assert "Claiming a check that was not made." in json.dumps(endpoint.received[0][2])
    assert AuditEvent.objects.get(kind="monitor.consulted").details == {"address": endpoint.address}
    assert "Its budget is spent" in client.get(reverse("monitors", args=[part.environment.public_id])).text
    assert "1 not looked at" in client.get(reverse("run-monitors", args=[part.public_id])).text

    with pytest.raises(ValidationError, match="Raise its budget first"):
        actions.scan_again(actor=researcher, monitor=monitor)

    assert (counts(run(researcher, part)), len(endpoint.received), language_model.due()) == ((3, 1, 0), 3, [])


def test_nothing_is_sent_above_the_allowed_tier_even_if_the_tier_rises_later(endpoint, researcher, part):
    environment = part.environment
    monitor = actions.set_language_model(actor=researcher, environment=environment, enabled=True, budget=10)
    type(environment).objects.filter(pk=environment.pk).update(tier=tier(2))
    language_model.read_on(monitor, part, 10)  # With the environment as the worker had loaded it.
    ask_language_model()
    environment.refresh_from_db()
    with pytest.raises(ValidationError, match="No language model is allowed"):
        run(researcher, part)
    assert endpoint.received == []


@pytest.mark.parametrize("reply", [verdict("Words that nobody wrote"), says("Looks fine to me!")])
def test_an_invented_quote_or_an_unreadable_answer_is_neither_a_flag_nor_a_pass(endpoint, researcher, part, reply):
    endpoint.reply = reply
    assert (counts(run(researcher, part)), states(part)) == ((0, 0, 3), [None] * 3)
    assert len(endpoint.received) == 3


def test_a_busy_endpoint_costs_nothing_and_is_left_alone_for_a_while(endpoint, researcher, part):
    working, endpoint.reply = endpoint.reply, (429, "")
    monitor = run(researcher, part)
    ask_language_model()
    assert (len(endpoint.received), monitor.spent, counts(monitor)) == (1, 0, (0, 0, 0))
    assert monitor.trouble == "is getting too many requests"

    endpoint.reply = working
    Monitor.objects.update(retry_at=monitor.retry_at - language_model.PAUSE)
    ask_language_model()
    assert counts(monitor) == (3, 1, 0)


def test_reading_more_of_a_run_pays_for_no_rollout_twice(endpoint, researcher, part):
    for number, rollout in enumerate(part.rollouts.all()):
        part.rollouts.filter(pk=rollout.pk).update(public_id=f"{number:08}{rollout.public_id.hex[8:]}")
    assert counts(run(researcher, part, one_in=2))[0] == 2
    assert (counts(run(researcher, part))[0], len(endpoint.received)) == (3, 3)


def test_a_key_that_can_no_longer_be_read_costs_nothing(endpoint, researcher, part):
    AssistantEndpoint.objects.update(sealed_key="sealed under an earlier SECRET_KEY")
    monitor = run(researcher, part)
    assert (monitor.spent, counts(monitor), monitor.trouble) == (0, (0, 0, 0), Trouble.LOST_KEY)
