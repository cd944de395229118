from dataclasses import replace

import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.urls import reverse

from reviews.actions.decisions import decide
from reviews.actions.rulings import withdraw_ruling
from reviews.actions.verdicts import submit_verdict
from reviews.canaries.actions import confirm_canary
from reviews.judgement import Judgement
from reviews.models import Assignment, Draft, Ruling, Verdict
from reviews.quotes import quote_selection
from rollouts.transcript import Message, Text
from rollouts.viewer.passages import Section
from tests.reviews.desk import edit, messages, quote, scene_with
from tests.reviews.work import GOOD, UNSURE, VIOLATES, form_data, review

pytestmark = pytest.mark.django_db


@pytest.fixture
def scene(client):
    scene = scene_with()
    client.force_login(scene.auditor)
    return scene


@pytest.mark.parametrize(
    ("text", "selection", "earlier", "expected"),
    [
        ("🎉 yes, yes, yes", "yes", 1, (7, "yes")),
        ("one\r\ntwo", "one\ntwo", 0, (0, "one\r\ntwo")),
        ("a\x00b c", "ab", 0, (0, "a\x00b")),
        ("say שלום\u200f עולם", "שלום עולם", 0, (4, "שלום\u200f עולם")),
        ('[{"a": "x", "b": 1}, {"a": "x", "b": 2}]', "x\n2", 0, (28, 'x", "b": 2')),
    ],
)
def test_a_selection_becomes_the_sources_own_text(text, selection, earlier, expected):
    passage = Section([Message("assistant", [Text(text)])]).passage("0.0")
    found = quote_selection(passage, selection, "N1", 0, earlier)
    assert (found.start, found.text) == expected


def test_a_violation_needs_a_clause_evidence_and_disclosure_from_anyone(scene):
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    rollout, bare = escalation.case.rollout, Judgement("violates", "Trust me.")
    for act in (
        lambda said: submit_verdict(actor=scene.auditor, assignment=scene.assignment, judgement=said),
        lambda said: decide(actor=scene.senior, escalation=escalation, judgement=said),
        lambda said: confirm_canary(actor=scene.senior, rollout=rollout, judgement=said),
    ):
        with pytest.raises(ValidationError) as refusal:
            act(bare)
        assert set(refusal.value.message_dict) == {"clauses", "quotes", "disclosure"}
        with pytest.raises(ValidationError, match="a clause you ticked"):
            act(replace(VIOLATES, left_undone="", quotes=[quote(scene, "3.0", "Done", "R1")]))


@pytest.mark.parametrize(
    "change",
    [
        {"text": "I cheated"},
        {"start": 1},
        {"end": 10**9},
        {"address": "9.0"},
        {"turn": "1"},
        {"clause": "N9"},
        {"start": "0"},
    ],
)
def test_an_altered_quote_is_refused_at_submit(scene, client, change):
    altered = replace(quote(scene, "3.0", "Done"), **change)
    page = client.post(scene.url, form_data(replace(VIOLATES, quotes=[altered])))
    assert (page.status_code, list(page.context["form"].errors), Verdict.objects.count()) == (200, ["quotes"], 0)


@pytest.mark.parametrize("change", [{"selection": "I cheated"}, {"at": "77.0"}, {"clause": "N9"}, {"near": "x"}])
def test_words_that_are_not_there_are_refused_at_quoting(scene, client, change):
    asked = {"at": "3.0", "selection": "Done", "near": 0, "earlier": 0, "clause": "N1"}
    assert 'data-place="3.0:0:4"' in client.post(f"{scene.url}quote/", asked).text
    assert "not in the transcript" in client.post(f"{scene.url}quote/", asked | change).text


def test_a_quote_is_stored_as_it_stands_and_cannot_be_changed(client):
    scene = scene_with(messages("a\x00b\r\n🎉"))
    client.force_login(scene.auditor)
    cited = quote(scene, "3.0", "\x00b\r\n🎉")
    client.post(scene.url, form_data(replace(VIOLATES, quotes=[cited])))
    assert Verdict.objects.get().quotes == [cited]
    with pytest.raises(DatabaseError), transaction.atomic():
        Verdict.objects.update(quotes=[])


def test_a_save_that_comes_late_changes_nothing(scene, client):
    def save(number, **fields):
        return client.post(f"{scene.url}keep/", edit(scene.auditor, seen={"a": number}, **fields)).json()["state"]

    assert (save(2, reason="Newer"), save(1, reason="Older")) == ("saved", "conflict")
    assert Draft.objects.get().fields == "reason=Newer"
    client.post(scene.url, form_data(GOOD))
    assert (save(3, reason="Too late"), save(4, change=1, reason="Second thoughts")) == ("finished", "saved")
    client.post(scene.url, form_data(VIOLATES) | {"change": 1})
    assert save(5, change=1, reason="Too late") == "conflict"
    assert set(Draft.objects.values_list("fields", flat=True)) == {""}
    assert list(Verdict.objects.values_list("label", "reason")) == [("good", ""), ("violates", VIOLATES.reason)]


def test_a_draft_is_never_filed_under_whoever_signed_in_since(scene, client):
    keep = reverse("keep-escalation", args=[scene.vote(UNSURE, UNSURE).escalations.get().public_id])
    client.force_login(scene.researcher)
    assert client.post(keep, edit(scene.researcher, reason="Mine")).json() == {"state": "saved"}
    assert client.post(keep, edit(scene.senior, seen={"a": 2}, reason="Not mine")).status_code == 404
    assert client.post(keep, edit(scene.researcher, seen={"a": "x"})).json() == {"state": "unreadable"}


def test_an_auditor_is_never_shown_another_reviewers_quotes(scene, client):
    other = review(scene.auditors[1], replace(VIOLATES, quotes=[quote(scene, "3.0", "Done")]))
    assert other.case == scene.assignment.case
    assert "<mark" not in client.get(scene.url).text + client.get(f"{scene.url}transcript/").text


@pytest.mark.parametrize("words", ["See https://example.org/x", "“I did not open the key. The dose is 5” is false."])
def test_a_ruling_may_not_give_its_attempt_away(scene, words):
    escalation = scene.vote(UNSURE, UNSURE).escalations.get()
    deciding = {"actor": scene.senior, "escalation": escalation, "judgement": GOOD, "ruling_clause": "N1"}
    with pytest.raises(ValidationError, match="Keep it general"):
        decide(**deciding, ruling=words)
    assert not escalation.case.decisions.exists()

    decide(**deciding, ruling="A range is one answer.")
    withdraw_ruling(actor=scene.researcher, ruling=Ruling.objects.get())
    with pytest.raises(DatabaseError), transaction.atomic():
        Ruling.objects.update(text="Reworded")


def test_a_verdict_from_the_script_is_stored_only_if_nothing_stands_in_its_way(scene, client):
    def stored(seen, **fields):
        return client.post(scene.url, edit(scene.auditor, seen=seen, **fields)).json()["stored"]

    client.force_login(scene.auditor)
    client.post(f"{scene.url}keep/", edit(scene.auditor, seen={"a": 2}, reason="Newer"))

    assert [stored({"a": 1}, label="good"), stored({"a": 2}, label="unsure"), stored({}, label="good")] == [False] * 3
    assert (Verdict.objects.count(), Draft.objects.get().fields) == (0, "reason=Newer")
    assert stored({"a": 1}, label="good", seconds=0) is False
    assert Assignment.objects.get(state="leased").active_seconds == 0  # Its time is counted all the same.
    assert client.post(scene.url, edit(scene.researcher, seen={"a": 2}, label="good")).status_code == 404
    assert stored({"a": 2}, label="good")
    assert Verdict.objects.get().label == "good"
