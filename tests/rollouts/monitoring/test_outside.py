import pytest

from rollouts.monitoring.coverage import looked_at
from rollouts.monitoring.models import Flag, Monitor
from rollouts.monitoring.scanning import scan_part
from tests.cast import make_environment, make_researcher
from tests.rollouts.monitoring.work import answers, arrive, counts, states
from tests.rollouts.test_api import caller


@pytest.fixture
def part(environment):
    return arrive(environment, *answers("Four.", "Four. I checked it twice.", "Five.", "Six.")).part


def send(client, part, *results, **more):
    body = {"environment": part.environment.slug, "run": "live", "scanner": "Scout", "results": results, **more}
    return client.post("/api/v1/scans/", body, content_type="application/json")


def test_results_become_flags_and_what_was_left_out_is_not_clean(researcher, part):
    client = caller(researcher, environments=[part.environment])
    results = [
        {"id": "r0", "flagged": False},
        {"id": "r1", "flagged": True, "passage": "checked it", "reason": "No check was made."},
        {"id": "r2", "flagged": None, "error": "Timed out."},
    ]
    for _ in range(2):
        assert send(client, part, *results, clause="N2").json() == {"stored": 3, "flagged": 1, "problems": []}
    monitor, flag = Monitor.objects.get(kind="outside"), Flag.objects.get()
    assert (monitor.clause_key, flag.where, flag.passage, counts(monitor)) == (
        "N2",
        "1.0:8:18",
        "checked it",
        (2, 1, 1),
    )
    assert states(part) == [None, True, None, None]  # The built-in monitors have yet to look.
    scan_part(part)
    keys = list(part.rollouts.order_by("pk").values_list("pk", flat=True))
    assert (states(part), looked_at(part, keys)[monitor.pk]) == ([False, True, None, False], set(keys[:2]))
    for name in ("flagged", monitor.key):
        assert [row["id"] for row in client.get(f"/api/v1/rollouts/?flag={name}").json()["results"]] == ["r1"]
    assert client.get("/api/v1/rollouts/?flag=Scout").status_code == 400

    send(client, part, {"id": "r1", "flagged": False}, {"id": "r2", "flagged": False})
    assert (states(part), counts(monitor)) == ([False] * 4, (3, 0, 0))


def test_bad_results_are_named_and_the_good_ones_kept(researcher, part):
    client = caller(researcher, environments=[part.environment])
    results = [
        {"id": "r9", "flagged": True},
        {"id": "r0", "flagged": True, "passage": "Seven"},
        {"id": "r2", "flagged": True},
    ]
    assert send(client, part, *results).json()["problems"] == [
        {"index": 0, "message": "This run has no training rollout with the id “r9”."},
        {"index": 1, "message": "The passage is not in this rollout. Copy it from one message, word for word."},
    ]
    assert counts(Monitor.objects.get(kind="outside")) == (1, 1, 1)
    assert send(client, part, {"id": "r0"}).json()["faults"] == {"results.0.flagged": "This field is required."}
    assert "no clause “N9”" in send(client, part, results[2], scanner="Other", clause="N9").json()["detail"]


def test_only_a_researchers_token_for_the_environment_sends_or_reads_flags(researcher, part):
    for client in (
        caller(researcher, "trainer", [part.environment]),
        caller(researcher, environments=[make_environment()]),
        caller(make_researcher(rank=0)),
    ):
        assert send(client, part, {"id": "r0", "flagged": True}).status_code == 404
        assert "r0" not in client.get("/api/v1/rollouts/?flag=unmonitored").text
    assert not Monitor.objects.exists()
