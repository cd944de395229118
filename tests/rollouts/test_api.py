import json
from datetime import timedelta
from uuid import uuid4

import pytest
from django.test import Client
from django.utils import timezone
from knox.models import AuthToken

from rollouts.models import Rollout
from scopes.actions.tokens import create_token, revoke_token
from tests.cast import make_environment, make_researcher, tier
from tests.rollouts.factories import make_run

pytestmark = pytest.mark.django_db
ROLLOUTS = "/api/v1/rollouts/"


def caller(owner, kind="researcher", environments=()):
    token, secret = create_token(actor=owner, name="A script", kind=kind, environments=environments)
    client = Client(headers={"Authorization": f"Bearer {secret}"}, enforce_csrf_checks=True)
    client.token = token
    return client


def row(**fields):
    return {"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}], **fields}


def send(client, environment, rows, **headers):
    body = json.dumps({"environment": environment.slug, "run": "live", "rollouts": rows})
    return client.post(ROLLOUTS, body, content_type="application/json", headers=headers)


@pytest.fixture
def environment():
    return make_environment(rank=2)


@pytest.fixture
def trainer(environment):
    return caller(make_researcher(), "trainer", [environment])


def test_a_batch_keeps_its_good_rows_and_a_retry_adds_nothing(trainer, environment):
    rows = [row(id="a", step=1, reward=float("nan")), "junk", row(id="b", reward="high"), row(id="c", reward=0.5)]
    first, again = (send(trainer, environment, rows).json() for _ in range(2))
    assert [(receipt["rollouts"], receipt["added"]) for receipt in (first, again)] == [(2, 2), (2, 0)]
    assert [problem["index"] for problem in first["problems"]] == [1, 2]
    assert dict(Rollout.objects.values_list("source_id", "reward")) == {"a": None, "c": 0.5}

    [problem] = send(trainer, environment, [row(id="c", reward=0.75)]).json()["problems"]
    assert "different content" in problem["message"]


def test_rollouts_without_ids_need_a_key_and_equal_ones_stay_apart(trainer, environment):
    rows = [row(step=3), row(step=3)]
    refused = send(trainer, environment, rows)
    assert (refused.status_code, "Idempotency-Key" in refused.json()["detail"]) == (400, True)
    added = [send(trainer, environment, rows, Idempotency_Key=key).json()["added"] for key in ("k1", "k1", "k2")]
    assert added == [2, 0, 2]


def test_what_pythons_json_writes_comes_back_whole(trainer, environment):
    messages = [{"role": "assistant", "content": "nul \x00, line \u2028, emoji 🩺"}]
    send(trainer, environment, [{"id": 7, "messages": messages, "reference": "4", "metadata": {"a": [1]}}])
    found = caller(make_researcher()).get(f"{ROLLOUTS}{Rollout.objects.get().public_id}/").json()
    assert (found["id"], found["messages"], found["reference"], found["metadata"]) == ("7", messages, "4", {"a": [1]})


@pytest.mark.parametrize("body", ["{", "[]", '{"run": "x"}', '{"environment": "e", "run": "x", "rollouts": 3}'])
def test_a_malformed_batch_is_a_400(trainer, body):
    assert trainer.post(ROLLOUTS, body, content_type="application/json").status_code == 400


def test_paging_by_cursor_misses_and_repeats_nothing_while_rollouts_arrive(environment):
    make_run(environment, count=25, name="growing")
    client = caller(make_researcher())
    page = client.get(ROLLOUTS, {"run": "growing", "reward_from": 1, "limit": 5}).json()
    make_run(environment, count=10, name="growing", start=25)
    ids = [one["id"] for one in page["results"]]
    while page["next"]:
        page = client.get(page["next"]).json()
        ids += [one["id"] for one in page["results"]]
    assert ids == [f"r{i}" for i in range(1, 35, 2)]
    assert client.get(ROLLOUTS, {"min_reward": 1}).json()["detail"].startswith("min_reward: There is no such filter.")
    [run] = client.get("/api/v1/runs/").json()["results"]
    assert (run["run"], run["rollouts"]) == ("growing", 35)


def test_a_token_reaches_only_what_it_names_and_its_owner_is_cleared_for(trainer, environment):
    url = f"{ROLLOUTS}{make_run(environment).rollouts.first().public_id}/"
    other, owner = make_environment(), make_researcher()
    reader = caller(owner)
    missing = reader.get(f"{ROLLOUTS}{uuid4()}/")
    assert reader.get(url).status_code == 200

    owner.tier = tier(1)
    owner.save()
    refusals = [
        reader.get(url),
        send(reader, environment, [row(id="a")]),
        caller(make_researcher(), environments=[other]).get(url),
        send(trainer, other, [row(id="a")]),
        *(trainer.get(path) for path in (url, ROLLOUTS, "/api/v1/runs/")),
    ]
    assert {(response.status_code, response.content) for response in refusals} == {(404, missing.content)}
    assert reader.get(ROLLOUTS).json()["results"] == []
    assert [one["slug"] for one in trainer.get("/api/v1/environments/").json()["results"]] == [environment.slug]


@pytest.mark.parametrize("ending", ["revoked", "expired", "owner left", "owner demoted"])
def test_a_token_stops_working(trainer, ending):
    assert trainer.get("/api/v1/environments/").status_code == 200
    owner = trainer.token.owner
    if ending == "revoked":
        revoke_token(actor=owner, token=trainer.token)
    elif ending == "expired":
        AuthToken.objects.update(expiry=timezone.now() - timedelta(seconds=1))
    else:
        owner.is_active, owner.is_researcher = ending != "owner left", ending != "owner demoted"
        owner.save()
    assert trainer.get("/api/v1/environments/").status_code == 401


def test_the_page_shows_a_new_token_once(client, environment):
    client.force_login(make_researcher())
    form = {"name": "Trainer", "kind": "trainer", "days": 30}
    assert "Tick the environments" in client.post("/tokens/", form).text
    secret = client.post("/tokens/", {**form, "environments": environment.public_id}).context["secret"]
    assert secret not in client.get("/tokens/").text
    assert send(Client(headers={"Authorization": f"Bearer {secret}"}), environment, [row(id="a")]).json()["added"] == 1


@pytest.mark.parametrize("extra", [{"task_id": 1, "traj": []}, {"score": 1}, {"trajectory_format": "mini-swe-agent-1"}])
def test_a_batch_is_native_whatever_its_extra_fields_suggest(trainer, environment, extra):
    receipts = [send(trainer, environment, [row(id=name, **extra)]).json() for name in "ab"]
    assert [(one.source_id, one.transcript().metadata) for one in Rollout.objects.order_by("id")] == [
        ("a", extra),
        ("b", extra),
    ]
    assert any("“score” was kept as metadata" in each for each in receipts[0]["warnings"]) == ("score" in extra)


@pytest.mark.parametrize("blank", [" ", float("nan"), float("inf")])
def test_a_blank_id_is_no_id(trainer, environment, blank):
    assert send(trainer, environment, [row(id=blank)]).status_code == 400
    send(trainer, environment, [row(id=blank), row(ID="b")], Idempotency_Key="k")
    assert sorted(Rollout.objects.values_list("source_id", flat=True)) == ["b", "k/0"]


def test_many_batches_do_not_push_an_upload_off_the_recent_imports(trainer, environment, client):
    make_run(environment, name="uploaded")
    for number in range(11):
        send(trainer, environment, [row(id=number)])
    client.force_login(trainer.token.owner)
    assert [job.part.run.name for job in client.get("/imports/new/").context["recent"]] == ["live", "live", "uploaded"]
