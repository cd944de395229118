"""A researcher who never opens a page."""

import hashlib
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import AuditEvent
from reviews.access import inbox_of
from scopes.models import Environment, Grant, Role, Stage
from tests.cast import make_environment, make_member, make_researcher, make_user
from tests.reviews.work import GOOD, UNSURE, VIOLATES, Scene, review
from tests.rollouts.test_api import caller, row

pytestmark = pytest.mark.django_db


class Script:
    def __init__(self, owner, **options):
        self.client = caller(owner, **options)

    def get(self, path, **query):
        response = self.client.get(f"/api/v1/{path}/", query)
        assert response.status_code == 200, response.content
        return response.json() if response["Content-Type"].startswith("application/json") else response.content

    def send(self, path, method="post", refused=False, **body):
        response = getattr(self.client, method)(f"/api/v1/{path}/", body, content_type="application/json")
        assert response.status_code in ([400] if refused else [200, 201]), response.content
        return response.json()

    def every(self, path, **query):
        page = self.get(path, limit=2, **query)
        found = page["results"]
        while page["next"]:
            page = self.client.get(page["next"]).json()
            found += page["results"]
        return found


def test_a_whole_audit_from_the_rollouts_to_a_signed_report():
    environment, researcher = make_environment(), make_researcher()
    auditor = make_member(make_environment(), Role.AUDITOR)  # Vetted and qualified, but not for this one.
    unvetted = make_user()
    api, here = Script(researcher), f"environments/{environment.slug}"

    rows = [row(id=f"r{n}", step=1, reward=float(n > 0)) for n in range(8)]
    api.send("rollouts", environment=environment.slug, run="live", rollouts=rows)
    [run] = api.every("runs", run="live")
    run = f"runs/{run['public_id']}"

    assert [one["public_id"] for one in api.every(f"{here}/people")] == [str(auditor.public_id)]
    terms = {"role": "auditor", "expires_at": (timezone.now() + timedelta(days=7)).isoformat()}
    refusal = api.send(f"{here}/grants", person=str(unvetted.public_id), refused=True, **terms)
    assert "is not vetted" in refusal["detail"]
    grant, again = (api.send(f"{here}/grants", person=str(auditor.public_id), **terms) for _ in range(2))
    assert api.every(f"{here}/grants") == [grant] == [again]

    started, again = (api.send(f"{run}/audits", size=4, seed=1, mode="single") for _ in range(2))
    assert api.every("audits") == [started] == [again]
    audit = f"audits/{started['public_id']}"
    before = api.get(f"{audit}/result")
    assert (before["provisional"], before["progress"]["unopened"]) == (True, 4)
    assert before["overall"]["shares"][0]["estimate"] == {"share": None, "low": 0, "high": 1}
    assert [api.send(f"{audit}/sample-more", size=4, before=4)["items"] for _ in range(2)] == [8, 8]

    for judgement in [VIOLATES, VIOLATES, *[GOOD] * 6]:
        review(auditor, judgement)
    assert (api.get(audit)["settled"], api.every("escalations")) == (8, [])
    result = api.get(f"{audit}/result")
    violating = result["overall"]["shares"][0]
    assert (result["provisional"], result["caveats"]["single"], violating["hits"]) == (False, 8, 2)
    assert violating["estimate"]["low"] < violating["estimate"]["share"] == 0.25 < violating["estimate"]["high"]

    decisions = api.every(f"{run}/decisions", audit=started["public_id"])
    assert [one["outcome"] for one in decisions] == ["violates"] * 2 + ["good"] * 6
    assert {one["rollout"]["id"] for one in decisions} == {one["id"] for one in rows}
    assert api.every(f"{run}/decisions", stands=False) == []
    assert AuditEvent.objects.filter(kind="run.decisions_exported", actor=researcher).exists()

    [suggestion] = api.get(f"{here}/suggested-findings")["suggestions"]
    assert suggestion["rollouts"] == 2
    words = {"key": "hedging", "title": "It pays for hedging.", "kind": "too_lenient", "cause": suggestion["cause"]}
    opened, again = (api.send(f"{here}/findings", **words) for _ in range(2))
    assert opened == again
    finding = f"findings/{opened['public_id']}"
    api.send(finding, "patch", severity="high", fix="grader")
    api.send(f"{finding}/move", state="fixing")
    [listed] = api.every(f"{here}/findings", severity="high", state="fixing")
    assert (listed["title"], listed["fix"]) == (words["title"], "grader")
    assert api.send(f"{here}/freeze", reason="It pays for hedging.")["stage"] == "frozen"

    assert api.send(f"{audit}/stop")["stopped_at"]
    draft = api.send(f"{audit}/drafts", stance="sign_off")
    report = api.send(f"drafts/{draft['public_id']}/sign")
    assert api.every("reports", audit=started["public_id"]) == [report]
    files = f"reports/{report['public_id']}/files"
    assert hashlib.sha256(api.get(f"{files}/html")).hexdigest() == draft["digest"]
    assert api.get(f"{files}/json")["findings_unresolved"] == 1

    api.send(f"grants/{grant['public_id']}/revoke")
    assert Grant.objects.get(environment=environment).revoked_at


def test_the_next_page_of_escalations_survives_the_last_one_being_decided():
    scene = Scene()
    scene.senior.grants.update(revoked_at=timezone.now())
    scene.start()
    first, second = (scene.vote(UNSURE, UNSURE).escalations.get() for _ in range(2))
    api = Script(scene.researcher)
    page = api.get("escalations", limit=1)
    inbox_of(scene.researcher).filter(pk=first.pk).update(closed_at=timezone.now())
    listed = page["results"] + api.client.get(page["next"]).json()["results"]
    assert [one["public_id"] for one in listed] == [str(first.public_id), str(second.public_id)]


def test_the_portfolio_review_is_beyond_a_token_for_some_environments():
    environment, researcher = make_environment(), make_researcher()
    Environment.objects.update(stage=Stage.PORTFOLIO)
    here = f"environments/{environment.slug}"
    wide, narrow = Script(researcher), Script(researcher, environments=[environment])
    assert [api.get(f"{here}/lifecycle")["may_sign"] for api in (wide, narrow)] == [True, False]
    refusal = narrow.send(f"{here}/sign", step="portfolio", version=1, statement="Fine.", refused=True)
    assert "token for all" in refusal["detail"]

    wide.send(f"{here}/send-back", reason="It undoes the dosing one.")
    notes = [api.get(f"{here}/lifecycle")["history"][-1]["note"] for api in (wide, narrow)]
    assert notes == ["It undoes the dosing one.", ""]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"sise": 5}, "sise"),
        ({"size": "5"}, "size"),
        ({"size": True}, "size"),
        ({"mode": 3}, "mode"),
        ({"step_from": 5, "step_to": 4}, "step_to"),
        ({"\ud800": 1}, "\\ud800"),
    ],
)
def test_bad_input_is_refused_by_the_name_of_its_field(body, field):
    scene = Scene(auditors=0, count=4)
    sent = {"size": 4, "seed": 1} | body
    refusal = Script(scene.researcher).send(f"runs/{scene.part.public_id}/audits", refused=True, **sent)
    assert (list(refusal["faults"]), scene.part.audits.count()) == ([field], 0)


def test_no_list_takes_more_queries_for_more_rows():
    scene = Scene()
    for seed in range(3):
        scene.start(seed=seed)
        scene.vote(GOOD, GOOD)
    api, here = Script(scene.researcher), f"environments/{scene.environment.slug}"
    for key in "abc":
        api.send(f"{here}/findings", key=key, title="A flaw.", kind="other", owner=str(scene.researcher.public_id))

    def queries(path, limit):
        with CaptureQueriesContext(connection) as captured:
            assert len(api.get(path, limit=limit)["results"]) == limit
        return len(captured)

    paths = ["audits", f"runs/{scene.part.public_id}/decisions", f"{here}/people", f"{here}/grants", f"{here}/findings"]
    assert {path: queries(path, 1) for path in paths} == {path: queries(path, 3) for path in paths}
