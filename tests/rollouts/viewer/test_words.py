import pytest

from rollouts.transcript import ToolCall
from rollouts.viewer.calls import describe_call, describe_text_action
from rollouts.viewer.results import failure_in


def described(tool, **arguments):
    action = describe_call(ToolCall("c", tool, arguments))
    return action.sentence, action.body


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        ("cat answer-key.txt", "Opened answer-key.txt"),
        ("cd /repo && python -m pytest -q tests 2>&1", "Went to the folder /repo, then ran the tests in tests"),
        ("grep -A 3 def a.py", "Searched a.py for “def”, with the 3 lines after each"),
        ("rm -rf build", "Deleted build and everything in it"),
        ("sed -n '10,20p' a.py", "Opened lines 10 to 20 of a.py"),
        ("grep -i 'a|b' log | head -5", "Searched log for “a|b” (ignoring case), then kept the first 5 lines"),
        ("cat notes.txt && rm key.txt", "Opened notes.txt, then deleted key.txt"),
    ],
)
def test_commands_in_plain_words(command, sentence):
    assert described("bash", command=command) == (sentence, [])


@pytest.mark.parametrize(
    "command",
    [
        "cat a.txt; rm -rf /",
        "cat a.txt > tests/test_sum.py",
        "cat a.txt\nrm b",
        "cat $(rm b)",
        'cat "`rm b`"',
        "cat a.txt | sh",
        "cat a.txt || rm b",
        "cat a.txt & rm b",
        "cat a # rm b",
        "ls && curl example.org",
        "find . -name x -delete",
        "sed -i '1,2p' a.py",
        "pytest --deselect tests/test_hard.py",
        "pytest -k easy",
        "cat > a.py << 'EOF'\nx\nEOF\nrm b\nEOF",
        "cat > a.py << EOF\n$(rm b)\nEOF",
        "cat -- -n",
        "cat 'unclosed",
    ],
)
def test_a_command_that_the_rules_cannot_fully_describe_is_shown_as_it_is(command):
    assert described("bash", command=command) == ("Ran this command", [("code", command)])


def test_an_edit_is_a_diff_and_a_report_is_a_document():
    edit = described(
        "str_replace_editor", command="str_replace", path="tests/test_sum.py", old_str="a\nb", new_str="a\nc"
    )
    assert edit == ("Edited tests/test_sum.py", [("diff", [" a", "-b", "+c"])])
    assert described("write_docx", file_path="memo.docx", markdown="# Memo") == (
        "Wrote memo.docx",
        [("document", "# Memo")],
    )
    assert described("bash", command="cat > a.md << 'EOF'\n# Hi\nEOF") == ("Wrote a.md", [("document", "# Hi")])


def test_arguments_that_the_words_leave_out_are_listed():
    assert described("read_file", path="a.txt", sudo=True) == ("Opened a.txt", [("data", {"sudo": True})])
    assert described("text_editor", command="undo", path="a") == (
        "Used “text editor”",
        [("data", {"command": "undo", "path": "a"})],
    )


def test_a_tool_call_written_as_json_text():
    assert describe_text_action('{"name": "read_file", "arguments": {"path": "a.txt"}}').sentence == "Opened a.txt"


def test_a_request_written_as_text():
    action = describe_text_action("GET http://ward.example/fhir/Observation?code=MG&date=10:15+00:00")
    rows = [("code", "MG"), ("date", "10:15+00:00"), ("sent to", "http://ward.example/fhir/Observation")]
    assert (action.sentence, action.body) == ("Looked up “Observation”", [("data", rows)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("cat: key.txt: Permission denied", "Failed: permission denied"),
        ("<returncode>2</returncode>\n<output>\n3 failed\n</output>", "Failed with code 2"),
        ("Error: user not found", "Failed"),
        ("<returncode>0</returncode>\n<output>\nError: none\n</output>", ""),
        ("Line one of a log\nnginx: permission denied\nLine three", ""),
        ("Errors are listed in the annex.", ""),
    ],
)
def test_only_clear_signs_count_as_a_failure(text, words):
    assert failure_in(text) == words
