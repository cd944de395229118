from collections import deque

import pytest

from auditplatform.local.lifetime import wait_for
from auditplatform_client import Refused
from auditplatform_client import client as client_module
from tests.rollouts.files import row


def away(*_):
    return 503, ""


def test_only_boundaries_are_asked_and_only_after_their_rollouts(stub, connect, caplog):
    stub.answers = deque(["wait", "wait", "continue", "stop"])
    client = connect(stub.url)
    went_on = []
    for step in range(1, 22, 4):
        client.send(row(), step=step)
        went_on.append(client.wait_at_gate(step))
    assert went_on == [True] * 5 + [False]
    assert [each for each in stub.asked if each[0] > 10] == [(13, 4)] * 3 + [(21, 6)]
    assert [said for said in caplog.messages if "step 13" in said] == [
        "The gate at step 13 says wait.",
        "The gate at step 13 says continue.",
    ]


def test_an_unreachable_gate_waits_and_other_steps_go_by_the_remembered_schedule(stub, connect):
    earlier = connect(stub.url)
    assert earlier.wait_at_gate(1)
    earlier.close()
    stub.fault = away
    client = connect(stub.url)
    assert [client.check_gate(step) for step in (9, 10, 10)] == ["continue", "wait", "wait"]
    stub.fault = lambda *_: None
    assert client.check_gate(10) == "continue"


def test_with_no_schedule_at_all_any_step_may_be_a_gate(stub, connect):
    stub.fault = away
    assert connect(stub.url).check_gate(1) == "wait"
    told = connect(stub.url, gate_every=5)
    assert [told.check_gate(step) for step in (4, 5)] == ["continue", "wait"]


def test_told_otherwise_it_goes_on_but_not_past_a_gate_known_to_be_shut(stub, connect):
    stub.fault = away
    assert connect(stub.url, continue_if_unreachable_for=3600).check_gate(10) == "wait"
    client = connect(stub.url, gate_every=10, continue_if_unreachable_for=0)
    client.send(row())
    assert client.check_gate(10) == "continue"

    stub.fault, stub.answers = lambda *_: None, deque(["wait"])
    assert client.flush(60)
    assert client.check_gate(20) == "wait"
    stub.fault = away
    assert client.check_gate(20) == "wait"


def test_a_stop_between_boundaries_is_learnt_in_the_background(stub, connect, monkeypatch):
    monkeypatch.setattr(client_module, "REFRESH_SECONDS", 0.01)
    client = connect(stub.url)
    assert client.wait_at_gate(1)
    stub.answers = deque(["stop"])
    stub.asked.clear()
    assert wait_for(lambda: len(stub.asked) > 2, seconds=30)
    assert not client.wait_at_gate(2)


def test_a_revoked_token_is_never_taken_for_an_outage(stub, connect):
    client = connect(stub.url, continue_if_unreachable_for=0)
    assert client.wait_at_gate(1)
    stub.fault = lambda *_: (401, {"detail": "This token was revoked."})
    client.send(row())
    with pytest.raises(Refused, match="revoked"):
        client.wait_at_gate(10)
