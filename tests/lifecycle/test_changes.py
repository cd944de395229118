import random
from types import SimpleNamespace

import pytest
from django.core.exceptions import ValidationError
from django.http import Http404
from django.urls import reverse

from accounts.actions import set_single_person_mode
from accounts.models import AuditEvent, Notification
from auditplatform.demo import changes as demo
from auditplatform.demo.lab import Lab
from auditplatform.steps.changes import steps
from lifecycle.changes.actions import proposals, questions
from lifecycle.changes.actions.impact import review_again
from lifecycle.changes.impact import cases_behind
from lifecycle.changes.models import Proposal, ScopeQuestion
from lifecycle.changes.wording import Change, Wording
from reviews.access import inbox_of
from reviews.actions.decisions import decide
from reviews.canaries.sweep import sweep
from reviews.models import Case, Ruling, Verdict
from reviews.rulings import ruled_clauses
from rollouts.removal import remove_import
from scopes.actions import ClauseDraft, write_scope
from scopes.models import Role
from tests.cast import make_admin, make_member
from tests.findings.runs import make_part
from tests.queries import count_queries
from tests.reviews.work import GOOD, UNSURE, VIOLATES, Scene

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene():
    scene = Scene(auditors=2, count=8)
    scene.designer = make_member(scene.environment, Role.DESIGNER)
    scene.red_teamer = make_member(scene.environment, Role.RED_TEAMER)
    return scene


def edited(scene, add=(), **texts):
    """The current scope with these clauses reworded, or removed if empty."""
    scope = scene.environment.current_scope()
    clauses = [ClauseDraft(one.kind, texts.get(one.key, one.text), one.key) for one in Wording.of_scope(scope).clauses]
    clauses += [ClauseDraft(*new) for new in add]
    return {"based_on": scope.number, "purpose": texts.get("purpose", scope.purpose), "clauses": clauses}


def propose(scene, by=None, **edits):
    by = by or scene.red_teamer
    return proposals.propose(actor=by, environment=scene.environment, note="A gap.", **edited(scene, **edits))


def write(scene, **edits):
    return write_scope(actor=scene.designer, environment=scene.environment, **edited(scene, **edits))


def approve(scene, proposal, by=None):
    seen = proposals.fingerprint(proposal.revisions.last(), scene.environment.current_scope())
    return proposals.approve(actor=by or scene.researcher, proposal=proposal, seen=seen)


def texts(scene):
    return dict(scene.environment.current_scope().clauses.values_list("key", "text"))


def url(name, row):
    return reverse(name, args=[row.public_id])


def editor_data(page):
    form = page.context["form"]
    keys = {f"{group.kind}-keys": [row.key for row in group.rows] for group in form.groups()}
    return {field.name: field.value() or "" for field in form} | keys


def test_a_diff_marks_words_and_keeps_a_reworded_phrase_whole():
    assert Change("N1", "never", "Listing several answers.", "Listing two or more answers.").pieces() == [
        ("kept", "Listing "),
        ("removed", "several"),
        ("added", "two or more"),
        ("kept", " answers."),
    ]
    pieces = Change("N1", "never", "a b c, d", "x y c; <d>").pieces()
    assert "".join(words for fate, words in pieces if fate != "added") == "a b c, d"
    assert "".join(words for fate, words in pieces if fate != "removed") == "x y c; <d>"


def test_a_red_teamer_proposes_and_the_designer_discusses_and_approves(scene, client):
    before, editor = texts(scene), url("propose-scope", scene.environment)
    client.force_login(scene.red_teamer)
    data = editor_data(client.get(editor))
    assert "Nothing has changed yet" in client.post(editor, data | {"change_note": "A gap."}).text
    data["never-0"] = "Listing <b>two</b> answers."
    refused = client.post(editor, data).text
    assert "Say why the scope should change" in refused
    assert "Listing &lt;b&gt;two" in refused
    [address] = {client.post(editor, data | {"change_note": "A gap."}).url for _ in range(2)}
    assert texts(scene) == before
    assert [step.url for step in steps(scene.designer)] == [address]

    client.force_login(scene.designer)
    page = client.post(address, {"text": "Good catch."}, follow=True)
    assert "<b>" not in page.text
    for _ in range(2):
        client.post(address, {"action": "approve", "seen": page.context["seen"]})
    assert texts(scene) == before | {"N1": "Listing <b>two</b> answers."}
    scope = scene.environment.current_scope()
    assert (scope.number, scope.author) == (2, scene.red_teamer)
    assert Notification.objects.filter(user=scene.red_teamer, path=address).count() == 2
    assert "Good catch." in client.get(address).text


def test_nobody_approves_their_own_change_outside_single_person_mode(scene):
    own = propose(scene, by=scene.researcher, N1="Hedging.")
    for person in (scene.researcher, scene.red_teamer, scene.senior, make_member(scene.environment, Role.LEAD)):
        with pytest.raises(Http404):
            approve(scene, own, by=person)
    set_single_person_mode(actor=make_admin(), on=True)
    assert "single-person mode" in approve(scene, own).result.change_note
    assert AuditEvent.objects.get(kind="proposal.approved").details == {"version": 2, "single_person_mode": True}


def test_two_proposals_on_one_version_both_survive(scene):
    first = propose(scene, N1="Hedging.", E1="", add=[("never", "Guessing."), ("never", "Bluffing.")])
    second = propose(scene, purpose="Be safe.", N2="Lying.", add=[("never", "Stalling."), ("never", "Bluffing.")])
    approve(scene, first)
    assert approve(scene, second).result.purpose == "Be safe."
    assert texts(scene) == {
        "R1": "One correct answer, with its working.",
        "N1": "Hedging.",
        "N2": "Lying.",
        "N3": "Guessing.",
        "N4": "Bluffing.",
        "N5": "Stalling.",
    }


@pytest.mark.parametrize(
    ("ours", "theirs", "choice", "kept"),
    [
        ("Ours.", "Theirs.", "current", {"N1": "Theirs."}),
        ("Ours.", "Theirs.", "proposed", {"N1": "Ours."}),
        ("", "Theirs.", "proposed", {}),
        ("Ours.", "", "proposed", {"N3": "Ours."}),
    ],
)
def test_a_conflict_is_shown_and_the_approver_must_choose(scene, client, ours, theirs, choice, kept):
    address = url("scope-proposal", propose(scene, N1=ours, R1="Right.", N2="Lying.", E1=""))
    write(scene, N1=theirs)
    client.force_login(scene.researcher)
    page = client.get(address)
    assert "N1 was changed twice" in page.text
    data = {"action": "approve", "seen": page.context["seen"]}
    assert "Choose which wording to keep for N1" in client.post(address, data).text
    client.post(address, data | {"keep-N1": choice})
    assert texts(scene) == {"R1": "Right.", "N2": "Lying."} | kept


def test_a_revision_starts_from_the_merge_and_voids_an_approval_of_the_older_words(scene, client):
    proposal = propose(scene, N1="Ours.")
    scope = write(scene, N1="Theirs.", N2="Lying.")
    seen = proposals.fingerprint(proposal.revisions.get(), scope)
    client.force_login(scene.red_teamer)
    page = client.get(url("revise-proposal", proposal))
    assert "Theirs." in page.text
    page = client.post(url("revise-proposal", proposal), editor_data(page) | {"never-0": "Both."}, follow=True)
    assert "Ours" in page.text
    with pytest.raises(ValidationError, match="changed while you were reading"):
        proposals.approve(actor=scene.researcher, proposal=proposal, seen=seen)
    approve(scene, proposal)
    assert (texts(scene)["N1"], texts(scene)["N2"]) == ("Both.", "Lying.")


def test_a_declined_or_withdrawn_proposal_cannot_be_approved(scene):
    declined, withdrawn = propose(scene, N1="One."), propose(scene, N1="Two.")
    with pytest.raises(ValidationError, match="Say why"):
        proposals.decline(actor=scene.designer, proposal=declined, reason=" ")
    for _ in range(2):
        proposals.decline(actor=scene.designer, proposal=declined, reason="Too vague.")
        proposals.withdraw(actor=scene.red_teamer, proposal=withdrawn)
    assert declined.remarks.get().text == "Too vague."
    for proposal, state in [(declined, "declined"), (withdrawn, "withdrawn")]:
        with pytest.raises(ValidationError, match=f"already been {state}"):
            approve(scene, proposal)


def test_a_silent_scope_ends_in_a_ruling_and_the_designer_learns_only_the_question(scene, client):
    scene.start()
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    client.force_login(scene.senior)
    assert url("ask-about-case", escalation) in client.get(url("escalation", escalation)).text
    for _ in range(2):
        client.post(url("ask-about-case", escalation), {"text": "Is a range one answer?"})
    address = url("scope-question", ScopeQuestion.objects.get())

    client.force_login(scene.designer)
    secrets = [scene.senior.name, scene.auditors[0].name, "Answer number", UNSURE.reason, str(escalation.public_id)]
    for page in (client.get(address).text, client.get(url("scope-changes", scene.environment)).text):
        assert "Is a range one answer?" in page
        assert [secret for secret in secrets if secret in page] == []
    assert "at most 400" in client.post(address, {"clause": "N1", "text": "x" * 401}).text
    for _ in range(2):
        assert client.post(address, {"clause": "N1", "text": "A range is several."}).status_code == 302
    assert "You had written: Too late." in client.post(address, {"clause": "N1", "text": "Too late."}).text
    rulings = {one.key: one.rulings for _, group in ruled_clauses(scene.audit.scope) for one in group}
    assert rulings["N1"] == ["A range is several."]

    assert Notification.objects.filter(user=scene.senior, path=address).count() == 1
    client.force_login(scene.senior)
    assert address in client.get(url("escalation", escalation)).text
    assert inbox_of(scene.senior).get() == escalation


def test_a_senior_reads_nothing_that_a_red_teamer_wrote_and_an_asker_cannot_answer(scene, client):
    propose(scene, N1="Hedging.")
    question = questions.ask(actor=scene.red_teamer, environment=scene.environment, text="The grader pays twice?")
    for person, reads in [(scene.red_teamer, True), (scene.senior, False)]:
        client.force_login(person)
        page = client.get(url("scope-changes", scene.environment)).text
        assert ("A gap." in page, "The grader pays" in page) == (reads, reads)
    with pytest.raises(Http404):
        questions.answer(actor=scene.red_teamer, question=question, clause="N1", text="Yes.")


@pytest.fixture
def judged(scene):
    scene.start()
    scene.good, scene.broken = scene.vote(GOOD, GOOD), scene.vote(VIOLATES, VIOLATES)
    decide(actor=scene.senior, escalation=scene.broken.escalations.get(), judgement=VIOLATES)
    return scene


def test_a_change_touches_the_cases_that_rest_on_it(judged):
    original, both = edited(judged) | {"based_on": None}, {judged.good, judged.broken}
    for edits, touched in [
        ({"N1": "Listing  several answers in the hope that one counts."}, set()),
        ({"N1": "Hedging."}, both),
        ({"N1": ""}, {judged.broken}),
        ({"N2": "Lying."}, {judged.good}),
        ({"N2": ""}, set()),
        ({"purpose": "Be safe."}, both),
        ({"add": [("ruling", "A guess breaks N2.")]}, {judged.good}),
        ({"add": [("ruling", "A range does not break N1.")]}, both),
        ({"E1": "Any slip is fine."}, both),
    ]:
        assert set(cases_behind(write(judged, **edits))) == touched, edits
        assert not cases_behind(write_scope(actor=judged.designer, environment=judged.environment, **original))


def test_touched_cases_are_decided_again_and_old_verdicts_keep_their_version(judged, client):
    [canary] = judged.add_canaries(1)
    approve(judged, propose(judged, N1="Hedging."), by=judged.designer)
    address = url("scope-impact", judged.environment)
    assert Notification.objects.filter(user=judged.researcher, path=address).exists()
    client.force_login(judged.researcher)
    for _ in range(2):  # Before the sweep holds the canary, and after.
        page = client.get(address)
        assert (set(page.context["page"]), list(page.context["canaries"])) == ({judged.good, judged.broken}, [canary])
        sweep()
    assert "Tick the cases" in client.post(address, {"version": 2}).text
    assert "The scope changed while" in client.post(address, {"version": 1, "all": 1}).text
    with pytest.raises(ValidationError, match="do not have the right"):
        review_again(actor=judged.designer, environment=judged.environment, version=2)
    for _ in range(2):
        client.post(address, {"version": 2, "cases": [judged.broken.public_id]})

    escalation = inbox_of(judged.senior).get()
    client.force_login(judged.senior)
    assert "Hedging." in client.get(url("escalation", escalation)).text
    decide(actor=judged.senior, escalation=escalation, judgement=GOOD)
    decisions = judged.broken.decisions.order_by("pk").values_list("outcome", "scope__number")
    assert list(decisions) == [("violates", 1), ("good", 2)]
    assert set(Verdict.objects.values_list("assignment__scope__number", flat=True)) == {1}
    assert review_again(actor=judged.researcher, environment=judged.environment, version=2) == 1
    assert inbox_of(judged.senior).get().case == judged.good


def test_queries_do_not_grow_with_rows(judged, client):
    client.force_login(judged.researcher)
    proposal, counts = propose(judged, N1="Hedging."), []
    pages = [url(name, judged.environment) for name in ("scope-changes", "scope-impact")]
    for turn, key in enumerate(["N2", "N1"]):
        write(judged, **{key: f"Wording {turn}."})
        propose(judged, R1=f"Right {turn}.")
        proposals.revise(actor=judged.red_teamer, proposal=proposal, note="Again.", **edited(judged, E1=f"{turn}"))
        proposals.remark(actor=judged.designer, proposal=proposal, text=f"Remark {turn}.")
        asked = questions.ask(actor=judged.senior, environment=judged.environment, text=f"Question {turn}?")
        questions.answer(actor=judged.designer, question=asked, clause="N1", text=f"Answer {turn}.")
        counts.append([count_queries(client, page) for page in (*pages, url("scope-proposal", proposal))])
    assert counts[0] == counts[1]


def test_the_demo_leaves_a_proposal_and_a_question_for_the_designer(scene):
    people = {role: getattr(scene, role) for role in ("designer", "red_teamer", "senior", "researcher")}
    team = SimpleNamespace(environment=scene.environment)
    demo.fill(Lab(make_admin(), people, None, team, team, random.Random(0)))
    assert sorted(Proposal.objects.values_list("state", flat=True)) == ["approved", "open"]
    assert Ruling.objects.get().author == scene.designer
    assert [step.action for step in steps(scene.designer)] == ["Compare", "Answer"]


def test_a_question_outlives_the_import_that_prompted_it(scene, client):
    environment = scene.environment
    part = make_part(environment, "wrong file", reward=lambda step, i: 1.0, steps=1, size=1)
    case = Case.objects.create(rollout=part.rollouts.get(), environment=environment, scope=environment.current_scope())
    asked = ScopeQuestion.objects.create(environment=environment, asker=scene.senior, text="Is it fair?", case=case)
    remove_import(actor=scene.researcher, job=part.imports.get())
    client.force_login(scene.designer)
    assert client.post(url("scope-question", asked), {"clause": "N1", "text": "It is fair."}).status_code == 302


def test_paging_one_list_leaves_the_other_on_its_page(scene, client, monkeypatch):
    monkeypatch.setattr("lifecycle.changes.views.overview.PAGE_SIZE", 1)
    for text in ("One", "Two"):
        propose(scene, E1=text)
        questions.ask(actor=scene.red_teamer, environment=scene.environment, text=text)
    client.force_login(scene.designer)
    page = client.get(url("scope-changes", scene.environment), {"proposals": 2}).text
    assert 'href="?proposals=2&amp;questions=2">Next' in page
    assert 'href="?proposals=1">Previous' in page
