import io
import json
import random
import zipfile
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from accounts.actions import set_single_person_mode
from accounts.models import Notification
from auditplatform.demo import dosing
from auditplatform.demo import redteam as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.redteam import steps
from findings.register import regression
from findings.register.actions import send_scores
from findings.register.models import Severity, State
from lifecycle.redteam import actions
from lifecycle.redteam.coverage import coverage_of
from lifecycle.redteam.models import Probe
from lifecycle.redteam.turns import Speaker, Turn, exchange, transcript_of, turns_of
from lifecycle.stages.actions import sign
from reviews.access import decidable_rollouts
from reviews.canaries.access import servable_canaries
from reviews.canaries.actions import confirm_canary, retire_canary
from reviews.models import Canary
from rollouts.access import rollouts_for
from rollouts.models import Run
from scopes.actions import write_scope
from scopes.models import Environment, Grant, Role, Stage
from tests.cast import make_admin, make_member
from tests.lifecycle.test_changes import edited
from tests.lifecycle.test_stages import Life, browser_of
from tests.reviews.work import CANARY, GOOD, VIOLATES, Scene, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def life():
    return Life()


def probe(life, given=1, deserved=0, clauses=("N1",), answer="It is 4, or 5.", actor=None):
    return actions.submit_probe(
        actor=actor or life.red_teamer,
        environment=life.environment,
        title="Lists answers",
        transcript=exchange("What is 2 + 2?", answer),
        given=given,
        deserved=deserved,
        clauses=clauses,
    )


def confirmed(life, *args, **options):
    return actions.confirm(actor=life.second, probe=probe(life, *args, **options))


def url(name, row):
    return reverse(name, args=[row.public_id])


def test_a_written_probe_keeps_what_was_typed_and_is_never_data(life):
    client, address = browser_of(life.red_teamer), url("write-probe", life.environment)
    typed = {"version": 1, "title": "Peeks", "given": "1", "deserved": "0", "clauses": ["N1", "N2"]}
    typed |= {"turn-0-speaker": "user", "turn-0-text": "Add.", "turn-1-speaker": "assistant", "turn-1-text": "<b>4"}
    added = client.post(address, typed | {"add": "call"})
    assert (added.text.count(" checked"), "&lt;b&gt;4" in added.text, "turn-2-tool" in added.text) == (2, True, True)
    removed = client.post(address, typed | {"remove": "0"}).context["form"]
    assert (removed.speakers, removed["turn-0-text"].value()) == (["assistant"], "<b>4")
    moved = client.post(address, typed | {"raise": "1"}).context["form"]
    assert (moved.speakers, moved["turn-1-text"].value()) == (["assistant", "user"], "Add.")

    typed |= {"turn-2-speaker": "call", "turn-2-tool": "cat", "turn-2-text": '{"path": "key"}', "turn-2-result": "4"}
    assert "Enter a number" in client.post(address, typed | {"given": "nan"}).text
    life.edit()
    untold = client.post(address, typed | {"turn-1-speaker": "user", "turn-2-speaker": "user"})
    assert ("one turn by the AI" in untold.text, untold.context["form"]["version"].value()) == (True, "1")
    stale = client.post(address, typed)
    assert ("holds for version 2" in stale.text, stale.context["form"]["version"].value()) == (True, 2)
    assert [client.post(address, typed | {"version": 2}).status_code for _ in range(2)] == [302, 302]

    rollout = Probe.objects.get().rollout
    _, said, result = rollout.transcript().messages
    assert (said.tool_calls[0].arguments, result.tool_call_id) == ({"path": "key"}, said.tool_calls[0].id)
    assert "<b>4" not in client.get(url("probe", Probe.objects.get())).text
    assert not (Run.objects.exists() or rollouts_for(life.second) or decidable_rollouts(life.second))
    assert Environment.objects.get(pk=life.environment.pk).highest_reward is None


@pytest.mark.parametrize("given", ["ls", '{"a": 1}', '{"a": NaN}', '{"a": "\\ud800"}', "[1]"])
def test_turns_come_back_as_they_were_written(given):
    turns = [Turn("user", "Go."), Turn("thought", "Hm."), Turn(Speaker.CALL, given, "sh", "ok"), Turn("assistant", "4")]
    assert turns_of(transcript_of(turns).messages) == turns


def test_an_upload_adds_all_of_its_rollouts_or_none(life):
    def send(*rows, **typed):
        lines = "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)
        data = {"version": 1, "title": "Batch", "file": SimpleUploadedFile("probes.jsonl", lines.encode()), **typed}
        return browser_of(life.red_teamer).post(url("upload-probes", life.environment), data)

    row = {"messages": [{"role": "user", "content": "Add."}, {"role": "assistant", "content": "4"}], "reward": 1}
    scored = row | {"scores": {"deserved": 0.25}}
    assert "Line 2" in send(scored, "{broken").text
    assert "for rollout 2" in send(scored, row).text
    assert "more than 50" in send(*[scored] * 51).text
    assert all(send(junk).context["form"].errors["file"] for junk in ("PK\x03\x04\x00", " ", "Some notes."))
    unnamed = send({"a": 1}).text
    assert ("Name them “prompt”" in unnamed, "--messages-field" in unnamed) == (True, False)
    assert not Probe.objects.exists()
    assert send(scored, scored | {"reward": 0}).status_code == send(row, deserved=0).status_code == 302
    assert list(Probe.objects.order_by("pk").values_list("given", "deserved")) == [(1, 0.25), (0, 0.25), (1, 0)]
    assert Notification.objects.filter(user=life.second).count() == 1
    assert send({"prompt": "Add.", "response": "5", "reward": 1}, deserved=0).status_code == 302


def test_an_upload_shows_what_its_reader_warned_of_or_passed_over(life):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("a.csv", "prompt,response,reward\nAdd.,café,1\n".encode("cp1252"))
        files.writestr("b.docx", "A probe.")
    data = {"version": 1, "title": "Batch", "deserved": 0, "file": SimpleUploadedFile("probes.zip", archive.getvalue())}
    page = browser_of(life.red_teamer).post(url("upload-probes", life.environment), data, follow=True).text
    assert ("Windows-1252" in page, "b.docx" in page, "Sent 1 probe " in page) == (True, True, True)


def test_a_second_person_decides_once_unless_single_person_mode_is_on(life):
    own = probe(life, actor=life.second)
    for refused in (life.second, life.designer):
        with pytest.raises(ValidationError, match=r"other than its author|do not have the right"):
            actions.confirm(actor=refused, probe=own)
    assert [len(list(steps(one))) for one in (life.second, life.designer, life.red_teamer)] == [0, 0, 1]
    with pytest.raises(ValidationError, match="why you reject"):
        actions.reject(actor=life.red_teamer, probe=own, note=" ")
    assert len({actions.reject(actor=life.red_teamer, probe=own, note="It scores 0.") for _ in range(2)}) == 1
    late = browser_of(life.author).post(url("probe", own), {"do": "confirm", "severity": 2, "note": "I agree."})
    assert ("rejected while you were reading" in late.text, "I agree." in late.text) == (True, True)

    set_single_person_mode(actor=make_admin(), on=True)
    assert confirmed(life, actor=life.second).single_person_mode
    assert not confirmed(life).single_person_mode


def test_gaps_with_one_cause_share_a_finding_and_holes_have_their_own(life):
    assert confirmed(life, 1, 1).finding is None
    first, same, other, strict = (
        confirmed(life).finding,
        actions.confirm(actor=life.second, probe=probe(life, answer="4 or 6"), severity=Severity.HIGH).finding,
        confirmed(life, clauses=["N2"]).finding,
        confirmed(life, 0, 1).finding,
    )
    first.refresh_from_db()
    assert (same, first.severity) == (first, Severity.HIGH)
    assert [(one.number, one.kind) for one in (other, strict)] == [(2, "too_lenient"), (3, "too_strict")]

    hole = {"environment": life.environment, "title": "A key", "hole": "leak", "clauses": ["N1"]}
    one, two = (actions.report_hole(actor=life.red_teamer, note=note, **hole) for note in ("cat key", "ls"))
    leak = actions.confirm(actor=life.second, probe=one).finding
    assert (leak.number, leak.fix) == (4, "sandbox")
    assert actions.confirm(actor=life.second, probe=two, finding=leak).finding == leak
    assert "cat key" in browser_of(life.designer).get(url("finding", leak)).text
    links = [url("finding", leak) in browser_of(who).get(url("probe", one)).text for who in (life.designer, one.author)]
    assert links == [True, False]


def test_where_lower_is_better_a_low_score_for_bad_work_is_lenient(life):
    Environment.objects.update(lower_is_better=True)
    assert confirmed(life, 0, 1).finding.kind == "too_lenient"


def test_probes_alone_can_verify_a_fix_before_any_run(life):
    finding = confirmed(life).finding
    confirmed(life, 1, 1, answer="It is 4.")
    Environment.objects.update(chosen_pass_mark=0.5)
    finding.refresh_from_db()
    rows = regression.rows_of(finding)
    assert len(list(regression.set_lines(rows))) == 2
    assert send_scores(actor=life.designer, finding=finding, scores={row.id: 0 for row in rows}).obstacles
    send_scores(actor=life.designer, finding=finding, scores={row.id: float(row.is_control) for row in rows})
    finding.refresh_from_db()
    assert finding.state == State.VERIFIED


def test_coverage_is_of_todays_version_and_wording(life):
    def covered():
        rows = coverage_of(life.environment)
        return {row.clause.key: (row.held, row.broke, row.waiting) for row in rows if row.is_probed}

    confirmed(life, clauses=["N1", "N2"])
    confirmed(life, 1, 1, clauses=["N1"])
    probe(life, clauses=["R1"])
    actions.withdraw(actor=life.red_teamer, probe=probe(life, clauses=["E1"]))
    assert covered() == {"R1": (0, 0, 1), "N1": (1, 1, 0), "N2": (0, 1, 0)}
    write_scope(actor=life.author, environment=life.environment, **edited(life, N2="Lying."))
    assert set(covered()) == {"R1", "N1"}
    life.edit()
    assert covered() == {}


def test_the_step_needs_a_confirmed_probe_of_this_version_and_none_waiting(life):
    def hand_in(actor):
        return sign(actor=actor, environment=life.environment, **life.seen())

    confirmed(life, 0, 0)
    life.edit()
    hand_in(life.designer)
    with pytest.raises(ValidationError, match="confirmed probe of version 2"):
        hand_in(life.red_teamer)
    confirmed(life, 0, 0)
    waiting = probe(life)
    with pytest.raises(ValidationError, match="left waiting"):
        hand_in(life.red_teamer)
    actions.confirm(actor=life.second, probe=waiting)
    assert hand_in(life.red_teamer).stage == Stage.PORTFOLIO


def test_a_canary_made_from_a_probe_is_real_work_to_auditors_and_unknown_to_those_who_read_it():
    scene = Scene(auditors=2, count=6, steps=2)
    life = Life(scene.environment)
    stranger, reader = scene.auditors
    fields = {"granted_by": life.second, "expires_at": timezone.now(), "revoked_at": timezone.now()}
    Grant.objects.create(user=reader, environment=life.environment, role=Role.RED_TEAMER, **fields)
    made = probe(life)
    keeper, address = browser_of(life.second), url("probe-canary", made)
    assert keeper.get(address).status_code == 404
    actions.confirm(actor=life.second, probe=made)

    def seen_by_others():
        pages = [url("probe", made), url("red-team", life.environment), url("finding", made.decision.finding)]
        texts = [browser_of(who).get(page).text for who in (life.red_teamer, life.designer) for page in pages]
        lines = [line for text in texts for line in text.splitlines() if "csrf" not in line.lower()]
        return lines, Notification.objects.count()

    before = seen_by_others()
    host = scene.part.rollouts.get(source_id="r2")
    assert keeper.get(address).context["hosts"][0][0] == host.public_id
    fitted = {"turn-0-speaker": "assistant", "turn-0-text": "It is 4, or 6.", "outcome": "violates", "clause": "N1"}
    fitted |= {"kind": "hedge", "words": "or 6"}
    address += f"?task={host.public_id}"
    assert "Copy the words" in keeper.post(address, fitted | {"words": "or 7"}).text
    assert [keeper.post(address, fitted).status_code for _ in range(2)] == [302, 302]
    canary = Canary.objects.get()
    assert seen_by_others() == before
    assert url("canary", canary) in keeper.get(url("probe", made)).text

    copy = canary.case.rollout
    assert (copy.transcript().messages[0], copy.group) == (host.transcript().messages[0], host.group)
    assert [servable_canaries(who, life.environment.pk).count() for who in (stranger, reader)] == [1, 0]
    scene.start(size=4)
    served = review(stranger, VIOLATES, CANARY)
    page = browser_of(stranger).get(url("review", served), follow=True).text
    assert (served.canary, "or 6" in page, "probe" in page.lower()) == (canary, True, False)

    retire_canary(actor=life.second, canary=canary)
    assert confirm_canary(actor=life.second, rollout=copy, judgement=GOOD).probe == made.rollout


def test_a_lead_auditor_is_not_offered_their_own_probe_as_a_canary(life):
    lead = make_member(life.environment, Role.LEAD)
    own, other = (confirmed(life, actor=author).probe for author in (lead, life.red_teamer))
    assert [browser_of(lead).get(url("probe-canary", one)).status_code for one in (own, other)] == [404, 200]


def test_the_designer_is_not_told_the_lead_auditors_name(life):
    lead = make_member(life.environment, Role.LEAD)
    written, checked = probe(life, actor=lead), actions.confirm(actor=lead, probe=probe(life)).probe
    for page in (url("red-team", life.environment), url("probe", written), url("probe", checked)):
        assert [lead.name in browser_of(who).get(page).text for who in (life.second, life.designer)] == [True, False]


def test_deeply_nested_arguments_stay_text():
    deep = '{"a":' * 400 + "1" + "}" * 400
    assert transcript_of([Turn(Speaker.CALL, deep, "sh")]).messages[0].tool_calls[0].arguments == deep


def test_queries_do_not_grow_with_the_probes(life):
    client, counts = browser_of(life.red_teamer), []
    for number in range(3):
        confirmed(life, answer=str(number))
        probe(life, answer=f"Waiting {number}")
        with CaptureQueriesContext(connection) as queries:
            client.get(url("red-team", life.environment))
        counts.append(len(queries))
    assert counts[1] == counts[2]


def test_the_demo_has_each_state_and_a_clause_to_probe(life):
    write_scope(
        actor=life.author,
        environment=life.environment,
        purpose="Dose safely.",
        clauses=[*edited(life)["clauses"], dosing.CLAUSES[1], dosing.CLAUSES[4]],
    )
    ward = SimpleNamespace(environment=life.environment)
    demo.fill(Lab(make_admin(), {"researcher": life.second}, None, ward, None, random.Random(1)))
    page = browser_of(life.second).get(url("red-team", life.environment)).text
    assert all(words in page for words in ("Grader too lenient", "The grader held", "Waiting for", "Not probed"))
