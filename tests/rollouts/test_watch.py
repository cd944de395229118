import gzip
import io

import pytest
from django.core.management import CommandError, call_command
from django.db import OperationalError

from rollouts import actions
from rollouts.formats import Mapping
from rollouts.models import Import, Rollout
from rollouts.watching import Watched
from tests.rollouts.files import lines, read, row, write

pytestmark = pytest.mark.django_db


@pytest.fixture
def watch(monkeypatch, tmp_path):
    """The generator plays the trainer. It runs between two looks, and Ctrl-C follows its end."""

    def run(trainer, *options, environment="sums"):
        def pause(seconds):
            if next(trainer, "ended") == "ended":
                raise KeyboardInterrupt

        monkeypatch.setattr("rollouts.management.commands.import_rollouts.sleep", pause)
        output, errors = io.StringIO(), io.StringIO()
        arguments = [tmp_path / "out", "--watch", "--run", "live", *options]
        arguments += ["--environment", environment] if environment else []
        call_command("import_rollouts", *map(str, arguments), stdout=output, stderr=errors)
        return output.getvalue(), errors.getvalue()

    return run


def stored():
    return list(Rollout.objects.order_by("id").values_list("source_id", "reward"))


def test_new_and_growing_files_are_read_and_nothing_else(watch, tmp_path, django_assert_num_queries):
    first, second = lines(row(step=1, reward=1), "junk"), lines(row(step=1, reward=2))

    def trainer():
        yield write(tmp_path / "out/b.jsonl", first + second[:30])
        assert stored() == [("1/0", 1)]
        with django_assert_num_queries(0):
            yield
        yield write(tmp_path / "out/b.jsonl", first + second)
        yield write(tmp_path / "out/a.jsonl.gz", gzip.compress(lines(row(step=1, reward=3)).encode()))
        yield write(tmp_path / "out/c.jsonl", lines(row(step=1, reward=4)))
        yield write(tmp_path / "out/d.jsonl.tmp", lines(row(step=2)))

    output, errors = watch(trainer())
    assert stored() == [("1/0", 1), ("1/2", 2), ("a.jsonl/0", 3), ("c.jsonl/0", 4)]
    assert list(Import.objects.order_by("id").values_list("read", "problem_count")) == [(1, 1), (2, 1), (1, 0), (1, 0)]
    assert (errors.count("b.jsonl:2: "), errors.count("b.jsonl:3"), errors.count("rest of b.jsonl")) == (1, 0, 1)
    assert "does not exist yet" in output

    watch(iter([]))
    assert len(stored()) == 4


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines(row("é 😀", reward=0.75, ok=True), row("é\\", reward=-1e-5))),
        ("a.csv", 'prompt,response,reward\nWho?,"Me,\né.",0.75\nWhy?,So.,0.25\n'),
    ],
    ids=["jsonl", "csv"],
)
def test_a_file_cut_at_any_byte_gives_no_problem_and_no_wrong_row(tmp_path, name, content):
    def seen(records):
        return [(record.id, record.reward, record.transcript) for record in records]

    whole = seen(read(write(tmp_path / name, content))[0])
    assert len(whole) == 2
    watched = Watched(tmp_path)
    for size in range(len(content.encode()) + 1):
        write(tmp_path / name, content.encode()[:size])
        found = watched.look()
        records = seen(watched.read(found, Mapping()))
        watched.done(found)
        assert (size, found.problems, records) == (size, [], whole[: len(records)])
    assert records == whole


def test_trl_files_that_arrive_in_halves_give_what_one_import_gives(watch, tmp_path, corpus):
    files = sorted((corpus / "trl/lenient/completions").iterdir())[:3]

    def trainer():
        for file in files:
            yield write(tmp_path / "out/completions" / file.name, file.read_bytes()[:999])
            yield write(tmp_path / "out/completions" / file.name, file.read_bytes())

    watch(trainer())
    assert stored() == [(record.id, pytest.approx(record.reward)) for record in read(tmp_path / "out")[0]]
    assert list(Import.objects.values_list("read", "problem_count")) == [(16, 0)] * 3


def test_a_folder_with_nothing_to_read_says_so_once(watch, tmp_path):
    write(tmp_path / "out/notes.txt", "Learning rate: small")
    write(tmp_path / "out/more.txt", "Batch: large")
    assert watch(iter([1, 2, 3]))[1].count("No file here holds rollouts") == 1


def test_it_outlives_the_database_being_away(watch, tmp_path, monkeypatch):
    def away(**_):
        raise OperationalError

    def trainer():
        with monkeypatch.context() as patch:
            patch.setattr(actions, "start_import", away)
            patch.setattr("django.db.connection.close", lambda: None)
            yield write(tmp_path / "out/a.jsonl", lines(row(id="a")))
            assert stored() == []
        yield

    assert "database is away" in watch(trainer())[1]
    assert stored() == [("a", None)]


@pytest.mark.parametrize("option", ["--dry-run", "--json", "--interval=0"])
def test_options_that_make_no_sense_are_refused(watch, option):
    with pytest.raises(CommandError, match=option.partition("=")[0]):
        watch(iter([]), option)


def test_a_link_to_the_latest_file_has_no_compressed_one_read_again(tmp_path):
    watched, taken = Watched(tmp_path), []
    (tmp_path / "latest.jsonl").symlink_to("steps/1.jsonl.gz")
    for step in (1, 2):
        write(tmp_path / f"steps/{step}.jsonl.gz", gzip.compress(lines(row(step=step)).encode()))
        found = watched.look()
        taken.append([record.step for record in watched.read(found, Mapping())])
        watched.done(found)
    assert taken == [[1], [2]]
