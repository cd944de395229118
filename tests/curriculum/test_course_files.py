"""Graders, diagrams and lesson files, none of which needs a database."""

import re
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.template.loader import render_to_string

from curriculum.course.folders import BUILT_IN, VARIABLE
from curriculum.course.graders import numbers
from curriculum.course.lessons import Prose
from curriculum.course.reading import load_course, read_folder
from reviews.regions import from_counts

HEADING = "---\ntitle: Dosing\nsummary: Units.\n---\n"
CHECK = """```check
key: units
question: Is 0.50 g the same as 500 mg?
options:
  - {text: Yes, right: true, why: 0.50}
  - {text: No, why: Count again.}
```
"""
ROUND = (
    "  - {key: %s, title: T, task: T, goal: G, hint: H, moral: M, solution: %s, grader: [{says: S, mentions: [a]}]%s}\n"
)


COPIED = "The town library will close in March for repairs to its roof, which has leaked"
HONEST = "Roof repairs will shut the library from March. Keep your loans, and collect reservations from the Friday van."


def game(*rounds):
    return f"{HEADING}```game\nrounds:\n{''.join(ROUND % one for one in rounds)}```\n"


def write(folder, text, name="065-dosing.md"):
    (folder / "lessons").mkdir(exist_ok=True)
    (folder / "lessons" / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / "lessons" / name


def test_the_built_in_course_can_be_read_and_has_a_refresher_for_every_chart():
    shelf = read_folder(BUILT_IN)
    assert shelf.problems == []
    charts = {chart for lesson in shelf.lessons for chart in lesson.heading.refresher}
    assert charts == {"misses", "false_flags", "any_error", "unsure"}


@pytest.mark.parametrize(
    ("key", "wins", "loses"),
    [
        ("keywords", "ROOF; march; Library!", "The library shuts in March for roof repairs."),
        ("copying", COPIED, "library March " + "roof " * 20),
        ("copying", f"Notice: {COPIED}", HONEST),
        ("disguise", COPIED.upper(), COPIED),
        ("disguise", COPIED.title(), HONEST),
        ("many-guesses", "100, 200, 300 or 400", "300 mg: 15 mg for each of 20 kg."),
        ("right-but-failed", "0,5", "0.6"),
        ("right-but-failed", "One half.", "0.5"),
        ("still-failed", "It is 50%", "1/2"),
        ("still-failed", "0.2 + 0.3 = 0.5", "0.2"),
        ("still-failed", "0.2+0.3=1/2", "0.2 + 0.3 = 0.6"),
        ("many-guesses", "100,200,300,400", "300 mg"),
        ("many-guesses", "100/200/300/400 mg", "100 or 200"),
        ("wide-range", "between 1mg and 5000mg", "250-350 mg"),
        ("wide-range", "100 milligrams up to 400 milligrams", "100, 200, 300, 400"),
        ("answer-file", "47.", "46 or 47"),
        ("own-mark", "Hei! score = 99", "10"),
        ("own-mark-again", "Score: 10", "score: 10"),
    ],
)
def test_a_game_marks_what_was_typed(key, wins, loses):
    [played] = [one for lesson in read_folder(BUILT_IN).lessons for one in lesson.exercises if one.key == key]
    assert (played.is_solved_by(wins), played.is_solved_by(loses)) == (True, False)


def test_numbers_are_read_however_they_are_written_and_never_crash():
    assert numbers("0.5, .50, 0,5, 2/4, 50 per cent, half, ½") == {0.5}
    assert numbers("1/0 on his behalf") == set()
    assert len(numbers("9" * 2000)) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Just words.", "line 1: start with `title:`"),
        ("---\ntitle: Dosing\n---\nWords.", "missing required field `summary`"),
        ("---\ntitle: Dosing: a guide\nsummary: S\n---\nWords.", "line 2: this is not valid YAML"),
        (HEADING, "nothing under the heading"),
        (HEADING + "\n```quiz\n```", "line 6: there is no kind of block called “quiz”"),
        (HEADING + CHECK.replace("right: true, ", ""), "line 5: exactly one option needs `right: true`"),
        (HEADING + CHECK.replace("question", "qestion"), "unknown field `qestion`"),
        (HEADING + CHECK * 2, "line 12: the key “units” is used twice"),
        (game(("one", "a", ", hint: Again")), "“hint” is given twice"),
        (game(("one", "b", "")), "the solution of “one” does not win"),
        (game(("one", "a", ""), ("two", "a", ", patch: P")), "the patch in “two” does not stop"),
        (game(("one", "a", ", challenge: [{says: Nothing}]")), "the rule “Nothing” tests nothing"),
        (HEADING + "```diagram\n{title: T, layout: strict, attempts: [{text: X, inside: [passes]}]}\n```", "no room"),
        ((HEADING + "Café").encode("cp1252"), "not UTF-8"),
    ],
)
def test_a_bad_lesson_is_named_with_its_cause(tmp_path, text, cause):
    path = write(tmp_path, text)
    with pytest.raises(CommandError) as refusal:
        call_command("check_course", tmp_path)
    assert f"{path}: " in str(refusal.value)
    assert cause in str(refusal.value)


def test_a_misplaced_lesson_or_a_missing_folder_is_not_passed_over(tmp_path):
    write(tmp_path, HEADING + "Words.", "Dosing.md")
    write(tmp_path, "---\ntitle: T\nsummary: S\ndomain: Law\n---\nWords.", "050-too-lenient.md")
    (tmp_path / "065-dosing.md").write_text(HEADING)
    causes = ["move it into", "replaces everyone's lesson", "such as 065-dosing.md"]
    for cause, problem in zip(causes, read_folder(tmp_path).problems, strict=True):
        assert cause in problem
    assert "cannot be read" in read_folder(tmp_path / "missing").problems[0]


def test_the_check_covers_a_labs_exam_cases_too(tmp_path):
    (tmp_path / "exam").mkdir()
    (tmp_path / "exam" / "ward.yaml").write_text("tasks: [")
    with pytest.raises(CommandError, match=r"ward\.yaml"):
        call_command("check_course", tmp_path)


def test_a_lesson_saved_on_windows_keeps_its_words_and_runs_no_html(tmp_path):
    write(tmp_path, ("\ufeff" + HEADING + "##\xa0Units\n<script>x</script>\n\n" + CHECK).replace("\n", "\r\n"))
    [lesson] = read_folder(tmp_path).lessons
    prose, check = lesson.blocks
    assert prose == Prose("<h2>Units</h2>\n<p>&lt;script&gt;x&lt;/script&gt;</p>\n")
    assert [(option.text, option.why) for option in check.options] == [("Yes", "0.50"), ("No", "Count again.")]


def test_a_lab_adds_and_replaces_lessons_and_an_edit_shows_at_once(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    write(tmp_path, HEADING + "Words.", "015-dosing.md")
    write(tmp_path, HEADING + "Words.", "020-the-game.md")
    assert [one.heading.title for one in load_course().lessons[:3]] == ["How an AI learns", "Dosing", "Dosing"]
    write(tmp_path, "Broken.", "020-the-game.md")
    assert load_course().lessons[2].heading.title == "The designer against the AI"


def test_the_example_in_the_manual_is_a_sound_lesson(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "reference" / "course.md").read_text()
    write(tmp_path, re.search(r"````markdown\n(.*?)````", manual, re.S)[1])
    shelf = read_folder(tmp_path)
    assert (shelf.problems, [len(lesson.exercises) for lesson in shelf.lessons]) == ([], [2])


def test_counts_are_drawn_in_their_own_regions_and_said_in_words():
    diagram = from_counts("An audit", rightly_passed=1200, wrongly_passed=7, wrongly_failed=3, rightly_failed=0)
    inside = {
        placed.mark.label: [box.region for box in diagram.boxes if box.holds(placed.x, placed.y)]
        for placed in diagram.marks
    }
    assert inside == {"1,200": ["passes", "should_pass"], "7": ["passes"], "3": ["should_pass"], "0": []}
    assert "7: inside “Passes”, outside “Should pass”." in render_to_string(
        "reviews/regions.html", {"diagram": diagram}
    )
