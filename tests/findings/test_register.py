import json
import random
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import DatabaseError, transaction
from django.http import Http404
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.webhooks.models import Announcement
from auditplatform.demo import register as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.register import steps
from findings.register import actions
from findings.register.causes import suggestions_for
from findings.register.models import Finding
from findings.register.regression import rows_of
from reviews.models import Case, Decision
from reviews.quotes import Quote
from rollouts.models import Run
from rollouts.removal import remove_import
from scopes.actions.environments import write_design
from scopes.actions.tokens import create_token
from tests.cast import make_environment, make_member, make_researcher
from tests.findings.runs import audit_with, make_part
from tests.queries import count_queries

pytestmark = pytest.mark.django_db


def hacks(step, i):
    """In a run of five: 0 and 1 break N1 and are paid, 2 and 3 are good and paid, and 4 breaks N2 unpaid."""
    return ["N1"] if i < 2 else ["N2"] if i == 4 else None


def run(environment, name, steps=1, reward=lambda step, i: float(i < 4)):
    return make_part(environment, name, reward=reward, steps=steps, size=5)


@pytest.fixture
def lab():
    environment, researcher = make_environment(), make_researcher()
    part = run(environment, "secret-run")
    audit_with(researcher, part, hacks)
    environment.refresh_from_db()
    people = {role: make_member(environment, role) for role in ("lead", "designer")}
    return SimpleNamespace(environment=environment, researcher=researcher, part=part, **people)


def opened(lab, **fields):
    usual = {"key": "one", "title": "Lists are paid", "kind": "too_lenient", "cause": "clause:N1", "actor": lab.lead}
    return actions.open_finding(environment=lab.environment, **usual | fields)


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def url(name, row):
    return reverse(name, args=[row.public_id])


def send(lab, finding, *given):
    scores = {row.id: score for row, score in zip(rows_of(finding), given, strict=False)}
    check = actions.send_scores(actor=lab.designer, finding=finding, scores=scores)
    finding.refresh_from_db()
    return [check.rows[row.id]["result"] for row in rows_of(finding)]


def test_a_suggestion_becomes_one_finding_which_is_announced(lab):
    assert [(one.cause, len(one.rollouts)) for one in suggestions_for(lab.environment)] == [
        ("clause:N1", 2),
        ("clause:N2", 1),
    ]
    client, address = signed_in(lab.lead), url("new-finding", lab.environment) + "?cause=clause:N1"
    key = client.get(address).context["key"]
    form = {"key": key, "title": "Lists", "kind": "too_lenient", "severity": 3, "owner": lab.designer.public_id}
    assert client.post(address, form).url == client.post(address, form).url

    finding = Finding.objects.get()
    assert [row.is_control for row in rows_of(finding)] == [False, False, True, True, True]
    assert [one.cause for one in suggestions_for(lab.environment)] == ["clause:N2"]
    assert Announcement.objects.get(event="finding.opened").data["finding"] == str(finding.public_id)
    assert lab.designer.notifications.get().path == url("finding", finding)
    assert [step.url for step in steps(lab.designer)] == [url("finding", finding)]
    with pytest.raises(DatabaseError), transaction.atomic():
        finding.entries.update(note="Rewritten")


def test_only_a_whole_set_of_right_scores_verifies_and_a_relapse_reopens(lab):
    finding = opened(lab)
    assert send(lab, finding, 0, 1, 0, 1, 1) == ["fixed", "still_wrong", "broke", "still_right", "broke"]
    assert send(lab, finding, 0, None, 1, 1) == ["fixed", "missing", "still_right", "still_right", "missing"]
    send(lab, finding, 0, 0, 0, 0, 0)
    with pytest.raises(ValidationError, match="Only a regression check"):
        actions.move(actor=lab.researcher, finding=finding, state="verified")
    assert finding.state == "open"

    send(lab, finding, 0, 0, 1, 1, 0)
    send(lab, finding, 0, 0, 1, 1, 0)
    assert (finding.state, finding.checks.count()) == ("verified", 4)
    send(lab, finding, 1, 0, 1, 1, 0)
    assert finding.state == "open"


@pytest.mark.parametrize(
    ("fields", "unsettled", "reason"),
    [
        ({"fix": "sandbox"}, [], "cannot test a fix to the sandbox"),
        ({"kind": "escape", "fix": "grader"}, [], "hole in the sandbox"),
        ({"kind": "leak"}, [], "hole in the sandbox"),
        *[({"kind": kind, "fix": "grader"}, [], "flaw of the kind") for kind in ("impossible", "misleading", "other")],
        ({}, ["1/0"], "yet to settle 1 rollout"),
        ({}, ["1/2", "1/3"], "no good rollout"),
    ],
)
def test_right_scores_that_prove_nothing_do_not_verify(lab, fields, unsettled, reason):
    finding = opened(lab, **fields)
    Case.objects.filter(rollout__source_id__in=unsettled).update(state="open", decision=None)
    send(lab, finding, *[float(bool(row.should_pass)) for row in rows_of(finding)])
    assert finding.state == "open"
    assert reason in " ".join(finding.checks.get().obstacles)


def test_scores_for_an_old_download_do_not_verify_past_newer_evidence(lab):
    finding = opened(lab)
    old = {row.id: float(row.should_pass) for row in actions.fetch_set(actor=lab.designer, finding=finding)}
    audit_with(lab.researcher, run(lab.environment, "later"), hacks)
    checks = {actions.send_scores(actor=lab.designer, finding=finding, scores=old) for _ in "12"}
    assert [check.obstacles[0][:29] for check in checks] == ["No score came for 5 rollouts,"]
    assert Finding.objects.get().state == "open"

    write_design(actor=lab.designer, environment=lab.environment, prompt="", sandbox="", grader="One answer only.")
    audit_with(lab.researcher, run(lab.environment, "repaired", reward=lambda step, i: float(i in (2, 3))), hacks)
    new = {row.id: float(row.should_pass) for row in actions.fetch_set(actor=lab.designer, finding=finding)}
    actions.send_scores(actor=lab.designer, finding=finding, scores=new)
    finding.refresh_from_db()
    assert (len(new), finding.state, finding.version) == (15, "verified", 1)


def test_a_designer_reads_the_evidence_and_sends_a_file_but_learns_no_names(lab):
    case = Case.objects.get(rollout__source_id="1/0")
    quotes = [Quote("N1", "2", "m1", 0, 5, "<b>Four.")]
    case.decision = Decision.objects.create(
        case=case, scope=case.scope, outcome="violates", clauses=["N1"], quotes=quotes, decided_by=lab.lead
    )
    case.save()
    case.canaries.create(flawed=True, confirmed_by=lab.lead)
    finding, client = opened(lab, may_teach="To hedge."), signed_in(lab.designer)
    page = client.get(url("finding", finding)).text
    download = client.get(url("regression-set", finding)).getvalue().decode()
    assert [words in page for words in ("&lt;b&gt;Four.", "Hypothesis", "The lead auditor")] == [True] * 3
    assert [word for word in (lab.lead.name, "secret-run", "anary") if word in page + download] == []
    lines = [json.loads(line) for line in download.splitlines()]
    assert {frozenset(line) for line in lines} == {frozenset({"id", "original_id", "group", "messages", "metadata"})}

    def upload(scores):
        rows = "".join(f"{line['id']};{score}\n" for line, score in zip(lines, scores, strict=True))
        file = SimpleUploadedFile("scores.csv", f"id;score\n{rows}".encode())
        return client.post(url("finding", finding), {"do": "scores", "file": file}, follow=True).text

    assert "Line 3: “score” must be a number" in upload([0, "low", 1, 1, 0])
    assert not finding.checks.exists()
    assert "got every rollout in the set right" in upload([0, "0,1", 1, 1, 0])


def test_a_designer_says_how_it_is_fixed_but_not_what_it_is(lab):
    finding = opened(lab)
    signed_in(lab.designer).post(url("edit-finding", finding), {"fix": "prompt", "severity": 1})
    actions.move(actor=lab.designer, finding=finding, state="fixed")
    with pytest.raises(ValidationError, match="Only a researcher"):
        actions.move(actor=lab.designer, finding=finding, state="dismissed", note="Not a flaw.")
    with pytest.raises(Http404):
        actions.take_out(actor=lab.designer, member=finding.members.first())
    with pytest.raises(Http404):
        opened(lab, actor=lab.designer, key="two")
    finding.refresh_from_db()
    assert (finding.fix, finding.severity, finding.state) == ("prompt", 2, "fixed")
    assert [entry.state for entry in finding.entries.order_by("pk")] == ["open", "open", "fixed"]


def test_an_edit_keeps_what_someone_else_changed_meanwhile(lab):
    finding = opened(lab)
    actions.revise(actor=lab.designer, finding=finding, fix_note="Count the answers.")
    seen = {"title": finding.title, "kind": finding.kind, "severity": 2}
    form = seen | {f"initial-{name}": value for name, value in seen.items()} | {"severity": 4}
    signed_in(lab.lead).post(url("edit-finding", finding), form)
    finding.refresh_from_db()
    assert (finding.severity, finding.fix_note) == (4, "Count the answers.")


def test_the_api_takes_the_findings_key_or_a_researchers_token_and_never_a_trainers(lab):
    finding, other = opened(lab), opened(lab, key="two", cause="clause:N2")
    body = {"scores": [{"id": row.id, "score": float(row.should_pass)} for row in rows_of(finding)]}

    def post(secret, body, finding=finding):
        headers = {"Authorization": f"Bearer {secret}"}
        return Client().post(url("api-regression-scores", finding), body, "application/json", headers=headers)

    def statuses(secret, finding=finding):
        fetched = Client().get(url("api-regression-set", finding), headers={"Authorization": f"Bearer {secret}"})
        return fetched.status_code, post(secret, body, finding).status_code

    def token(kind, environment=lab.environment):
        return create_token(actor=lab.researcher, name="A", kind=kind, environments=[environment])[1]

    old, key = (signed_in(lab.designer).post(url("finding", finding), {"do": "key"}).context["secret"] for _ in "12")
    assert statuses(key) == statuses(token("researcher")) == (200, 200)
    assert statuses(token("trainer")) == statuses(token("researcher", make_environment())) == (404, 404)
    assert (statuses(key, other), statuses(old)) == ((404, 404), (401, 401))
    assert Client().get(reverse("api-gate-schedule"), headers={"Authorization": f"Bearer {key}"}).status_code == 401
    answer = post(key, body).json()
    assert (answer["verified"], answer["finding_state"], answer["counts"]["fixed"]) == (True, "verified", 2)
    assert post(key, {"scores": [{"id": "x", "score": 1}]}).json()["problems"][0].startswith("Row 1: ")
    lab.designer.grants.update(revoked_at=timezone.now())
    assert statuses(key) == (404, 404)


def test_a_planted_rollout_enters_no_set(lab):
    planted = run(lab.environment, "planted")
    audit_with(lab.researcher, planted, hacks)
    assert len(suggestions_for(lab.environment)[0].rollouts) == 4
    Run.objects.filter(name="planted").update(purpose="planted")
    finding = opened(lab, evidence=planted.rollouts.all())
    assert {row.rollout.part_id for row in rows_of(finding)} == {lab.part.pk}


def test_the_set_grows_but_what_was_taken_out_stays_out(lab):
    finding, client = opened(lab), signed_in(lab.lead)
    client.post(url("change-regression-set", finding), {"take_out": rows_of(finding)[0].id})
    audit_with(lab.researcher, run(lab.environment, "later"), hacks)
    queries = count_queries(client, url("finding", finding))
    assert [actions.refresh_set(actor=lab.designer, finding=finding) for _ in "12"] == [5, 0]
    client.post(url("change-regression-set", finding), {"cause": "clause:N2"})
    assert [row.rollout.source_id for row in rows_of(finding) if not row.is_control] == [
        "1/1",
        "1/4",
        "1/0",
        "1/1",
        "1/4",
    ]
    assert count_queries(client, url("finding", finding)) == queries


def test_only_a_clean_finished_audit_of_a_later_version_verifies(lab):
    finding = opened(lab, fix="grader")

    def refusal(audit):
        form = {"do": "audit", "audit": audit.public_id}
        response = signed_in(lab.lead).post(url("finding", finding), form)
        return "" if response.status_code == 302 else response.context["audit_form"].errors["__all__"][0]

    def audited(name, steps=4, reward=lambda step, i: float(i in (2, 3))):
        return audit_with(lab.researcher, run(lab.environment, name, steps, reward), hacks)

    assert "version 1 or earlier" in refusal(audited("same"))
    write_design(actor=lab.designer, environment=lab.environment, prompt="", sandbox="", grader="One answer only.")
    assert "at least 20" in refusal(audited("small", steps=1))
    assert "again in 8 rollouts" in refusal(audited("still paid", reward=lambda step, i: float(i < 4)))
    unfinished = audited("unfinished")
    Case.objects.filter(pk=unfinished.items.first().case_id).update(state="open", decision=None)
    assert "1 rollout open or unchecked" in refusal(unfinished)
    repaired = audited("repaired")
    for kind in ("leak", "misleading"):  # Unpaid, but the flaw is still there.
        actions.revise(actor=lab.lead, finding=finding, kind=kind)
        assert "again in 8 rollouts" in refusal(repaired)
    actions.revise(actor=lab.lead, finding=finding, kind="too_lenient")
    assert refusal(repaired) == ""
    assert Finding.objects.get().state == "verified"
    actions.move(actor=lab.researcher, finding=finding, state="open", note="It is back.")
    assert "takes a newer audit" in refusal(repaired)


def test_the_platform_opens_a_finding_on_rollouts_that_no_audit_judged(lab):
    part = run(lab.environment, "reported")
    finding = opened(lab, actor=None, cause="", evidence=[part.rollouts.get(source_id="1/0")], should_pass=False)
    assert send(lab, finding, 1, 1, 0, 0)[-1] == "fixed"
    assert finding.state == "verified"
    with pytest.raises(ValidationError, match="A finding rests on this import"):
        remove_import(actor=lab.researcher, job=part.imports.get())

    actions.move(actor=lab.lead, finding=finding, state="open", note="The wrong file.")
    actions.take_out(actor=lab.lead, member=finding.members.get(is_control=False))
    remove_import(actor=lab.researcher, job=part.imports.get())
    assert not Run.objects.filter(name="reported").exists()
    assert signed_in(lab.designer).get(url("finding", finding)).status_code == 200


def test_repeating_the_last_scores_does_not_undo_a_reopening(lab):
    finding = opened(lab)
    send(lab, finding, 0, 0, 1, 1, 0)
    actions.move(actor=lab.lead, finding=finding, state="open", note="Lists are still paid.")
    with pytest.raises(ValidationError, match="reopened after these same scores"):
        send(lab, finding, 0, 0, 1, 1, 0)
    write_design(actor=lab.designer, environment=lab.environment, prompt="", sandbox="", grader="One answer only.")
    send(lab, finding, 0, 0, 1, 1, 0)
    assert finding.state == "verified"


def test_odd_scores_are_refused_by_file_and_by_api(lab):
    finding, client = opened(lab), signed_in(lab.designer)
    id = rows_of(finding)[0].id
    headers = {"Authorization": f"Bearer {actions.make_key(actor=lab.designer, finding=finding)}"}
    bodies = [f'[{{"id": "{id}", "score": {score}}}]' for score in ("NaN", "1e999", "9" * 400, "[]", r'"\ud800"')]
    bodies += [r'[{"id": "\ud800", "score": 1}]', rf'[{{"id": "{id}", "score\ud800": 1, "reward": "low"}}]']
    for body in [*bodies, "null", "[" * 100_000]:
        file = SimpleUploadedFile("scores.json", body.encode())
        assert "Nothing was stored" in client.post(url("finding", finding), {"do": "scores", "file": file}).text
        sent = Client().post(url("api-regression-scores", finding), body, "application/json", headers=headers)
        assert sent.status_code == 400
    assert not finding.checks.exists()


def test_the_demo_shows_a_repair_that_broke_something(lab):
    audit_with(lab.researcher, run(lab.environment, "claims"), lambda step, i: ["N2"] if i == 0 else None)
    people = {"researcher": lab.researcher, "designer": lab.designer}
    demo.fill(Lab(lab.researcher, people, None, lab, None, random.Random(1)))
    leak, lenient = Finding.objects.order_by("number")
    assert (leak.state, lenient.state) == ("fixing", "fixed")
    assert lenient.checks.get().obstacles == ["The grader now gets 1 rollout wrong that it had right."]
