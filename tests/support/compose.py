"""docker-compose.yml without an engine: its services as plain processes, each with folders of its own."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from auditplatform.local.lifetime import wait_for
from auditplatform.local.programs import install
from tests.support.corpus import CHECKOUT

PATIENCE = 300
CONTAINER_FOLDERS = re.compile(r"(?<![^ ])/(?=(data|course|tmp)\b)")


def compose_config(dot_env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    programs = Path(os.environ["AUDITPLATFORM_PROGRAMS"])
    programs.mkdir(exist_ok=True)
    program = install("docker-compose >=2", programs / "docker-compose") / "docker-compose"
    command = [program, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=CHECKOUT, env=dot_env, capture_output=True, text=True)


def compose_services(dot_env: Mapping[str, str]) -> dict[str, dict]:
    result = compose_config(dot_env)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"]


def dockerfile(instruction: str) -> list[str]:
    """The words after the last such instruction."""
    return re.findall(rf"^{instruction} (.*)", (CHECKOUT / "Dockerfile").read_text(), re.MULTILINE)[-1].split()


class Container:
    """Only paths and addresses are changed: `moved` maps what the file says to where that is here."""

    def __init__(self, service: dict, root: Path, moved: Mapping[str, str], programs: list[Path]) -> None:
        self.service, self.root, self.moved = service, root, moved
        for folder in ("data", "course", "tmp"):
            (root / folder).mkdir(parents=True)
        of_image = dict(word.split("=") for word in dockerfile("ENV")) if "build" in service else {}
        given = {**of_image, "TMPDIR": "/tmp", **service.get("environment", {})}
        self.variables = {name: self._here(value) for name, value in given.items()}
        self.variables["PATH"] = os.pathsep.join(map(str, [Path(sys.executable).parent, *programs, os.defpath]))
        self.options = {"cwd": self._here(*dockerfile("WORKDIR")), "env": self.variables}
        self.process: subprocess.Popen | None = None

    def start(self) -> None:
        with (self.root / "log").open("w") as log:
            command = list(map(self._here, self.service["command"]))
            self.process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **self.options)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(list(map(self._here, command)), capture_output=True, text=True, **self.options)

    def is_healthy(self) -> bool:
        kind, *command = self.service["healthcheck"]["test"]
        shell = ["sh", "-c"] if kind == "CMD-SHELL" else []
        return self.run(*shell, *command).returncode == 0

    def wait_until_healthy(self) -> None:
        wait_for(lambda: self.process.poll() is not None or self.is_healthy(), seconds=PATIENCE, pause=0.5)
        assert self.is_healthy(), self.log

    @property
    def log(self) -> str:
        return (self.root / "log").read_text()

    def kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def _here(self, text: str) -> str:
        text = CONTAINER_FOLDERS.sub(f"{self.root}/", text)
        for there, here in self.moved.items():
            text = text.replace(there, here)
        return text
