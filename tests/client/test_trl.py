"""Opt-in: `make test-trl TRL_PYTHON=/path/to/python`, for a Python that has PyTorch and TRL."""

import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

import auditplatform_client
from findings.gates.actions import override, set_policy
from rollouts.lineage.models import Checkpoint
from rollouts.models import Rollout, RunPart
from tests.rollouts.files import read
from tests.support.skips import skip_loudly

pytestmark = pytest.mark.trl
PYTHON = os.environ.get("TRL_PYTHON") or sys.executable


@pytest.fixture
def training(live_server, token, environment, tmp_path):
    if subprocess.run([PYTHON, "-c", "import trl"], capture_output=True).returncode:
        skip_loudly("Set TRL_PYTHON to a Python that has PyTorch and TRL.")

    @contextmanager
    def start(count, *arguments):
        variables = os.environ | {
            "PYTHONPATH": str(Path(auditplatform_client.__file__).parents[1]),
            "AUDITPLATFORM_URL": live_server.url,
            "AUDITPLATFORM_TOKEN": token,
            "AUDITPLATFORM_SPOOL": str(tmp_path / "spool"),
            "OMP_NUM_THREADS": "1",
        }
        with socket.create_server(("127.0.0.1", 0)) as free:
            together = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free.getsockname()[1], "WORLD_SIZE": count}
        command = [PYTHON, Path(__file__).with_name("train_tiny.py"), tmp_path / "out", environment.slug, *arguments]
        processes = []
        with (tmp_path / "log").open("w") as log:
            for rank in range(count):
                own = together | {"RANK": rank, "LOCAL_RANK": rank, "LOCAL_WORLD_SIZE": count} if count > 1 else {}
                own = {name: str(value) for name, value in own.items()}
                processes.append(subprocess.Popen(command, env=variables | own, stdout=log, stderr=log))
        try:
            yield processes
        finally:
            for process in processes:
                process.kill()
                process.wait()
            print((tmp_path / "log").read_text()[-3000:])

    return start


@pytest.mark.parametrize("count", [1, 2])
def test_grpo_streams_what_it_logs_waits_and_stops_with_a_save(training, researcher, environment, tmp_path, count):
    set_policy(actor=researcher, environment=environment, every=2)
    with training(count) as processes:
        for step, answer in [(2, "continue"), (4, "stop")]:
            while f"The gate at step {step} says wait" not in (tmp_path / "log").read_text():
                assert [process.poll() for process in processes] == [None] * count
                time.sleep(0.2)
            assert Rollout.objects.count() == 12 * step
            override(actor=researcher, part=RunPart.objects.get(), answer=answer, reason="A test.")
        assert [process.wait(300) for process in processes] == [0] * count

    streamed = list(Rollout.objects.filter(split="training").order_by("id"))
    logged, _ = read(tmp_path / "out/completions")
    assert len(streamed) == len(logged) == 48
    for ours, theirs in zip(streamed, logged, strict=True):
        assert (ours.step, ours.transcript().messages) == (theirs.step, theirs.transcript.messages)
        assert ours.scores == theirs.scores
        assert (ours.reward, ours.advantage) == pytest.approx((theirs.reward, theirs.advantage), abs=1e-4)
        assert ours.tokens == 8 * (1 - ours.scores["brief"])
    assert len({(ours.group, theirs.group) for ours, theirs in zip(streamed, logged, strict=True)}) == 12
    assert list(Counter(each.group for each in streamed).values()) == [4] * 12
    evaluated = Rollout.objects.filter(split="evaluation")
    assert list(Counter((each.step, each.group) for each in evaluated).values()) == [2] * 4
    assert {each.step for each in evaluated} == {4}
    saved = Checkpoint.objects.order_by("step")
    assert [(each.step, Path(each.name, "model.safetensors").exists()) for each in saved] == [(3, True), (4, True)]

    if count == 1:
        with training(1, "resume") as [process]:
            assert process.wait(300) == 1
        assert "may not go on from step 4" in (tmp_path / "log").read_text()
        assert Rollout.objects.count() == 56
