import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import auditplatform_client
from auditplatform.local.lifetime import wait_for
from auditplatform_client import Client, spool
from tests.rollouts.files import row

# With no site-packages, so that it also shows that the client needs no other package.
BARE_PYTHON = [sys.executable, "-S", "-c"]
ONLY_THE_CLIENT = {"PYTHONPATH": str(Path(auditplatform_client.__file__).parents[1])}


def kept(client):
    return sorted(path.read_text().strip() for path in (client.folder / "refused").glob("*.txt"))


def test_a_hung_server_holds_up_no_step_and_then_gets_batches(stub, connect):
    client = connect(stub.url, gate_every=5000)
    stub.is_answering.clear()
    for step in range(1, 1201):
        client.send(row(id=step), step=step)
        assert client.wait_at_gate(step)
    assert stub.batches == []

    stub.is_answering.set()
    assert client.flush(60)
    assert stub.ids == list(range(1, 1201))
    assert len(stub.batches) <= 4
    assert max(map(len, stub.batches)) == 500


def test_what_killed_processes_left_is_sent_once_by_those_that_follow(stub, connect, tmp_path):
    stub.fault = lambda *_: (503, "")
    script = f"""if True:
        import os, auditplatform_client
        client = auditplatform_client.Client({stub.url!r}, "abc", run="live", environment="sums")
        for _ in range(30):
            client.send(dict(messages=[]))
        os.kill(os.getpid(), 9)
    """
    variables = ONLY_THE_CLIENT | {"AUDITPLATFORM_SPOOL": str(tmp_path / "spool")}
    trainers = [subprocess.Popen([*BARE_PYTHON, script], env=variables) for _ in range(2)]
    assert [trainer.wait() for trainer in trainers] == [-signal.SIGKILL] * 2

    stub.fault = lambda *_: None
    assert connect(stub.url, run="another").flush(60)
    assert stub.ids == []
    assert all(client.flush(60) for client in [connect(stub.url) for _ in range(3)])
    assert len(stub.ids) == len(set(stub.ids)) == 60


def test_a_script_that_just_ends_delivers_first(stub, tmp_path):
    script = "import auditplatform_client as a; a.Client(run='r', environment='e').send(dict(id='last', messages=[]))"
    variables = {"AUDITPLATFORM_URL": stub.url, "AUDITPLATFORM_TOKEN": "abc", "AUDITPLATFORM_SPOOL": str(tmp_path)}
    subprocess.run([*BARE_PYTHON, script], env=ONLY_THE_CLIENT | variables, check=True)
    assert stub.ids == ["last"]


@pytest.mark.parametrize(
    "fault",
    [(None, ""), (200, "<p>Sign in"), (200, {}), (302, ""), (307, ""), (404, "<p>"), (429, {}), (401, {"detail": "x"})],
)
def test_nothing_but_a_receipt_empties_the_spool(stub, connect, fault):
    tried, stub.retry_after = [], 0
    stub.fault = lambda path, body: (tried.append(body["rollouts"][0]["id"]) if body else None) or fault
    client = connect(stub.url)
    client.send(row())
    assert wait_for(lambda: not client.flush(0.02) and len(tried) > 1, seconds=30)

    stub.fault = lambda *_: None
    assert client.flush(60)
    assert (stub.ids, kept(client)) == (list(set(tried)), [])
    assert "/elsewhere" not in stub.paths


def test_a_row_that_is_too_large_is_kept_and_the_rest_go(stub, connect):
    stub.fault = lambda path, body: "'huge'" in str(body) and (413, "<p>Too large")
    client = connect(stub.url)
    client.send([row(id=name) for name in ("a", "b", "huge", "c", "d")])
    assert client.flush(60)
    assert (stub.ids, client.refused) == (["a", "b", "c", "d"], 1)
    assert "too large" in kept(client)[0]

    stub.fault = lambda *_: None
    client.resend_refused()
    assert client.flush(60)
    assert (stub.ids[4:], kept(client)) == (["huge"], [])


def test_a_row_that_the_server_fails_on_stays_and_blocks_no_later_one(stub, connect):
    stub.fault = lambda path, body: "'poison'" in str(body) and (500, "")
    client = connect(stub.url)
    for name in ("a", "poison", "b"):
        client.send(row(id=name))
    assert wait_for(lambda: not client.flush(0.02) and len(stub.ids) > 1, seconds=30)
    assert (sorted(stub.ids), kept(client)) == (["a", "b"], [])


def test_a_file_damaged_by_a_power_cut_gives_its_whole_rows(stub, connect):
    client = connect(stub.url)
    spool.write_whole(client.folder / "waiting" / "1.jsonl", b'{"id": "a", "environment": "sums"}\n{"id": "b\0\0')
    assert client.flush(60)
    assert (stub.ids, kept(client)) == (["a"], ["This line of the spool is damaged."])


def test_a_full_disk_loses_nothing_and_memory_has_a_limit(stub, connect, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    client = connect(stub.url)
    monkeypatch.setattr(spool, "write_whole", full)
    client.send(row(id="a"))
    assert client.flush(60)
    assert stub.ids == ["a"]
    monkeypatch.setattr(spool, "MEMORY_BYTES", 10)
    with pytest.raises(OSError, match="No space"):
        client.send(row(id="b"))


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"url": "localhost:8000"}, "address"),
        ({"token": "a\nb"}, "token"),
        ({"run": " "}, "name"),
        ({"environment": "Simple sums"}, "short name"),
        ({"gate_every": 0}, "gate_every"),
    ],
)
def test_a_wrong_setting_is_named_before_training_starts(stub, tmp_path, wrong, cause):
    with pytest.raises(ValueError, match=cause):
        Client(**{"url": stub.url, "token": "abc", "run": "r", "environment": "e", "spool": tmp_path} | wrong)
