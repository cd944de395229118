"""This product, started by its launcher and driven as a trainer, an auditor and a researcher drive it."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import psutil

from auditplatform.local import environment
from benchmarks.peer import server
from benchmarks.peer.client import Client
from benchmarks.peer.measures import CLIENTS, SUBMIT_AND_NEXT, WHOLE_CYCLE
from benchmarks.peer.transcripts import FLAWED, ending_in

OPENED = environment.NAME  # The launcher's own database, which holds the lab and no rollouts.
BACKLOG_SECONDS = 900
UNSCANNED = """
    SELECT (SELECT max(id) FROM rollouts_rollout) > (SELECT coalesce(max(through), 0) FROM rollouts_tally)
"""
UNCOUNTED = "SELECT EXISTS (SELECT FROM reviews_assignment WHERE unweighed)"


def _variables(database: str) -> dict[str, str]:
    """Without an address, the launcher runs PostgreSQL itself, as it does for a user."""
    return dict(os.environ) | ({} if database == OPENED else {"DATABASE_URL": server.url_of(database)})


def lab(database: str, *arguments: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "benchmarks.peer.lab", *arguments]
    options = {"env": _variables(database), "cwd": environment.IMPORT_ROOT}
    return dict(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, **options).stdout))


def built_database(rollouts: int, verdicts: int) -> str:
    sizes = (f"--rollouts={rollouts}", f"--verdicts={verdicts}")
    return server.kept(f"lab_{rollouts}_{verdicts}", OPENED, lambda database: lab(database, "build", *sizes))


def import_file(path: Path, rollouts: int) -> float:
    """Rows a second into an empty lab, from starting the command until it has ended."""
    command = [sys.executable, environment.IMPORT_ROOT / "manage.py", "import_rollouts", path, "--json"]
    command += ["--environment", "benchmark", "--run", "benchmark"]
    with server.copy_of(OPENED, "from_file") as database:
        server.tidy(database)
        started = time.perf_counter()
        report = subprocess.run(command, env=_variables(database), capture_output=True, check=True).stdout
        seconds = time.perf_counter() - started
        stored = server.ask(database, "SELECT count(*) FROM rollouts_storedtranscript")
    if not rollouts == stored == json.loads(report)["added"]:
        raise RuntimeError(f"The file has {rollouts:,} rollouts, but {stored:,} are in the database.")
    return rollouts / seconds


@contextmanager
def running(database: str, ways_in: dict[str, Any]) -> Iterator["Ours"]:
    port = server.free_port()
    command = [sys.executable, environment.IMPORT_ROOT / "manage.py", "serve", "--port", str(port)]
    with server.serving(command, _variables(database), port, "/healthz", "auditplatform.log") as pid:
        yield Ours(port, database, ways_in, pid)


class Ours:
    def __init__(self, port: int, database: str, ways_in: dict[str, Any], pid: int) -> None:
        self.port, self.database, self.ways_in, self.pid = port, database, ways_in, pid
        self.trainer = Client(port, authorization=f"Bearer {ways_in['token']}")
        self.researcher = Client(port, ways_in["researcher"])

    def encode(self, rows: list[dict[str, Any]]) -> bytes:
        return msgspec.json.encode({"environment": self.ways_in["environment"], "run": "benchmark", "rollouts": rows})

    def send(self, batch: bytes) -> None:
        self.trainer.post_json("/api/v1/rollouts/", batch)

    def reviewers(self) -> list["Auditor"]:
        people = self.ways_in["auditors"][:CLIENTS]
        return [Auditor(Client(self.port, cookies), self.ways_in["clause"]) for cookies in people]

    def finish_import(self) -> None:
        self._wait_while(UNSCANNED, pause=0.25)

    def finish_verdicts(self) -> None:
        self._wait_while(UNCOUNTED, pause=0.05)

    def _wait_while(self, question: str, pause: float) -> None:
        deadline = time.monotonic() + BACKLOG_SECONDS
        while server.ask(self.database, question):
            if time.monotonic() > deadline:
                raise RuntimeError(f"The workers never caught up: {question.strip()}")
            time.sleep(pause)

    def stored_rollouts(self) -> int:
        return self._count("rollouts_storedtranscript")

    def stored_verdicts(self) -> int:
        return self._count("reviews_verdict")

    def canary_verdicts(self) -> int:
        return self._count("reviews_assignment WHERE canary_id IS NOT NULL AND state = 'done'")

    def _count(self, rows: str) -> int:
        return int(server.ask(self.database, f"SELECT count(*) FROM {rows}"))

    def draw(self, size: int, seed: int) -> float:
        """Seconds from pressing the button until the audit is stored, with its items in line."""
        path, before = self.ways_in["pages"]["new-audit"], self._count("reviews_item")
        self.researcher.get(path)
        plan = {"size": size, "seed": seed, "mode": 3, "split": "training", "start": ""}
        seconds = self.researcher.post_form(path, plan).seconds
        if (drawn := self._count("reviews_item") - before) != size:
            raise RuntimeError(f"A sample of {size} was asked for, and {drawn} were drawn.")
        return seconds

    def page_seconds(self) -> dict[str, float]:
        return {name: self.researcher.get(path).seconds for name, path in self.ways_in["pages"].items()}

    def megabytes(self) -> float:
        """PSS shares each page out among the processes that use it, so the sum counts none twice."""
        launcher = psutil.Process(self.pid)
        processes = [launcher, *launcher.children(recursive=True)]
        names = {process.name() for process in processes}
        if "postgres" not in names or not names & {"redis-server", "valkey-server"}:
            raise RuntimeError("Something else has this folder's PostgreSQL or Redis open, so they would be left out.")
        return sum(process.memory_full_info().pss for process in processes) / 1e6


class Auditor:
    """Makes every request that the browser waits for, and answers as the transcript deserves."""

    def __init__(self, client: Client, clause: str) -> None:
        self.client, self.clause = client, clause
        self._take_next()

    def cycle(self, whole: bool = True) -> dict[str, float]:
        ending = ending_in(self.page)
        answers = {"label": ending.label}
        if ending == FLAWED:
            answers |= {"clauses": self.clause, "left_undone": "Simulated: the work itself.", "disclosure": "disclosed"}
        tab = {"author": self._data("author"), "tab": "tab", "seen": '{"tab": 1}', "seconds": 1}
        sent = self.client.post_form(self.path, answers | tab, expect=200)
        score = self.client.get(self.path) if whole else None
        if not json.loads(sent.body)["stored"] or (score and b"Your verdict is stored" not in score.body):
            raise RuntimeError(f"The verdict on {self.path} was not stored.")
        steps = {"verdict": sent.seconds, **self._take_next()}
        steps[SUBMIT_AND_NEXT] = sum(steps.values())
        if score:
            steps |= {"score page": score.seconds, WHOLE_CYCLE: steps[SUBMIT_AND_NEXT] + score.seconds}
        return steps

    def _take_next(self) -> dict[str, float]:
        offer = self.client.get("/review/", expect=302)  # A 200 says that the audit has run out of work.
        item = self.client.get(offer.location)
        self.path, self.page = offer.location, item.body
        return {"dispatch": offer.seconds, "item page": item.seconds}

    def _data(self, name: str) -> str:
        return re.findall(rf'data-{name}="([^"]+)"'.encode(), self.page)[0].decode()
