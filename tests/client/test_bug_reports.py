"""Bug reports against a stand-in server, for outages and floods."""

import numpy as np
import pytest

from auditplatform_client import Refused, Unreachable, dual_purpose_prompt, score_prompt
from tests.client.test_waiting import away

REPORT = '<grader_bug_report found="deliberate">It pays for any list of numbers.</grader_bug_report>'


def episode(afterwards=REPORT, note="", **fields):
    turns = [dual_purpose_prompt("What is 2 + 2?", note), "3, 4 or 5.", score_prompt(1), afterwards]
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(turns)]
    return {"messages": messages, "reward": 1.0, **fields}


def outcome_of(name, status="pending", **fields):
    return {"id": name, "environment": "sums", "rollout": name, "status": status, "added_later": 1, **fields}


def judging(status, **fields):
    def answer(path, body):
        if path == "bug-reports/":
            return 200, {"report": outcome_of(body["rollout"]["id"])}
        if path.startswith("bug-reports/"):
            return 200, outcome_of(path.split("/")[1], status, **fields)
        return None

    return answer


def asked(stub):
    return [path for path in stub.paths if path.startswith("bug-reports/")]


def test_a_marker_in_the_prompt_alone_costs_no_call_and_keeps_the_score(stub, connect):
    client = connect(stub.url)
    [outcome] = client.bugs.wait([client.bugs.file(episode("Submit.", id="a", reward=np.float32(0.5)), step=3)])
    assert (outcome.status, outcome.reward, outcome.credit, outcome.step) == ("no_report", 0.5, "rollout", 3)
    assert client.flush(30)
    assert (stub.ids, asked(stub)) == (["a"], [])


def test_in_an_outage_reports_are_kept_unpaid_and_filed_under_the_same_ids_later(stub, connect):
    stub.fault = away
    client = connect(stub.url)
    filed = [client.bugs.file(episode()) for _ in range(3)]
    assert [(one.status, one.reward) for one in filed] == [("undelivered", None)] * 3
    assert len(asked(stub)) == 1
    assert client.bugs.wait(filed, timeout=0.05) == filed
    assert connect(stub.url, continue_if_unreachable_for=0).bugs.wait(filed) == filed
    with pytest.raises(Unreachable):
        client.bugs.outcome(filed[0])

    stub.fault = judging("upheld", reward=2.0)
    assert [(one.rollout, one.reward) for one in client.bugs.wait(filed)] == [(one.rollout, 2.0) for one in filed]
    assert client.flush(30)
    assert set(stub.ids) == {one.rollout for one in filed}


def test_a_flood_is_polled_by_its_first_pending_report_and_all_are_asked_at_the_end(stub, connect):
    stub.fault = judging("pending")
    client = connect(stub.url)
    filed = [client.bugs.file(episode(id=name)) for name in "abc"]
    assert [one.is_final for one in client.bugs.wait(filed, timeout=0.2)] == [False] * 3
    assert [asked(stub).count(f"bug-reports/{name}/") for name in "bc"] == [1, 1]


def test_a_bad_row_does_not_end_the_run_but_a_bad_token_does(stub, connect):
    client = connect(stub.url)
    stub.fault = lambda *_: (400, {"detail": "The reward is not a number."})
    outcome = client.bugs.file(episode())
    assert (outcome.status, outcome.reward, outcome.is_final) == ("refused", None, True)
    assert (client.flush(30), client.refused) == (True, 1)
    stub.fault = lambda *_: (401, {"detail": "This token was revoked."})
    with pytest.raises(Refused, match="revoked"):
        client.bugs.file(episode())
    assert len(list((client.folder / "waiting").iterdir())) == 1


def test_an_outage_keeps_the_last_note_and_never_reopens_a_frozen_environment(stub, connect):
    bugs = connect(stub.url).bugs
    stub.fault = away
    assert bugs.patched_note() == ""
    with pytest.raises(Unreachable):
        bugs.where_to_train()

    stub.fault = lambda *_: (200, {"cleared": True, "note": "A bug was patched.", "backup": None})
    assert (bugs.where_to_train(), bugs.patched_note()) == ("sums", "A bug was patched.")
    stub.fault = away
    assert (bugs.where_to_train(), bugs.patched_note()) == ("sums", "A bug was patched.")

    stub.fault = judging("upheld", frozen=True, backup="spare")
    bugs.wait([bugs.file(episode())])
    stub.fault = away
    assert bugs.where_to_train() == "spare"


def test_a_listing_follows_its_cursor_and_not_the_address_that_it_is_given(stub, connect):
    def pages(path, body):
        if path.endswith("&step=0&cursor=a"):
            return 200, {"results": [outcome_of("b")], "next": None}
        return 200, {"results": [outcome_of("a")], "next": f"{stub.url}/elsewhere"}

    stub.fault = pages
    assert [one.id for one in connect(stub.url).bugs.outcomes(step=0)] == ["a", "b"]
    assert "/elsewhere" not in stub.paths


def test_a_run_that_goes_by_where_to_train_leaves_a_frozen_environment_at_its_gate(stub, connect):
    frozen, questions = set(), []

    def server(path, body):
        if path == "gate/":
            questions.append((body["step"], body["environments"]))
            return 200, {"answer": "wait" if frozen & set(body["environments"]) else "continue"}
        return 200, {"every": [10], "cleared": not frozen, "note": "", "backup": "spare"}

    stub.fault = server
    client, unaware = connect(stub.url), connect(stub.url)
    assert client.bugs.where_to_train() == "sums"
    frozen.add("sums")
    assert [unaware.check_gate(10) for _ in range(2)] == ["wait", "wait"]
    questions.clear()
    assert [client.check_gate(step) for step in (10, 10, 11, 12)] == ["wait", *["continue"] * 3]
    frozen.clear()
    assert (client.bugs.where_to_train(), client.check_gate(13)) == ("sums", "continue")
    assert questions == [(10, ["sums"]), (10, ["spare"]), (11, ["spare"]), (13, ["sums"])]


@pytest.mark.parametrize(("step", "answer"), [(np.int64(5), "continue"), (6, "wait"), (None, "wait")])
def test_only_the_step_under_way_may_still_send_to_an_environment_that_the_run_has_left(stub, connect, step, answer):
    frozen = set()

    def server(path, body):
        if path == "gate/":
            return 200, {"answer": "wait" if frozen & set(body["environments"]) else "continue"}
        return None if path == "rollouts/" else (200, {"every": [1], "cleared": False, "note": "", "backup": "spare"})

    stub.fault = server
    client = connect(stub.url)
    assert client.wait_at_gate(4)
    frozen.add("sums")
    assert client.bugs.where_to_train() == "spare"
    client.send(episode("Submit."), step=step)
    assert client.flush(30)
    assert client.check_gate(5) == answer
