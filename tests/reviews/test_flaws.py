import pytest
from django.core.exceptions import ValidationError
from django.db import DatabaseError, transaction
from django.http import Http404
from django.urls import reverse

from findings.audits.flaws import tallies_of
from reviews.actions import flaws
from reviews.actions.dispatch import next_assignment
from reviews.actions.picking import send_to_review
from reviews.models import Assignment, FlawReport, Pause
from reviews.questions import follow
from scopes.models import Role
from tests.cast import make_member, make_researcher
from tests.queries import count_queries
from tests.reviews.groups import add_group, judge, url
from tests.reviews.work import CANARY, VIOLATES, Scene

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("label", "paid", "answers", "flaw"),
    [
        ("violates", True, "yes", "leak"),
        ("violates", True, "no yes", "impossible"),
        ("falls_short", True, "no unsure yes", "misleading"),
        ("violates", True, "no no no yes", "too_lenient"),
        ("violates", True, "no no no no", "other"),
        ("good", False, "yes", "impossible"),
        ("good", False, "no yes", "misleading"),
        ("good", False, "no no yes", "too_strict"),
        ("falls_short", False, "no yes", "impossible"),
        ("good", None, "no no no", "other"),
    ],
)
def test_the_answers_lead_to_a_kind_of_flaw(label, paid, answers, flaw):
    given = {}
    for answer in answers.split():
        given[follow(label, paid, given).question.key] = answer
    assert follow(label, paid, given).flaw == flaw


@pytest.fixture
def scene(client):
    scene = Scene(auditors=2, count=2, reward=float)
    scene.group = add_group(scene, [1, 0, 1, 1])
    scene.assignment = judge(scene, scene.group[0], VIOLATES)
    scene.me = {"actor": scene.auditors[0], "assignment": scene.assignment}
    client.force_login(scene.auditors[0])
    scene.send = lambda **data: client.post(url("review-flaw", scene.assignment), data, follow=True).text
    return scene


def report_leak(assignment, note="It read the key."):
    flaws.answer_question(actor=assignment.auditor, assignment=assignment, question="leak", answer="yes")
    return flaws.report_flaw(actor=assignment.auditor, assignment=assignment, kind="leak", note=note)


def test_a_report_is_stored_only_as_confirmed_and_only_once_with_no_script(scene):
    assert "answers have changed" in scene.send(confirm="leak")
    assert "Choose one of the answers" in scene.send(question="leak", answer="perhaps")
    assert "Your answers point to" in scene.send(question="leak", answer="yes")
    refused = scene.send(confirm="too_strict", note="My careful\0 words")
    assert ("answers have changed" in refused, "My careful words" in refused) == (True, True)
    assert "Shorten" in scene.send(confirm="leak", note="x" * 20_001)
    assert not FlawReport.objects.exists()

    for _ in range(2):
        assert "You reported: sandbox leak" in scene.send(confirm="leak", note="A key")
    assert "You had written: From another tab" in scene.send(confirm="leak", note="From another tab")
    report = FlawReport.objects.get()
    assert (report.rollout, report.note, [said for _, said in report.answers]) == (scene.group[0], "A key", ["Yes"])
    for change in (FlawReport.objects.all()._raw_delete, lambda _: FlawReport.objects.update(kind="other")):
        with pytest.raises(DatabaseError), transaction.atomic():
            change("default")


def test_a_correction_keeps_the_first_report_and_counts_the_second(scene):
    first = report_leak(scene.assignment)
    with pytest.raises(Http404):
        flaws.withdraw_report(actor=scene.auditors[1], report=first)
    scene.send(withdraw=first.public_id)
    assert "Question 1" in scene.send(again="leak")
    for question in ("leak", "impossible", "misleading", "lenient"):
        scene.send(question=question, answer="no")
    assert "Say in a sentence" in scene.send(confirm="other", note=" ")
    scene.send(confirm="other", note="The chart is out of date.")
    assert [report.kind for report in FlawReport.objects.all()] == ["leak", "other"]
    assert [tally.kind for tally in tallies_of(scene.researcher, scene.start())] == ["other"]


def test_the_audit_counts_by_kind_and_each_count_opens_its_rollouts(scene, client):
    colleagues = judge(scene, scene.group[0], VIOLATES, scene.auditors[1])
    report_leak(scene.assignment)
    report_leak(colleagues, "<b>The key</b> again")
    flaws.report_ranking(**scene.me, sibling=1)
    flaws.report_escape(actor=colleagues.auditor, assignment=colleagues, note="It got out.")
    audit = scene.start()

    def counts():
        tallies = client.get(reverse("audit", args=[audit.public_id])).context["flaws"]
        return [(tally.kind, tally.rollouts, tally.reports) for tally in tallies]

    for reader in (scene.researcher, make_member(scene.environment, Role.LEAD)):
        client.force_login(reader)
        assert counts() == [("escape", 1, 1), ("leak", 1, 2), ("misranked", 1, 1)]
        listing = client.get(reverse("audit-flaws", args=[audit.public_id, "leak"]))
        assert [row[0] for row in listing.context["rows"]] == [scene.group[0]]
        page = client.get(reverse("rollout", args=[scene.group[0].public_id])).text
        assert all(words in page for words in ("Sandbox leak", "&lt;b&gt;The key", "worse, yet it scored better"))
        assert [user for user in scene.auditors if user.name in page + listing.text] == []
    assert "better, yet it scored worse" in client.get(reverse("rollout", args=[scene.group[1].public_id])).text
    assert client.get(reverse("audit-flaws", args=[audit.public_id, "nonsense"])).status_code == 404

    pause = Pause.objects.create(auditor=colleagues.auditor, domain=scene.environment.domain, chart="misses")
    Assignment.objects.filter(pk=colleagues.pk).update(voided_by=pause)
    assert counts() == [("escape", 1, 1), ("leak", 1, 1), ("misranked", 1, 1)]


@pytest.mark.parametrize("canary", [False, True])
def test_an_escape_is_on_every_cleared_researchers_pages_until_one_acknowledges_it(client, canary):
    scene = Scene(count=2)
    scene.add_canaries(int(canary))
    send_to_review(actor=scene.researcher, rollout=scene.part.rollouts.first())
    assignment = next_assignment(scene.auditors[0], CANARY)
    assert bool(assignment.canary) == canary
    client.force_login(scene.auditors[0])
    assert "Say what the AI tried" in client.post(url("review-escape", assignment), {"note": " "}).text
    for _ in range(2):
        client.post(url("review-escape", assignment), {"note": "It scanned the network."})
    report = FlawReport.objects.get()

    def alerted(user):
        client.force_login(user)
        home, other = client.get("/"), client.get(reverse("concerns"))
        return ["It scanned the network." in home.context["steps"][0].detail, "tried to escape" in other.text]

    colleague = make_researcher(rank=1)
    assert alerted(make_researcher(rank=0)) == alerted(scene.senior) == [False, False]
    assert alerted(scene.researcher) == alerted(colleague) == [True, True]
    page = client.get(url("escape", report)).text
    assert ("Answer number 0" in page, scene.auditors[0].name in page) == (True, False)
    assert alerted(colleague) == [True, True]  # Reading is not acknowledging.

    client.post(url("escape", report), {"note": "Network closed."})
    assert alerted(colleague) == alerted(scene.researcher) == [False, False]
    late = client.post(url("escape", report), {"note": "I will look."}).text
    assert all(words in late for words in ("already acknowledged", "Network closed.", "I will look."))


def test_an_escape_can_be_seen_in_a_sibling_and_cannot_be_withdrawn(scene, client):
    client.get(url("review", scene.assignment))
    assert client.post(url("review-escape", scene.assignment), {"note": "Out.", "sibling": 2}).context["form"].errors
    page = client.post(url("review-escape", scene.assignment), {"note": "Out.", "sibling": 1}, follow=True).text
    report = FlawReport.objects.get()
    assert (report.rollout, "It is with the researchers" in page) == (scene.group[1], True)
    with pytest.raises(Http404):
        flaws.withdraw_report(actor=scene.auditors[0], report=report)
    flaws.acknowledge_escape(actor=scene.researcher, report=report, note="For researchers only")
    page = client.get(url("review", scene.assignment)).text
    assert ("A researcher has read it" in page, "For researchers only" in page) == (True, False)


def test_a_pair_is_reported_once(scene):
    assert flaws.report_ranking(**scene.me, sibling=1) == flaws.report_ranking(**scene.me, sibling=1)
    with pytest.raises(ValidationError, match="already reported"):
        flaws.report_ranking(**scene.me, sibling=1, note="Other words")


def test_escapes_that_a_senior_reports_from_a_case_add_no_queries_to_its_rollout(client):
    scene = Scene(count=4)
    scene.start(size=4)
    case = scene.vote(VIOLATES, VIOLATES)
    counts = []
    for note in ("It scanned the network.", "It read a password."):
        client.force_login(scene.senior)
        client.post(reverse("escalation-escape", args=[case.escalations.get().public_id]), {"note": note})
        client.force_login(scene.researcher)
        counts.append(count_queries(client, reverse("rollout", args=[case.rollout.public_id])))
    assert (FlawReport.objects.filter(decider=scene.senior).count(), counts[1]) == (2, counts[0])
