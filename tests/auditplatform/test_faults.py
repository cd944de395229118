"""The drill's parts. The drill itself takes minutes, so it is a command."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from io import StringIO
from queue import SimpleQueue
from threading import Thread
from types import SimpleNamespace

import httpx
import pytest
from django.core import signals
from django.core.management import CommandError, call_command
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections

from auditplatform import cli
from auditplatform.faults import DrillError, checks, people
from auditplatform.faults.isolation import sealed
from auditplatform.faults.ledger import Kind, Ledger
from auditplatform.faults.pace import Pace, Stopped
from auditplatform.faults.people import Person
from auditplatform.faults.report import CHECKS
from auditplatform.faults.scene import set_scene
from auditplatform.faults.stack import Stack
from auditplatform.local.services import Services
from auditplatform.management.commands import drill_faults
from reviews.actions.sweep import sweep
from reviews.models import Assignment, Verdict
from rollouts import tasks
from rollouts.models import Import, Rollout, RunPart, StoredTranscript
from rollouts.monitoring.scanning import scan_part
from rollouts.uploads.models import Upload

SITE = "http://127.0.0.1"


class NoWaiting(Pace):
    def pause(self, seconds):
        pass

    def read(self, person, seconds):
        pass


class LosesFirstAnswers(httpx.WSGITransport):
    """The site acts on every form and batch, but its first answer to each never arrives."""

    def __init__(self):
        super().__init__(get_wsgi_application())
        self.seen = []

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        if request.method == "POST" and "login" not in request.url.path and request not in self.seen:
            self.seen.append(request)
            raise httpx.ReadError("cut off")
        return response


@pytest.fixture
def site(db):
    """In this thread and this test's transaction, which the end of a request must not close."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield LosesFirstAnswers()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_a_whole_audit_passes_the_checks_and_each_kind_of_damage_fails_them(site, monkeypatch):
    monkeypatch.setattr(people, "UPLOAD_ROWS", 4)
    monkeypatch.setattr(people, "SHARE_MISJUDGED", 0.5)  # So that the senior has work.
    monkeypatch.setattr("auditplatform.faults.scene.CANARIES_OF_EACH_KIND", 0)
    scene, ledger = set_scene(auditors=2, items=4, seed=1), Ledger()
    before = Rollout.objects.latest("pk").pk

    def arrive(user):
        person = Person(SITE, user.email, ledger, NoWaiting(), 1, site)
        person.sign_in(user.email, scene.password)
        return person

    researcher, senior, *auditors = map(arrive, [scene.researcher, scene.senior, *scene.auditors])
    Person(SITE, "trainer", ledger, NoWaiting(), 1, site).send_batch(scene.environment.slug, scene.token)
    (names := SimpleQueue()).put("upload.jsonl")
    researcher.upload(names, str(scene.environment.public_id))
    auditors[0].see("/review/")
    assert checks.unsettled(scene.audit) == ["Items still open: 4"]
    assert {"Items on someone's desk: 1", "Uploads not read: 2"} <= set(checks.outstanding())
    assert checks.rollouts(ledger, after=before)[0].startswith("Rollouts lost: 4")

    for upload in Upload.objects.all():
        tasks.look_at_upload(upload.pk)
    for part in RunPart.objects.all():
        scan_part(part)
    for person in auditors * 4:
        person.review()
    assert {b"&tab=" in sent.content for sent in site.seen if "/review/" in sent.url.path} == {True, False}
    assert "Verdicts not counted" in " ".join(checks.outstanding())
    sweep()
    assert "Escalations open" in " ".join(checks.outstanding())
    senior.decide()
    assert ledger.acknowledged(Kind.DECISION) and all(one.sendings > 1 and one.acknowledged for one in ledger.entries)
    assert checks.judgements(ledger) + checks.rollouts(ledger, after=before) + ledger.mishaps == []
    assert checks.outstanding() + checks.unsettled(scene.audit) == []

    first, second = Verdict.objects.all()[:2]
    Verdict.objects.create(assignment=first.assignment, revision=1, label=first.label, reason=first.reason)
    next(one for one in ledger.entries if second.reason in one.facts).facts[second.reason] = "someone else good"
    ledger.enter(Kind.DECISION, {"never stored": "someone good"}).acknowledged = True
    assert checks.judgements(ledger) == [
        f"Verdicts doubled: 1, such as {first.reason}",
        f"Verdicts altered: 1, such as {second.reason}",
        "Decisions lost: 1, such as never stored",
    ]

    bodies = StoredTranscript.objects.filter(rollout__source_id__startswith="batch1-").order_by("pk")
    bodies.filter(pk=bodies[0].pk).update(body=bodies[1].body)
    bodies.last().delete()
    Import.objects.filter(name=Import.BY_API, added__gt=0).update(added=21, state=Import.State.RUNNING)
    Assignment.objects.filter(pk=first.assignment_id).update(state=Assignment.State.LEASED)
    assert checks.rollouts(ledger, after=before) == [
        "Rollouts lost: 1, such as batch1-19",
        "Rollouts altered: 1, such as batch1-0",
        "Imports say that they added 45 rollouts, not 44",
    ]
    assert checks.outstanding() == ["Items on someone's desk: 1", "Imports not finished: 1"]


@pytest.mark.parametrize(
    ("stored", "problems"),
    [
        ("a", []),
        ("ab", []),
        ("b", ["Rows lost: 1, such as a"]),
        ("abb", ["Rows doubled: 1, such as b"]),
        ("ac", ["Rows stored but never sent: 1, such as c"]),
    ],
)
def test_what_was_not_acknowledged_may_be_stored_once_or_not_at_all(stored, problems):
    assert checks.compare("Rows", {"a": "x"}, {"a", "b"}, [(key, "x") for key in stored]) == problems


def test_a_fault_that_met_no_work_fails_the_drill():
    good = {"fault": "Redis", "in_flight": {"verdicts": 2}, "destroyed": {"jobs": 1}, "took_effect": True}
    assert checks.strikes([good], ["Redis"]) == []
    assert checks.strikes([good | {"destroyed": {"jobs": 0}, "took_effect": False}], ["Redis", "Web"]) == [
        "Web: it never struck",
        "Redis: it met no jobs",
        "Redis: the restarted server shows no sign of it",
    ]


def test_a_person_tries_again_and_only_an_unexplained_error_is_a_mishap():
    statuses = [503, 429, 500, 200]
    transport = httpx.MockTransport(lambda request: httpx.Response(statuses.pop(0)))
    person = Person(SITE, "someone", Ledger(), NoWaiting(), 0, transport)
    assert person.see("/review/").status == 200
    assert person.ledger.setbacks == {"status 503": 1, "status 429": 1, "status 500": 1}
    assert person.ledger.mishaps == ["someone got error 500 from GET /review/"]


@pytest.mark.parametrize(
    "answer",
    [
        {"status_code": 302, "headers": {"Location": "/accounts/login/"}},
        {"status_code": 200, "text": '<div class="error-summary">'},
        {"status_code": 403},
    ],
)
def test_a_refusal_or_the_sign_in_page_acknowledges_nothing(answer):
    def site(request):
        form = '<form><input name="label"><textarea name="reason"></textarea></form>'
        return httpx.Response(**answer) if request.method == "POST" else httpx.Response(200, text=form)

    person = Person(SITE, "someone", Ledger(), NoWaiting(), 0, httpx.MockTransport(site))
    person.review()
    assert person.ledger.acknowledged(Kind.VERDICT) == {}
    assert "was refused" in person.ledger.mishaps[0]


@pytest.mark.parametrize("stored", [True, False])
def test_the_scripts_request_acknowledges_only_what_it_says_is_stored(stored, monkeypatch):
    def site(request):
        if request.method == "POST":
            return httpx.Response(200, json={"stored": stored}) if b"&tab=" in request.content else httpx.Response(403)
        form = '<form data-sends-at-once><p data-author="a"><input name="label"><input name="reason"></form>'
        return httpx.Response(200, text=form)

    monkeypatch.setattr(people, "SHARE_WITH_SCRIPTS", 1)
    person = Person(SITE, "someone", Ledger(), NoWaiting(), 0, httpx.MockTransport(site))
    person.review()
    assert (bool(person.ledger.acknowledged(Kind.VERDICT)), bool(person.ledger.mishaps)) == (stored, not stored)


def test_verdicts_are_rationed_until_the_faults_are_over():
    pace, sent = Pace(), SimpleQueue()

    def work():
        with suppress(Stopped):
            for number in range(2):
                pace.read("someone", 0)
                sent.put(number)

    pace.allow_one_each()
    (thread := Thread(target=work, daemon=True)).start()
    assert sent.get(timeout=30) == 0
    thread.join(0.1)
    assert sent.empty()
    pace.end_rationing()
    assert sent.get(timeout=30) == 1


def test_no_setting_of_the_users_reaches_the_drill(tmp_path):
    names = ["DATABASE_URL", "REDIS_URL", "PGHOST", "S3_BUCKET", "EMAIL_URL", "CELERY_BROKER_URL", "AUDITPLATFORM_HOME"]
    theirs = os.environ | {name: str(tmp_path / "theirs") for name in names} | {"AUDITPLATFORM_PRODUCTION": "1"}
    variables = sealed(theirs, tmp_path / "scratch")
    assert "theirs" not in str(variables)
    show = "from auditplatform import settings as s; print(s.DATABASES['default']['HOST'], s.CELERY_BROKER_URL)"
    shown = subprocess.run([sys.executable, "-c", show], env=variables, capture_output=True, text=True, check=True)
    sockets = Services(tmp_path / "scratch").sockets
    assert shown.stdout.split() == [f"{sockets}/postgres", f"redis+socket://{sockets}/redis.sock"]
    assert type(cli._services_for("drill_faults", [])).__name__ == "nullcontext"


def test_a_server_that_it_did_not_start_is_never_struck(tmp_path, monkeypatch):
    monkeypatch.setenv("REDIS_URL", f"redis+socket://{tmp_path}/theirs.sock")
    with pytest.raises(DrillError, match="started itself"):
        Stack(Services(tmp_path), SimpleNamespace())


def test_the_command_reports_each_check_and_exits_with_1_on_a_problem(monkeypatch):
    summary = {"passed": True, "log": None, "faults": [], "setbacks": {}, "sent_again": {}}
    summary |= {"auditors": 2, "items": 40, "seed": 0, "seconds": 1, "acknowledged": defaultdict(int)}
    summary["problems"] = {name: [] for name in CHECKS}
    monkeypatch.setattr(drill_faults, "run_apart", lambda auditors, seed: summary)
    call_command("drill_faults", "--json", stdout=(output := StringIO()))
    assert json.loads(output.getvalue())["passed"]

    summary["passed"], summary["problems"]["nothing_stuck"] = False, ["Escalations open: 2"]
    with pytest.raises(SystemExit, match="1"):
        call_command("drill_faults", stdout=(output := StringIO()))
    assert "FAILED  Nothing is stuck\n          Escalations open: 2\nok " in output.getvalue()
    with pytest.raises(CommandError, match="from 2 to 100"):
        call_command("drill_faults", "--auditors", "1")
