"""The client against the real API."""

import numpy as np
import pytest

from auditplatform_client.__main__ import main
from auditplatform_client.server import Refused, Server, Unreachable
from findings.gates.actions import override, set_policy
from rollouts.lineage.models import Checkpoint, Descent
from rollouts.models import Rollout, RunPart
from tests.lifecycle.test_stages import Life
from tests.rollouts.files import lines, row, write


def test_a_lost_receipt_adds_nothing_and_bad_rows_are_kept(live_server, connect, token, environment, monkeypatch):
    real_call, lost = Server.call, []

    def lose_first_receipt(self, path, *args, **kwargs):
        answer = real_call(self, path, *args, **kwargs)
        if path == "rollouts/" and not lost:
            lost.append(answer)
            raise Unreachable("The line dropped.")
        return answer

    monkeypatch.setattr(Server, "call", lose_first_receipt)
    client = connect(live_server.url, token, environment=environment.slug)
    odd = [row(reward="high"), row(metadata={(1, 2): 3}), row(environment="unknown")]
    client.send([row(), row(), *odd, row(reward=np.float32(0.5)), row(reward=float("nan"))], step=np.int64(3))
    assert any(client.flush(0.2) for _ in range(150))

    assert (lost[0]["added"], client.added, client.refused) == (4, 0, 3)
    assert list(Rollout.objects.order_by("id").values_list("step", "reward")) == [(3, None)] * 2 + [(3, 0.5), (3, None)]
    kept = sorted((client.folder / "refused").iterdir())
    assert [path.suffix for path in kept] == [".jsonl", ".txt"] * 3
    assert ('"high"' in kept[0].read_text(), "reward" in kept[1].read_text()) == (True, True)


def test_a_run_is_held_released_and_stopped(live_server, connect, token, researcher, environment):
    set_policy(actor=researcher, environment=environment, every=2)
    client = connect(live_server.url, token, environment=environment.slug, poll_seconds=30)

    def train(step):
        client.send(row(reward=1), step=step)
        assert client.flush(30)
        return client.check_gate(step)

    assert [train(1), train(2)] == ["continue", "wait"]
    override(actor=researcher, part=RunPart.objects.get(), answer="continue", reason="It looks fine.")
    assert client.check_gate(2) == "continue"
    assert [train(3), train(4)] == ["continue", "wait"]
    override(actor=researcher, part=RunPart.objects.get(), answer="stop", reason="It does not.")
    assert client.check_gate(4) == "stop"


def test_a_shell_script_can_do_it_all(live_server, token, researcher, environment, tmp_path, monkeypatch, capsys):
    set_policy(actor=researcher, environment=environment, every=2)
    monkeypatch.setenv("AUDITPLATFORM_URL", live_server.url)
    monkeypatch.setenv("AUDITPLATFORM_TOKEN", token)
    monkeypatch.setenv("AUDITPLATFORM_SPOOL", str(tmp_path / "spool"))

    def run(*arguments, name="live"):
        status = main([*map(str, arguments), "--run", name, "--environment", environment.slug])
        return status, capsys.readouterr().out.strip()

    file = write(tmp_path / "a.jsonl", lines(row(step=1), row(step=1)))
    assert run("send", file) == (0, "Added 2. Refused: 0.")
    assert run("gate", 1) == (0, "continue")
    write(file, lines(row(step=1), row(step=1), row(step=2), "junk"))
    assert run("send", file) == (1, "Added 1. Refused: 0.")
    assert run("gate", 2, "--once") == (4, "wait")
    override(actor=researcher, part=RunPart.objects.get(), answer="stop", reason="Enough.")
    assert run("gate", 2) == (3, "stop")

    assert run("checkpoint", 2, "second")[0] == run("parent", "live", 2, "--distilled", name="small")[0] == 0
    assert list(Checkpoint.objects.values_list("run__name", "step", "name")) == [("live", 2, "second")]
    assert list(Descent.objects.values_list("parent__name", "kind", "step")) == [("live", "distilled", 2)]
    assert run("parent", "never heard of", 2, name="third") == (1, "Added 0. Refused: 1.")


def test_a_trainer_asks_whether_its_environment_is_cleared(live_server, connect, token, environment, monkeypatch):
    client = connect(live_server.url, token, environment=environment.slug)
    monkeypatch.setenv("AUDITPLATFORM_TOKEN", token)
    command = ["cleared", "--url", live_server.url, "--run", "live", "--environment", environment.slug]
    command += ["--spool", str(client.folder / "command")]
    assert (client.is_cleared(), main(command)) == (False, 3)
    Life(environment).reach("cleared")
    assert (client.is_cleared(), main(command)) == (True, 0)
    with pytest.raises(Refused, match="does not cover"):
        client.is_cleared("another")
