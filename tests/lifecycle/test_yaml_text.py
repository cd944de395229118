import random

import pytest
import yaml
from django.core.exceptions import ValidationError

from lifecycle.exchange import yamltext
from lifecycle.exchange.document import read_file, text_of

HEAD = "format: 1\nenvironment: sums\n"
CLAUSES = HEAD + "scope:\n  purpose: Sums.\n  clauses:\n    - key: N1\n      kind: never\n      text: Guessing.\n"


def test_any_text_comes_back_exactly_from_this_reader_and_from_a_common_one():
    pieces = [*" \t\n\n\r#:-|>'\"\\&*!a\xe9\x85\x1b\u2028\u202e\ufeff\U0001f600", "no", "null", "1.10", "---", "..."]
    chance = random.Random(7)
    for _ in range(600):
        text = "".join(chance.choices(pieces, k=chance.randrange(6)))
        data = {"prompt": text, "name": text, "clauses": [{"text": text}], "grader": text}
        written = yamltext.write(data)
        assert yamltext.read(written).data == yaml.safe_load(written) == data
        assert not yamltext.NEEDS_ESCAPES.search(written)


def test_code_with_tabs_and_trailing_spaces_is_still_one_line_a_line():
    assert yamltext.write({"grader": "if x: \n\treturn 1\n"}) == "grader: |\n  if x: \n  \treturn 1\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same_and_no_value_changes_its_type(encoding):
    text = HEAD + "settings:\n  name: 1.10\n  language: no\ndesign:\n  grader: 010\n  prompt: |\n    Café\n    on\n"
    data = read_file(text_of(text.replace("\n", "\r\n").encode(encoding))).data
    assert data["settings"] == {"name": "1.10", "language": "no"}
    assert data["design"] == {"grader": "010", "prompt": "Café\non\n"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing.\n", "The file is empty."),
        ("- a\n", "Line 1: Keys and values belong here"),
        ("format: 2\nenvironment: a\n", "Line 1, format: This site reads format 1 only."),
        ("format: 1\n", "Line 1, environment: This field is required."),
        (HEAD + "environment: b\n", "Line 3: 'environment' is given twice. It is also on line 2."),
        (HEAD + "design:\n  promt: a\n", "Line 4, design.promt: There is no such key. Did you mean “prompt”?"),
        (HEAD + "a: &a [x, x]\nb: [*a, *a]\n", "Line 3: anchors and aliases"),
        (HEAD + "note: !thing a\n", "Line 3: type tags"),
        (HEAD + "note: " + "[" * 2000, "Line 3: this is nested too deeply."),
        (HEAD + "design:\n\tprompt: a\n", "Line 4: YAML does not allow a tab here."),
        (HEAD + "note: Mind this: a colon\n", "Line 3: check the indent, and put text that has a colon in quotes."),
        (HEAD + "note: 'open\n", "from line 3"),
        (f"```yaml\n{HEAD}```\n", "Line 1: remove the ``` lines"),
        (HEAD + "note:\xa0a\nscope: b\n", "Line 3: this has a no-break space"),
        (HEAD + "---\n" + HEAD, "Line 3: a second document"),
        (HEAD + "note: a\0\n", "Line 3: remove the control character U+0000."),
        (HEAD + 'note: "a\\0"\n', "Line 3, note: Null characters"),
        (HEAD + 'note: "\\ud800"\n', "Line 3, note: Surrogate characters"),
        (HEAD + 'note: "\\UFFFFFFFF"\n', "Line 3: a number or an escape"),
        (HEAD + "design:\n  version: 1.10\n", "Line 4, design.version: A valid integer"),
        (HEAD + "design:\n  prompt: {question}\n", "Line 4, design.prompt: Text belongs here. Put it in quotes."),
        (CLAUSES + "    - kind: nevr\n      text: A.\n", "Line 9, scope.clauses[1].kind: Choose one of: reinforce,"),
        (CLAUSES + "    - {key: N1, kind: never, text: A.}\n", "Line 9, scope.clauses[1].key: Another clause has"),
        (CLAUSES + "      tags: ['a, b']\n", "Line 9, scope.clauses[0].tags[0]: A tag cannot hold a comma"),
    ],
    ids=lambda value: value[-24:].encode("ascii", "replace").decode().replace("\0", ""),
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(ValidationError) as refused:
        read_file(text)
    assert message in refused.value.messages[0]


def test_bytes_that_are_not_text_or_too_many_are_refused():
    with pytest.raises(ValidationError, match="Line 3: this is not UTF-8"):
        text_of((HEAD + "note: Café\n").encode("cp1252"))
    with pytest.raises(ValidationError, match="over 2 MB"):
        text_of(b"#" * (yamltext.LARGEST + 1))
