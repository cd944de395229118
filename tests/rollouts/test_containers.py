import json
import pickle
import stat
import tarfile
import zipfile

import pytest

from rollouts.actions import import_path
from rollouts.formats import limits, source, tars, unpacking
from rollouts.transcript import pack, unpack
from tests.rollouts.files import lines, places, read, row, write
from tests.rollouts.packing import ARCHIVERS, COMPRESSORS, packed, tar, zipped

ROWS = lines(row("a", reward=1), row("b", reward=0)).encode()
gz = COMPRESSORS["gz"]


def ids(path):
    records, report = read(path)
    assert report.problems == []
    return [record.id for record in records]


@pytest.mark.parametrize("ending", [*COMPRESSORS, *ARCHIVERS])
def test_a_packed_file_reads_as_the_plain_one_alone_in_a_folder_or_beside_it(tmp_path, ending):
    expected = read(write(tmp_path / "plain/a.jsonl", ROWS))[0]
    file = write(tmp_path / f"run/a.jsonl.{ending}", packed(ending, "a.jsonl", ROWS))
    assert read(file)[0] == read(file.parent)[0] == expected
    write(tmp_path / "run/a.jsonl", ROWS)
    assert ids(file.parent) == ["a.jsonl/0", "a.jsonl/1"]


@pytest.mark.parametrize("ending", ARCHIVERS)
def test_an_archive_reads_as_the_folder_that_it_holds(tmp_path, ending):
    members = {"./run/é/a.jsonl.gz": gz(ROWS), "./run/b.jsonl": ROWS, "./run/._b.jsonl": b"x"}
    archive = write(tmp_path / f"run.{ending}", ARCHIVERS[ending](members))
    inside = ["b.jsonl/0", "b.jsonl/1", "é/a.jsonl/0", "é/a.jsonl/1"]
    assert ids(archive) == inside
    write(tmp_path / "run/b.jsonl", ROWS)
    assert ids(tmp_path) == [f"run/{each}" for each in inside]


def test_importing_a_file_and_then_its_packed_copies_adds_nothing(tmp_path, environment):
    files = [write(tmp_path / "a.jsonl", ROWS)]
    files += [write(tmp_path / f"a.jsonl.{end}", packed(end, "a.jsonl", ROWS)) for end in ("gz", "zst", "zip", "tgz")]
    jobs = [import_path(actor=None, environment=environment, run_name="run", path=file) for file in files]
    assert [(job.read, job.added, job.problems) for job in jobs] == [(2, 2, []), *[(2, 0, [])] * 4]


def test_a_zip_name_in_unmarked_utf_8_is_the_name_on_disk(tmp_path):
    content = zipped({"xx.jsonl": ROWS}).replace(b"xx.jsonl", "é.jsonl".encode())
    assert ids(write(tmp_path / "a.zip", content)) == ["é.jsonl/0", "é.jsonl/1"]


def test_a_packed_copy_that_differs_is_reported(tmp_path):
    write(tmp_path / "a.jsonl", ROWS)
    write(tmp_path / "a.jsonl.gz", gz(ROWS * 2))
    records, report = read(tmp_path)
    assert (len(records), places(report)) == (2, [("a.jsonl.gz", None)])


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_appended_streams_are_read_up_to_where_a_live_writer_stopped(tmp_path, ending):
    one = COMPRESSORS[ending](ROWS)
    assert len(ids(write(tmp_path / f"a.jsonl.{ending}", one * 2))) == 4
    records, report = read(write(tmp_path / f"a.jsonl.{ending}", one * 2 + one[:20]))
    assert (len(records), [problem.message for problem in report.problems]) == (4, [unpacking.CUT_SHORT])


def test_a_tar_file_with_a_damaged_header_says_so(tmp_path):
    content = tar({"a.jsonl": ROWS, "b.jsonl": ROWS}).replace(b"b.jsonl", b"c.jsonl")
    records, report = read(write(tmp_path / "a.tar", content))
    assert (len(records), [problem.message for problem in report.problems]) == (2, [tars.DAMAGED])


def test_links_in_a_folder_are_never_followed(tmp_path):
    outside = write(tmp_path / "outside/private.jsonl", lines(row("private")))
    write(tmp_path / "run/a.jsonl", ROWS)
    for name, target in {"out.jsonl": outside, "folder": outside.parent, "latest.jsonl": "a.jsonl", "up": "."}.items():
        (tmp_path / "run" / name).symlink_to(target)
    records, report = read(tmp_path / "run")

    assert [record.id for record in records] == ["a.jsonl/0", "a.jsonl/1"]
    assert [(problem.file, problem.message) for problem in report.problems] == [("out.jsonl", source.LINK)]
    assert sorted(report.passed_over) == ["folder", "latest.jsonl", "up"]


def test_an_archive_neither_follows_its_links_nor_writes_by_its_names(tmp_path):
    outside = write(tmp_path / "outside/private.jsonl", lines(row("private")))
    links = []
    for name, kind, target in [("soft", tarfile.SYMTYPE, outside.parent), ("hard.jsonl", tarfile.LNKTYPE, outside)]:
        links.append(tarfile.TarInfo(name))
        links[-1].type, links[-1].linkname = kind, str(target)
    members = {"soft/private.jsonl": ROWS, "../up.jsonl": ROWS, str(outside): ROWS}
    records, report = read(write(tmp_path / "a.tar.gz", gz(tar(members, *links))))
    assert (len(records), report.passed_over) == (6, ["a.tar.gz/soft", "a.tar.gz/hard.jsonl"])

    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        link = zipfile.ZipInfo("link.jsonl")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, str(outside))
    records, report = read(tmp_path / "a.zip")
    assert (records, report.passed_over) == ([], ["a.zip/link.jsonl"])
    assert outside.read_text() == lines(row("private"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar.gz", "a.zip", "outside", "private.jsonl"]


@pytest.mark.parametrize("ending", [*COMPRESSORS, "zip", "tar.gz", "tar.zst"])
def test_what_expands_too_far_is_refused(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(limits, "EXPANSION_FLOOR", 1000)
    records, report = read(write(tmp_path / f"a.{ending}", packed(ending, "a.jsonl", ROWS + b" " * 2_000_000)))
    assert (records, places(report)) == ([], [(f"a.{ending}", None)])
    assert "over 200 times its size" in report.problems[0].message


def test_archives_inside_archives_and_their_files_are_limited(tmp_path, monkeypatch):
    twice = zipped({"b.tar": tar({"c.jsonl": ROWS})})
    assert len(ids(write(tmp_path / "a.zip", twice))) == 2
    assert "inside too many" in read(write(tmp_path / "a.tar", tar({"a.zip": twice})))[1].problems[0].message

    monkeypatch.setattr(limits, "ARCHIVE_FILES", 2)
    records, report = read(write(tmp_path / "a.tar", tar({f"{n}.jsonl": ROWS for n in range(3)})))
    assert (records, "over 2 files" in report.problems[0].message) == ([], True)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("protocol", [0, 1, 2, 5])
@pytest.mark.parametrize("container", ["plain", "gz", "torch", "folder"])
def test_a_pickle_is_refused_by_name_and_never_loaded(tmp_path, protocol, container):
    content = pickle.dumps([row(), Touches(tmp_path / "loaded")], protocol)
    content = {"gz": gz(content), "torch": zipped({"rollout/data.pkl": content})}.get(container, content)
    path = write(tmp_path / "run/0.pt", content)
    if container == "folder":
        path = write(tmp_path / "run/1.pt", content).parent
    records, report = read(path)
    assert (records, (tmp_path / "loaded").exists()) == ([], False)
    assert "never loaded" in report.problems[0].message


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@pytest.mark.parametrize("save", [lines, lambda *rows: json.dumps(rows)], ids=["lines", "array"])
def test_the_largest_rollouts_of_real_use_are_read(tmp_path, save):
    call = {"id": "c", "function": {"name": "f", "arguments": {"a": nested(200)}}}
    rows = [
        {"metadata": {"before": "x" * 2 * limits.MB}, **row("x" * 50 * limits.MB, reward=1)},
        {"messages": row()["messages"] * 25_000},
        {"messages": [{"role": "assistant", "tool_calls": [call]}], "metadata": {"a": nested(200)}},
    ]
    (large, long, deep), report = read(write(tmp_path / "a.jsonl", save(*rows)))

    assert (report.format, report.problems) == ("native", [])
    assert (len(large.transcript.messages[1].content[0].text), len(long.transcript.messages)) == (
        50 * limits.MB,
        50_000,
    )
    assert unpack(pack(deep.transcript)).messages[0].tool_calls[0].arguments == {"a": nested(200)}


def test_too_many_messages_are_refused(tmp_path):
    records, report = read(write(tmp_path / "a.jsonl", lines({"messages": row()["messages"] * 50_001}, row())))
    assert (len(records), [problem.message for problem in report.problems]) == (1, [limits.TOO_MANY])
