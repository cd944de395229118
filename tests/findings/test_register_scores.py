import pytest

from findings.register.scores import BadScoresError, read_file

KNOWN = {"a1", "b2", "c3"}


@pytest.mark.parametrize(
    "data",
    [
        b"id,score\na1,0.5\nb2,0\nc3,\n",
        b"```csv\nid,score\n# the new grader\na1,0.5\nb2,0\nc3,\n```",
        "\ufeffID;New score;Note\r\nA1;0,5;é\r\n;;\r\nb2;0;\r\nc3;n/a;\r\n".encode(),
        "id\tscore\na1\t0.5\nb2\t0\nc3\n".encode("utf-16"),
        'Résultats, mars\r\rscore, id\r"0,5", a1\r0, b2\rNaN, c3\r'.encode("cp1252"),
        b"sep=;\nid;reward\na1;5e-1\nid;reward\na1;.5\nb2;0\nc3;",
        b'{"id": "a1", "score": 0.5, "messages": []}\n\n{"id": "b2", "score": false}\n{"id": "c3"}\n',
        b'{"scores": [{"id": "a1", "score": "0.5"}, {"id": "b2", "score": 0}, {"id": "c3", "score": null}]}',
        b'{\n "a1": 0.5,\n "b2": 0,\n "c3": NaN\n}',
    ],
)
def test_scores_are_read_however_they_were_saved(data):
    assert read_file(data, KNOWN) == {"a1": 0.5, "b2": 0.0, "c3": None}


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            b"id,score\na1,high\n\nzz,1\nb2,0,5\n",
            ["Line 2: “score” must be a number", "Line 4: ", "Line 5: It has more"],
        ),
        (b"id;score\na1;1,234\nb2;1\nb2;0", ["Line 2: “1,234” could be read in two ways", "Line 4: This id came"]),
        (b'{"id": "a1", "score": 1}\n{"id": "b2", \n[1]', ["Line 2: This is not valid JSON", "Line 3: It needs"]),
        (b'[\n{"id": "a1", "score": 1},\n{"id": }]', ["Line 3: This is not valid JSON"]),
        (b"id,reward,score\na1,1,0", ["Several columns"]),
        (b"id,score\na1,\n", ["There are no scores"]),
        (b"a1,1\n", ["No headings"]),
        (b"PK\x03\x04\x14\x00\x00\x00\x08", ["This is not a CSV"]),
    ],
)
def test_bad_rows_are_named_by_line(data, expected):
    with pytest.raises(BadScoresError) as refusal:
        read_file(data, KNOWN)
    assert [problem[: len(start)] for problem, start in zip(refusal.value.problems, expected, strict=True)] == expected
