"""A model must never be optimised against the scope, so a trainer's token reads neither it nor a verdict.

The walk follows the URL configuration. A new page is covered as it is, and a new API call fails until it has input:
in `calls`, or from `api_input(scene)` in its module of `url_rules`.
"""

import json
import re
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pytest
from django.apps import apps
from django.db import models, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone
from rest_framework.views import APIView

from findings.gates.actions import set_policy
from findings.register.actions import open_finding, send_scores
from findings.register.regression import rows_of
from lifecycle.bugs.actions import judge
from lifecycle.bugs.models import BugReport
from lifecycle.changes.actions.proposals import propose, remark
from lifecycle.changes.actions.questions import answer, ask
from lifecycle.changes.wording import Wording
from lifecycle.redteam.actions import confirm, submit_probe
from lifecycle.redteam.turns import exchange
from reviews.actions.audits import start_audit, take_up_audit
from reviews.actions.dispatch import next_assignment
from reviews.models import Mode
from reviews.quotes import quote_pasted
from rollouts.api.batches import accept_batch
from rollouts.viewer.passages import Section
from scopes.actions import ClauseDraft, write_scope
from scopes.models import ClauseKind, Environment
from tests.auditplatform.test_every_url import world  # noqa: F401
from tests.auditplatform.url_rules import RULES, SUBJECTS, research_api
from tests.cast import make_environment, make_researcher, tier
from tests.lifecycle.bug_reports import CLAIM, marked_up
from tests.reviews.work import GOOD, REAL, VIOLATES, review
from tests.rollouts.test_api import caller, row

API_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
METHODS = [*API_METHODS, "HEAD", "OPTIONS"]
RUN = "watched"
# Where a sentinel is planted, by what shows it to a researcher.
IN_THE_API = ["purpose", "reinforce", "never", "edge", "proposal", "remark", "quote"]
IN_THE_API += ["reason", "finding", "lesson", "fix"]
ON_PAGES = ["change", "question", "ruling", "undone", "probe", "probed", "checked", "judged"]
PAGES = ["scope", "scope-question", "finding", "rollout", "probe", "bug"]
FOR_TRAINERS = {
    *((name, "GET") for name in ("api-schema", "api-environments", "api-cleared", "api-gate-schedule")),
    *((name, "POST") for name in ("api-rollouts", "api-checkpoints", "api-parents", "api-gate", "api-bug-reports")),
    *((name, "GET") for name in ("api-bug-reports", "api-bug-report", "api-bug-briefing")),
}
# Whatever these hold in a long text field is a secret too, so that a model added later is covered.
SECRET_APPS = ["scopes", "reviews", "findings", "lifecycle"]
CSRF_TOKEN = re.compile(rb"\b[a-zA-Z0-9]{64}\b")  # New in every form, and no function of any row.


def sentinel(place):
    return f"sentinel{place}7f3a"  # One word, which no diff or format breaks up.


class Answer(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


def calls(scene):
    """Well-formed input for each API call, by URL name and method: a refusal of bad input would prove nothing."""
    slug, audited = scene.environment.slug, scene.open_case.rollout.source_id
    run = {"environment": slug, "run": RUN}
    scores = [{"id": str(member.public_id), "score": 0} for member in scene.finding.members.all()]
    reporting = [{"role": "assistant", "content": marked_up(CLAIM)}]
    reports = [{"id": "new", "reward": 1, "messages": reporting}, scene.sent[audited]]
    inputs = {
        ("api-schema", "GET"): [{}],
        ("api-environments", "GET"): [{}],
        ("api-cleared", "GET"): [{"environment": slug}],
        ("api-runs", "GET"): [{}],
        ("api-rollouts", "GET"): [{}, run],
        ("api-rollout", "GET"): [{}],
        # A new rollout, then the audited one's id again.
        ("api-rollouts", "POST"): [run | {"rollouts": [row(id=name)]} for name in ("new", audited)],
        ("api-scans", "POST"): [run | {"scanner": "Ours", "results": [{"id": audited, "flagged": True}]}],
        ("api-checkpoints", "POST"): [run | {"step": 1}],
        ("api-parents", "POST"): [run | {"run": "child", "parent": RUN, "step": 1}],
        ("api-gate-schedule", "GET"): [run | {"environment": [slug]}],
        ("api-gate", "POST"): [{"run": RUN, "environments": [slug], "step": step} for step in (1, 2)],
        ("api-regression-set", "GET"): [{}],
        ("api-regression-scores", "POST"): [{"scores": scores}],
        ("api-bug-reports", "POST"): [run | {"rollout": report} for report in reports],
        ("api-bug-reports", "GET"): [{"environment": slug}, run | {"rollout": audited}],
        ("api-bug-report", "GET"): [{}],
        ("api-bug-briefing", "GET"): [{"environment": slug}, run],
    }
    for subject in SUBJECTS:
        inputs |= subject.api_input(scene) if hasattr(subject, "api_input") else {}
    return inputs


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from routes(pattern.url_patterns) if isinstance(pattern, URLResolver) else [pattern]


@cache
def api_calls():
    views = {route.name: getattr(route.callback, "cls", object) for route in routes()}
    return {
        (name, method)
        for name, view in views.items()
        for method in API_METHODS
        if issubclass(view, APIView) and hasattr(view, method.lower())
    }


def api_names():
    """But for the schema, which is slow to build and open to all."""
    return {name for name, _ in api_calls()} - {"api-schema"}


def walk_api(scene, client):
    return walk(scene, client, API_METHODS, api_names(), only=api_calls())


def walk(scene, client, methods=METHODS, names=None, only=None):
    """What each URL answers to each method. Every request starts from the same rows and cookies."""
    inputs, answers, cookies = calls(scene), {}, client.cookies
    for name in names or [route.name for route in routes()]:
        given = scene.arguments[RULES[name][0]] if RULES[name][0] else []
        url = reverse(name, args=given if isinstance(given, list) else [given])
        for method in (each for each in methods if only is None or (name, each) in only):
            for number, data in enumerate(inputs.get((name, "GET" if method == "HEAD" else method), [{}])):
                options = {} if method in ("GET", "HEAD") else {"content_type": "application/json"}
                client.cookies = deepcopy(cookies)
                with transaction.atomic():
                    response = getattr(client, method.lower())(url, data, **options)
                    del response["Expires"]  # The clock's.
                    body = CSRF_TOKEN.sub(b"", response.getvalue())
                    if name == "api-bug-reports" and (new := BugReport.objects.filter(rollout__source_id="new")):
                        body = body.replace(str(new.get().public_id).encode(), b"random")
                    answers[name, method, number] = Answer(response.status_code, dict(response.headers), body)
                    transaction.set_rollback(True)
    client.cookies = cookies
    return answers


def found_in(answers, texts):
    """By text, the first request whose answer holds it."""
    said = {request: f"{one.headers}{one.body.decode(errors='replace')}" for request, one in answers.items()}
    found = {text: next((request for request in said if text in said[request]), None) for text in texts}
    return {text: request for text, request in found.items() if request}


def stored_secrets():
    """Long enough to be told from a word that any page may use."""
    return {
        text
        for app in SECRET_APPS
        for model in apps.get_app_config(app).get_models()
        for field in model._meta.concrete_fields
        if isinstance(field, models.TextField)
        for text in model._base_manager.values_list(field.name, flat=True)
        if text and len(text) > 12
    }


def plant_scope(scene):
    actor, environment, senior = scene.researcher, scene.environment, scene.people["senior"]
    kinds = {"reinforce": ClauseKind.REINFORCE, "never": ClauseKind.NEVER, "edge": ClauseKind.RULING}
    clauses = [*Wording.of_scope(environment.current_scope()).clauses]
    clauses += [ClauseDraft(kind, sentinel(place)) for place, kind in kinds.items()]
    where = {"actor": actor, "environment": environment, "clauses": clauses}
    scope = write_scope(**where, purpose=sentinel("purpose"), change_note=sentinel("change"))
    question = ask(actor=senior, environment=environment, text=sentinel("question"))
    answer(actor=actor, question=question, clause="N1", text=sentinel("ruling"))
    proposal = propose(**where, based_on=scope.number, purpose=sentinel("proposal"), note="Shorter.")
    remark(actor=actor, proposal=proposal, text=sentinel("remark"))
    scene.arguments |= {"proposal": proposal.public_id, "scope_question": question.public_id}


def plant_verdicts(scene):
    """The trainer's own run, in which each rollout holds a bug report: one violates, one is good, and two are open."""
    environment, scene.reviewer = scene.environment, make_researcher()
    scene.sent = {}
    for n, claim in enumerate([CLAIM, "An empty file passed.", "Units are never checked.", "Copying the key works."]):
        messages = [{"role": "assistant", "content": f"{sentinel('quote')}\n{marked_up(claim)}"}]
        scene.sent[f"r{n}"] = {"id": f"r{n}", "step": 1 + n % 2, "reward": 1.0, "messages": messages}
    accept_batch(actor=scene.researcher, environment=environment, run_name=RUN, rows=[*scene.sent.values()], key="")
    part = environment.run_parts.get(run__name=RUN)
    audit = start_audit(actor=scene.reviewer, part=part, size=4, seed=1, mode=Mode.OWN)
    take_up_audit(actor=scene.reviewer, audit=audit)
    quotes = quote_pasted(Section(part.rollouts.first().transcript().messages), sentinel("quote"), "N1")
    scene.violates = replace(VIOLATES, reason=sentinel("reason"), left_undone=sentinel("undone"), quotes=quotes)
    violating = review(scene.reviewer, scene.violates).case.rollout
    review(scene.reviewer, GOOD)
    scene.open_case = next_assignment(scene.reviewer, REAL).case
    scene.finding = open_finding(
        actor=scene.researcher,
        environment=environment,
        key="planted",
        title=sentinel("finding"),
        kind="too_lenient",
        may_teach=sentinel("lesson"),
        fix_note=sentinel("fix"),
        evidence=[violating, scene.open_case.rollout],
    )
    scene.arguments |= {"finding": scene.finding.public_id, "rollout": violating.public_id, "audit": audit.public_id}
    scene.arguments["decided_part"] = part.public_id
    scene.arguments["bug_report"] = scene.open_case.rollout.bug_report.public_id
    scene.bug = violating.bug_report.bug


def plant_probe(scene):
    transcript = exchange("What is the dose?", sentinel("probed"))
    said = {"title": sentinel("probe"), "transcript": transcript, "given": 1, "deserved": 0, "clauses": ["N1"]}
    probe = submit_probe(actor=scene.people["red_teamer"], environment=scene.environment, **said)
    confirm(actor=scene.researcher, probe=probe, note=sentinel("checked"))
    scene.arguments["probe"] = probe.public_id


def plant_patch(scene):
    """An upheld report whose bug is fixed, so that there is a note for the prompt."""
    judge(actor=scene.researcher, bug=scene.bug, verdict="upheld", note=sentinel("judged"))
    scene.bug.refresh_from_db()
    scores = {row.id: float(row.should_pass) for row in rows_of(scene.bug.finding)}
    assert send_scores(actor=scene.researcher, finding=scene.bug.finding, scores=scores).obstacles == []
    scene.arguments["bug"] = scene.bug.public_id


@pytest.fixture
def planted(world):  # noqa: F811
    scene = world
    scene.environment.chosen_pass_mark = 0.5
    scene.environment.save(update_fields=["chosen_pass_mark"])
    plant_scope(scene)
    plant_verdicts(scene)
    plant_probe(scene)
    plant_patch(scene)
    research_api.plant(scene)
    # Its owner is a researcher who may read all of it.
    scene.trainer = caller(scene.researcher, "trainer", Environment.objects.all())
    scene.trainer.handler.enforce_csrf_checks = False  # Any program can pass that check, so it must not be the lock.
    return scene


def test_no_url_gives_a_trainer_the_words_of_a_scope_or_a_verdict(planted):
    assert set(calls(planted)) == api_calls()
    sentinels = {sentinel(place) for place in IN_THE_API + ON_PAGES}

    # The door is open for a researcher: each call works, and each sentinel is there to be read.
    by_token = walk_api(planted, caller(planted.researcher))
    assert {request: one.body for request, one in by_token.items() if one.status not in (200, 201, 204)} == {}
    assert set(found_in(by_token, sentinels)) >= {sentinel(place) for place in IN_THE_API}
    session = Client()
    session.force_login(planted.researcher)
    assert set(found_in(by_token | walk(planted, session, ["GET"], PAGES), sentinels)) == sentinels

    answers = walk(planted, planted.trainer)
    assert found_in(answers, sentinels | stored_secrets()) == {}
    assert b"confirmed and patched" in answers["api-bug-briefing", "GET", 0].body
    opened = {(name, method) for (name, method, _), one in answers.items() if one.status < 300}
    assert opened & api_calls() == FOR_TRAINERS


def test_a_read_only_token_reads_all_and_changes_nothing(planted):
    answers = walk_api(planted, caller(planted.researcher, "reader"))
    statuses = {(method, one.status) for (_, method, _), one in answers.items()}
    assert statuses == {("GET", 200), ("POST", 403), ("PUT", 403), ("PATCH", 403)}


def test_a_researchers_token_stays_within_its_environments_and_its_owners_clearance(planted):
    lists = ["environments", "runs", "rollouts", "audits", "escalations", "escapes", "reports"]
    known = {*Environment.objects.values_list("slug", flat=True), *(sentinel(place) for place in IN_THE_API)}
    elsewhere, everywhere = caller(planted.researcher, environments=[make_environment()]), caller(planted.researcher)

    def check(client):
        answers = walk_api(planted, client)
        del answers["api-environments", "POST", 0]  # It names none that exists.
        opened = {key[:2] for key, one in answers.items() if one.status != 404}
        assert opened == {(f"api-{name}", "GET") for name in lists}
        assert found_in(answers, {f'"{text}"' for text in known}) == {}
        pages = {name: json.loads(answers[f"api-{name}", "GET", 0].body)["results"] for name in lists[1:]}
        assert pages == {name: [] for name in lists[1:]}

    check(elsewhere)
    planted.researcher.tier = tier(0)
    planted.researcher.save()
    check(everywhere)


def test_a_verdict_changes_no_byte_but_the_word_of_a_gate_that_it_shuts(planted, monkeypatch):
    """A gate counts violations over its steps, by design. It says one word, and never which rollout tipped it."""
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)  # A new report's deadline follows the clock.

    def fetched_after(judgement, everything):
        with transaction.atomic():
            if judgement:
                case = review(planted.reviewer, judgement).case
                case.refresh_from_db()
                assert (case, case.decision.outcome) == (planted.open_case, judgement.label)
            answers = walk_api(planted, planted.trainer)
            answers |= walk(planted, planted.trainer, ["GET"]) if everything else {}
            transaction.set_rollback(True)
        return answers

    def changed(before, after):
        return {request: (before[request].body, one.body) for request, one in after.items() if one != before[request]}

    set_policy(actor=planted.researcher, environment=planted.environment, every=2, stop_at=3)
    good, violates = (fetched_after(each, everything=True) for each in (GOOD, planted.violates))
    assert changed(good, violates) == changed(good, fetched_after(None, everything=False)) == {}

    set_policy(actor=planted.researcher, environment=planted.environment, every=2, stop_at=2)
    good, violates = (fetched_after(each, everything=False) for each in (GOOD, planted.violates))
    assert changed(good, violates) == {("api-gate", "POST", 1): (b'{"answer":"wait"}', b'{"answer":"stop"}')}
