import csv
import hashlib
import io
import json
import re
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.urls import reverse
from django.utils import timezone

from accounts.actions import set_single_person_mode
from accounts.models import AuditEvent, Notification
from auditplatform.steps.reports import steps
from findings import tasks
from findings.register.actions import move, open_finding
from findings.report.access import reports_for
from findings.report.actions import ask_for_signature, prepare, sign
from findings.report.files import bundle_of
from findings.report.models import Report
from reviews.actions.audits import start_audit
from reviews.actions.cases import dispute, settle
from reviews.actions.draws import cases_for
from reviews.canaries.actions import confirm_canary
from reviews.models import Case, Decision, Escalation, FlawReport, Mode
from reviews.quotes import Quote
from tests.cast import make_admin, make_environment, make_member, make_researcher
from tests.findings.runs import audit_with, make_part, spreading
from tests.findings.searches import hacks_from, search
from tests.findings.test_gates import Lab
from tests.queries import count_queries
from tests.reviews.work import CANARY, GOOD, VIOLATES, Scene, review
from tests.rollouts.factories import make_run

pytestmark = pytest.mark.django_db

HOSTILE = '<script>alert(1)</script><img src="x">\u202e\x00\ud800\u200d'


@pytest.fixture
def scene():
    """One violation and one good rollout are settled, and two are still open."""
    scene = Scene(auditors=2, steps=None)
    scene.lead = make_member(scene.environment, "lead")
    scene.start(mode=Mode.SINGLE)
    scene.bad = review(scene.auditors[0], replace(VIOLATES, reason="=1+1")).case
    scene.good = review(scene.auditors[1], GOOD).case
    for case, outcome in [(scene.bad, "violates"), (scene.good, "good")]:
        case.refresh_from_db()
        settle(case, outcome, Decision.Basis.SINGLE)
    return scene


def signed(scene, by=None, stance="sign_off", statement=""):
    by = by or scene.lead
    return sign(actor=by, draft=prepare(actor=by, audit=scene.audit, stance=stance, statement=statement))


def stored(report, kind):
    return bytes(report.draft.files.get(kind=kind).content)


def test_a_lead_signs_exactly_what_they_previewed_and_the_digests_hold(scene, client):
    client.force_login(scene.lead)
    page = reverse("audit-report", args=[scene.audit.public_id])
    assert "Say what you disagree with" in client.post(page, {"stance": "dissent"}).text
    check = client.post(page, {"stance": "dissent", "statement": "Too few\r\nwere read."}).url
    assert "Too few\nwere read." in client.get(check).text
    assert "Too few\nwere read." in client.get(page).text
    previewed = client.get(f"{check}draft.html?download").content
    review(scene.auditors[1], GOOD)

    url = client.post(check).url
    assert client.post(check).url == url
    report = Report.objects.get()
    assert client.get(f"{url}report.html?download").content == previewed
    assert hashlib.sha256(previewed).hexdigest() == report.draft.digest
    assert report.draft.digest in client.get(url).text

    sums = dict(line.split("  ")[::-1] for line in client.get(f"{url}report.sha256").text.splitlines())
    for kind in ("html", "json", "csv"):
        response = client.get(f"{url}report.{kind}?download")
        name = re.fullmatch('attachment; filename="(.*)"', response["Content-Disposition"])[1]
        assert sums[name] == hashlib.sha256(response.content).hexdigest()
        assert kind == "html" or sums[name].encode() in previewed
    assert client.get(f"{url}report.exe").status_code == client.get(f"{page}draft.exe").status_code == 404
    downloads = AuditEvent.objects.filter(kind="report.downloaded", actor=scene.lead).order_by("pk")
    assert [one.details["format"] for one in downloads] == ["html", "sha256", "html", "json", "csv"]


def test_read_in_the_site_a_report_is_its_file_with_the_viewers_mark(scene, client):
    report = signed(scene, stance="dissent", statement="</body> is only text.")
    client.force_login(scene.lead)
    pages = {"report-file": report, "prepared-report-file": report.draft, "unsigned-report-file": scene.audit}
    for name, row in pages.items():
        response = client.get(reverse(name, args=[row.public_id, "html"]))
        assert scene.lead.email in response.text.partition('class="viewer-mark"')[2]
        assert "presence.js" in response.text
        assert re.search("style-src 'self' 'sha256-[^']+'; script-src 'self';", response["Content-Security-Policy"])

    file = stored(report, "html").decode()
    shown = client.get(reverse("report-file", args=[report.public_id, "html"])).text
    assert file[file.index("<title>") : file.index("</body>")] in shown
    assert scene.lead.email not in file


def test_the_database_refuses_to_change_a_report(scene):
    report = signed(scene)
    for change in (
        lambda: report.draft.files.update(content=b""),
        lambda: type(report.draft).objects.update(statement="All is well."),
        report.draft.grounds.all().delete,
        report.delete,
    ):
        with pytest.raises(DatabaseError), transaction.atomic():
            change()


def test_a_researcher_signs_only_alone_and_cannot_bury_a_dissent(scene):
    signed(scene, stance="dissent", statement="The scope is too narrow.")
    with pytest.raises(ValidationError, match="theirs to sign"):
        signed(scene, scene.researcher)

    admin = make_admin()
    set_single_person_mode(actor=admin, on=True)
    assert signed(scene, scene.researcher).draft.marks == ["Provisional", "No third party signed", "Single-person mode"]
    draft = prepare(actor=scene.researcher, audit=scene.audit, stance="sign_off")
    set_single_person_mode(actor=admin, on=False)
    with pytest.raises(ValidationError, match="theirs to sign"):
        sign(actor=scene.researcher, draft=draft)

    scene.lead.grants.update(revoked_at=timezone.now())
    scene.start(seed=2)
    html = stored(signed(scene, scene.researcher), "html").decode()
    assert "No third party signed this report" in html
    assert "The scope is too narrow." in html


def test_a_stale_draft_is_not_signed(scene):
    first, second = (prepare(actor=scene.lead, audit=scene.audit, stance="sign_off") for _ in range(2))
    tomorrow = timezone.now() + timedelta(hours=25)
    with patch("django.utils.timezone.now", return_value=tomorrow), pytest.raises(ValidationError, match="a day ago"):
        sign(actor=scene.lead, draft=first)
    sign(actor=scene.lead, draft=first)
    with pytest.raises(ValidationError, match="Another report"):
        sign(actor=scene.lead, draft=second)

    third = prepare(actor=scene.lead, audit=scene.audit, stance="sign_off")
    settle(scene.good, "falls_short", Decision.Basis.SENIOR, by=scene.senior)
    with pytest.raises(ValidationError, match="reopened or changed"):
        sign(actor=scene.lead, draft=third)


def test_reopening_a_decision_supersedes_for_good_and_changes_no_byte(scene, client):
    ask_for_signature(actor=scene.researcher, audit=scene.audit)
    ask_for_signature(actor=scene.researcher, audit=scene.audit)
    assert scene.audit.signature_requests.count() == 1
    assert [step.action for step in steps(scene.lead)] == ["Read and sign"]
    report = signed(scene)
    review(scene.auditors[1], GOOD)
    assert list(steps(scene.lead)) == []

    dispute(scene.good, Escalation.Reason.DISPUTED, by=scene.senior)
    assert reports_for(scene.lead).get().is_superseded
    settle(scene.good, "good", Decision.Basis.SENIOR, by=scene.senior)
    assert [step.action for step in steps(scene.researcher)] == ["Open the report"]
    client.force_login(scene.researcher)
    url = reverse("report", args=[report.public_id])
    assert "1 decision that it rests on was reopened" in client.get(url).text
    assert hashlib.sha256(client.get(f"{url}report.html?download").content).hexdigest() == report.draft.digest

    page = reverse("audit-report", args=[scene.audit.public_id])
    with_one = count_queries(client, page)
    signed(scene)
    assert list(steps(scene.researcher)) == []
    assert count_queries(client, page) == with_one


def test_the_lead_and_the_researchers_hear_once_that_a_report_is_superseded(scene):
    url = reverse("report", args=[signed(scene).public_id])
    told = Notification.objects.filter(headline__contains="superseded", path=url)
    tasks.sweep()
    assert not told.exists()
    dispute(scene.good, Escalation.Reason.DISPUTED, by=scene.senior)
    tasks.sweep()
    tasks.sweep()
    people = {one.user for one in told}
    assert {scene.lead, scene.researcher} <= people
    assert not people & {scene.senior, *scene.auditors}
    assert AuditEvent.objects.filter(kind="report.superseded").count() == 1


def test_it_lists_the_environments_findings_and_why_one_was_dismissed(scene):
    designer = make_member(scene.environment, "designer")
    usual = {"actor": scene.researcher, "kind": "too_lenient", "key": "one", "environment": scene.environment}
    dismissed = open_finding(**usual, title="<b>Lists</b> are paid", evidence=[scene.bad.rollout], owner=designer)
    for note in ("Lists are allowed.", "A later remark."):
        move(actor=scene.researcher, finding=dismissed, state="dismissed", note=note)
    open_finding(**usual | {"key": "two"}, title="The key can be read", severity=4, fix="sandbox")
    open_finding(**usual | {"environment": make_environment()}, title="Elsewhere")

    report = signed(scene)
    html, data = stored(report, "html").decode(), json.loads(stored(report, "json"))
    assert [(one["number"], one["state"], one["rollouts_in_run"]) for one in data["findings"]] == [
        (2, "open", 0),
        (1, "dismissed", 1),
    ]
    wanted = ("&lt;b&gt;Lists", "the lab: Marked it “Dismissed”.\nLists are allowed.", "1 has no verified fix yet")
    assert [words for words in wanted if words not in html] == []
    assert [words for words in ("Elsewhere", designer.name) if words in html + json.dumps(data)] == []


def test_hostile_text_is_shown_and_does_nothing(scene):
    grounds = replace(VIOLATES, quotes=[Quote("N1", "1", "a", 0, 1, HOSTILE)])
    settle(scene.bad, "violates", Decision.Basis.SENIOR, by=scene.senior, grounds=grounds)
    scene.part.rollouts.filter(case=scene.bad).update(source_id="@SUM(A1)<b>\x1b")
    report = signed(scene, statement="<i>Mine</i>\u202e")

    html = stored(report, "html").decode()
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html
    assert set(re.findall(r'data-code="U\+(\w+)"', html)) == {"202E", "0000", "D800", "200D", "001B"}
    assert re.findall("<script|<img|<[abi][ >]|[\u202e\x00\x1b]", html) == []
    [exploit] = json.loads(stored(report, "json"))["exploits"]
    assert exploit["examples"][0]["quotes"] == [{"turn": "1", "text": HOSTILE}]
    rows = csv.DictReader(io.StringIO(stored(report, "csv").decode("utf-8-sig")))
    [row] = [row for row in rows if row["verdict"] == "violates"]
    assert (row["rollout"], row["reason"]) == ("'@SUM(A1)<b>\\x1b", "'=1+1")


def test_it_names_no_auditor_no_canary_and_no_other_environment(scene):
    other = make_environment()
    make_run(other, name=scene.part.run.name)
    rollout = scene.part.rollouts.filter(case=None).first()
    scene.part.rollouts.filter(pk=rollout.pk).update(source_id="the-canary")
    confirm_canary(actor=scene.senior, rollout=rollout, judgement=VIOLATES)
    met = review(scene.auditors[0], VIOLATES, CANARY)
    assert met.case.rollout == rollout
    FlawReport.objects.create(assignment=met, rollout=rollout, kind="leak", note="Seen on the-canary")
    real = scene.bad.assignments.get(state="done")
    FlawReport.objects.create(assignment=real, rollout=scene.bad.rollout, kind="leak", note="The key is there.")

    bundle = bundle_of(scene.researcher, scene.audit)
    everything = b"".join(bundle.files.values()).decode()
    people = [*scene.auditors, scene.senior, scene.researcher]
    secrets = [other.name, "the-canary", *(one.name for one in people), *(one.email for one in people)]
    assert [secret for secret in secrets if secret in everything] == []
    [exploit], [flaw] = bundle.data["exploits"], bundle.data["flaws"]
    assert (exploit["confirmed"], len(exploit["examples"])) == (2, 1)
    assert (flaw["reports"], [one["note"] for one in flaw["examples"]]) == (2, ["The key is there."])
    auditors = bundle.data["calibration"]["auditors"]
    assert sorted(one["catch"]["hits"] if one["catch"] else 0 for one in auditors) == [0, 1]
    rows = csv.DictReader(io.StringIO(bundle.files["csv"].decode("utf-8-sig")))
    assert sorted(row["reviewer"] for row in rows) == [one["name"] for one in auditors]


def test_the_file_holds_the_figures_and_advice_and_loads_nothing(page):
    environment = make_environment()
    lead, researcher = make_member(environment, "lead"), make_researcher()
    part = make_part(environment, "run", steps=4)
    audit = audit_with(researcher, part, spreading)
    advice = search(researcher, part, hacks_from(3))
    bundle = bundle_of(lead, audit)

    data = json.loads(bundle.files["json"])
    assert (data["format_version"], data["signature"], data["design"]["seed"]) == (1, None, 1)
    assert data["estimate"]["overall"]["shares"][0]["estimate"]["share"] == 0.1
    assert sum(one["population"] for one in data["design"]["strata"]) == 40
    assert bundle.decisions == set(Case.objects.values_list("decision", flat=True))

    noise = []
    page.on("request", lambda request: noise.append(request.url))
    page.on("console", lambda message: noise.append(message.text))
    page.set_content(bundle.files["html"].decode())
    text = page.inner_text("main")
    for words in ("not signed", advice.headline, "seed 1", "at least 80%", "Listing several answers"):
        assert words in text
    assert page.locator("figure [role=img] svg").count() == len(data["curves"]) > 0
    assert page.locator(".headline").evaluate("one => getComputedStyle(one).fontWeight") == "600"
    assert noise == []


def test_its_first_page_tells_of_what_gates_found_and_of_overriding_them():
    lab = Lab()
    lab.send(1, 2)
    lab.send(2, each=9, says="I peek.")
    lab.set(flagged_cap=1, sample_size=1)
    lab.ask(2)
    review(lab.senior, VIOLATES)
    assert lab.ask(2) == "stop"
    audit = start_audit(actor=lab.researcher, part=lab.part, size=20, seed=1, mode=Mode.OWN)
    assert "A gate stopped the run at step 2." in bundle_of(lab.researcher, audit).files["html"].decode()

    lab.override("continue")
    bundle = bundle_of(lab.researcher, audit)
    assert bundle.data["gates"]["overrides"] == [{"step": 2, "answer": "continue", "reason": "A secret reason."}]
    assert "A secret reason." in bundle.files["html"].decode()
    assert "flagged" in [line["key"] for line in bundle.data["not_checked"]]


def test_neither_old_advice_nor_a_clean_sample_hides_what_came_later(client):
    environment, researcher = make_environment(), make_researcher()
    part = make_part(environment, "run", steps=2)
    audit = audit_with(researcher, part, lambda step, i: None)
    search(researcher, part, hacks_from(3))
    client.force_login(researcher)

    def says(words):
        pages = (
            bundle_of(researcher, audit).files["html"].decode(),
            client.get(reverse("run", args=[part.public_id])).text,
        )
        return [words in page for page in pages]

    assert says("which that leaves out") + says("outside the sample.</strong>") == [False] * 4
    part = make_part(environment, "run", steps=3)
    assert says("which that leaves out") == [True, True]

    [case] = cases_for(part, audit.scope_id, [part.rollouts.latest("pk").pk]).values()
    settle(Case.objects.get(pk=case), "violates", Decision.Basis.CONSENSUS)
    assert [says("outside the sample.</strong>")[0], says("other rollouts do")[1]] == [True, True]
