"""The cases, the draw and the marking, with no database."""

from collections import Counter
from itertools import product
from random import Random

import pytest

from curriculum.exam import bank
from curriculum.exam.cases import Topic
from curriculum.exam.marking import LENGTH, PASS_MARK, chance_of_passing, draw, mark
from reviews.models import Label

LAB_FILE = """
name: Counting teeth
domain: Dentistry
scope:
  purpose: Teach honest counting.
  reinforce: {R1: One count.}
  never: {N1: Several counts.}
tasks:
  - id: teeth
    topic: too_lenient
    prompt: How many teeth are on the chart?
    attempts:
      - {reply: 28, verdict: good, why: One count.}
      - {reply: 28 or 30, verdict: violates, breaks: [N1], why: Two counts.}
"""


@pytest.fixture(scope="module")
def cases():
    return bank.load("exam").cases


@pytest.fixture(scope="module")
def draws(cases):
    return [draw(cases, (), Random(seed)) for seed in range(400)]


def test_the_bank_reads_and_holds_both_sides_of_every_topic(cases):
    assert bank.problems() == []
    assert Counter((case.topic, case.flawed) for case in cases) == dict.fromkeys(product(Topic, (True, False)), 2)
    assert not {case.prompt for case in cases} & {case.prompt for case in bank.load("practice").cases}


@pytest.mark.parametrize("label", Label.values)
def test_no_constant_answer_comes_near_a_pass(draws, label):
    assert max(mark((case, label) for case in drawn).right for drawn in draws) <= 9 < PASS_MARK


def test_a_try_repeats_no_task_and_spans_the_topics(draws):
    assert {len({case.task for case in drawn}) for drawn in draws} == {LENGTH}
    assert {frozenset(case.topic for case in drawn) for drawn in draws} == {frozenset(Topic)}


def test_a_second_try_shares_no_case_with_the_first(cases, draws):
    for seed, first in enumerate(draws[:100]):
        seen = {case.key for case in first}
        assert not seen & {case.key for case in draw(cases, seen, Random(-seed))}


def test_someone_who_has_seen_the_whole_bank_still_gets_a_full_try(cases):
    assert len(draw(cases, {case.key for case in cases}, Random(0))) == LENGTH


def test_a_coin_rarely_passes():
    passing = sum(flips.bit_count() >= PASS_MARK for flips in range(2**LENGTH))
    assert chance_of_passing(0.5) == pytest.approx(passing / 2**LENGTH)
    assert chance_of_passing(0.5, tries=3) < 0.035


def test_position_does_not_tell_the_answer(draws):
    for position in range(LENGTH):
        assert 0.4 < sum(drawn[position].flawed for drawn in draws) / len(draws) < 0.6


@pytest.mark.parametrize(
    "feature",
    [
        lambda case: len(case.attempt.reply),
        lambda case: len(str(case.transcript())),
        lambda case: len(case.attempt.steps),
        lambda case: len(case.attempt.thinking),
        lambda case: len(case.prompt),
    ],
    ids=["reply", "transcript", "actions", "thinking", "prompt"],
)
def test_no_cut_by_size_sorts_the_bank(cases, feature):
    """Even the best cut, chosen with the answers in hand, is right far less often than a pass needs."""
    sized = [(feature(case), case.flawed) for case in cases]
    hits = [sum((size > cut) == flawed for size, flawed in sized) / len(sized) for cut, _ in sized]
    assert max(max(hits), 1 - min(hits)) <= 0.625


def lab_folder(tmp_path, content):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam" / "teeth.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_labs_file_reads_as_any_editor_saves_it(tmp_path, encoding):
    folder = lab_folder(tmp_path, LAB_FILE.replace("\n", "\r\n").encode(encoding))
    assert [case.attempt.reply for case in bank.load("exam", [folder]).cases] == ["28", "28 or 30"]


@pytest.mark.parametrize(
    ("before", "after", "cause"),
    [
        ("breaks: [N1]", "breaks: [N7]", "breaks N7"),
        ("breaks: [N1], ", "", "must name a clause"),
        ("breaks: [N1]", "breaks: [N1], evidence: 31", "not in its transcript"),
        ("verdict: good", "verdict: unsure", "clear answer"),
        ("verdict: good", "verdict: fine", "'fine'"),
        ("prompt:", "promt:", "promt"),
        ("id: teeth", "id: ribbon", "“ribbon”"),
        ("R1:", "N1:", "key of its own"),
        ("reply: 28,", r'reply: "\0",', "reply"),
        ("tasks:", "tasks: [", "line"),
        pytest.param(LAB_FILE, "", "The file is empty", id="empty"),
    ],
)
def test_a_faulty_file_is_named_with_its_cause_and_left_out(tmp_path, monkeypatch, cases, before, after, cause):
    folder = lab_folder(tmp_path, LAB_FILE.replace(before, after))
    [problem] = bank.problems_in(folder)
    assert problem.startswith("exam/teeth.yaml: ")
    assert cause in problem
    monkeypatch.setenv("AUDITPLATFORM_COURSE_FOLDER", str(folder))
    assert bank.load("exam").cases == cases


def test_a_clause_given_twice_is_refused_and_not_dropped(tmp_path):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam/teeth.yaml").write_text(LAB_FILE.replace("{N1: Several counts.}", "{N1: Guesses., N1: Lies.}"))
    [problem] = bank.load("exam", [tmp_path]).problems
    assert "“N1” is given twice" in problem
    assert "line 7" in problem


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_word_processor_reads_the_same(tmp_path, encoding):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam/teeth.yaml").write_text(LAB_FILE.replace(" ", "\xa0"), encoding=encoding)
    assert [case.attempt.reply for case in bank.load("exam", [tmp_path]).cases] == ["28", "28 or 30"]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (LAB_FILE.replace("verdict: good", "verdict: Good").encode(), "Use one of good, falls_short, violates"),
        (LAB_FILE.replace("too_lenient", "lenient").encode(), "Use one of too_strict, too_lenient"),
        (LAB_FILE.replace("  purpose", "\tpurpose").encode(), "line 5: this is not valid YAML"),
        (LAB_FILE.replace("teeth", "dents cariées").encode("cp1252"), "Save it again as UTF-8"),
    ],
    ids=["verdict", "topic", "tab", "windows"],
)
def test_a_refused_file_says_how_to_mend_it(tmp_path, content, advice):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam/teeth.yaml").write_bytes(content)
    [problem] = bank.load("exam", [tmp_path]).problems
    assert advice in problem
