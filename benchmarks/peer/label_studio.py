"""Label Studio, on loopback and with its telemetry off, through the API that its own pages call."""

import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from psycopg.conninfo import conninfo_to_dict

from auditplatform.local import environment
from auditplatform.local.site import HOST
from benchmarks.peer import server
from benchmarks.peer.client import Client
from benchmarks.peer.measures import CLIENTS, SUBMIT_AND_NEXT, WHOLE_CYCLE
from benchmarks.peer.transcripts import ENDINGS, ending_in

WORKERS = 4
LAYOUT = f"""<View>
<Paragraphs name="turns" value="$messages" layout="dialogue" nameKey="role" textKey="content"/>
<Choices name="label" toName="turns">{"".join(f'<Choice value="{one.label}"/>' for one in ENDINGS)}</Choices>
</View>"""
# Left alone, it reports to its makers and looks for updates.
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}


class Installation:
    def __init__(self, venv: Path) -> None:
        self.python = venv.absolute() / "bin" / "python"
        found = sorted(venv.absolute().glob("lib/python*/site-packages/label_studio-*.dist-info"))
        if not found or not self.python.with_name("gunicorn").exists():
            raise FileNotFoundError(f"Install label-studio and gunicorn in {venv}.")
        self.version = found[0].name.removeprefix("label_studio-").removesuffix(".dist-info")
        self.source = found[0].with_name("label_studio")

    def variables(self, database: str) -> dict[str, str]:
        address, folder = conninfo_to_dict(server.url_of(database)), str(environment.data_home() / "label-studio")
        return {
            **OFFLINE,
            **dict.fromkeys(("LABEL_STUDIO_BASE_DATA_DIR", "HOME"), folder),
            **{f"POSTGRE_{name.upper()}": str(address[name]) for name in ("host", "port", "user")},
            "POSTGRE_NAME": database,
            "PATH": os.defpath,
            "PYTHONPATH": str(self.source),
            "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
            "DJANGO_DB": "default",
            "LABEL_STUDIO_ENABLE_LEGACY_API_TOKEN": "true",
            "DEBUG": "false",
            "LOG_LEVEL": "WARNING",
        }

    def empty_database(self) -> str:
        def migrate(database: str) -> None:
            command = [self.python, "-m", "django", "migrate"]
            options = {"env": self.variables(database), "cwd": environment.data_home(), "text": True}
            if (done := subprocess.run(command, capture_output=True, **options)).returncode:
                raise RuntimeError(f"Label Studio could not migrate:\n{done.stderr[-2000:]}")

        return server.kept(f"label_studio_{self.version.replace('.', '_')}", "template1", migrate)

    @contextmanager
    def running(self) -> Iterator["LabelStudio"]:
        with server.copy_of(self.empty_database(), "peer") as database:
            port = server.free_port()
            options = f"--preload --no-control-socket --workers {WORKERS} --timeout 300 --bind {HOST}:{port}"
            command = [self.python.with_name("gunicorn"), "core.wsgi:application", *options.split()]
            with server.serving(command, self.variables(database), port, "/health/", "label-studio.log"):
                yield LabelStudio(port, database)


class LabelStudio:
    def __init__(self, port: int, database: str) -> None:
        self.port, self.database = port, database
        self.owner = self._sign_up()
        project = {"title": "benchmark", "label_config": LAYOUT, "maximum_annotations": 1}
        made = self.owner.post_json("/api/projects/", json.dumps(project).encode(), expect=201)
        self.project = f"/api/projects/{json.loads(made.body)['id']}"

    def _sign_up(self) -> Client:
        browser = Client(self.port)
        browser.get("/user/signup/")
        account = {"email": f"simulated-{secrets.token_hex(4)}@example.org", "password": secrets.token_hex(12)}
        browser.post_form("/user/signup/", account | {"how_find_us": "Search engine"})
        token = json.loads(browser.get("/api/current-user/token").body)["token"]
        return Client(self.port, authorization=f"Token {token}")

    def encode(self, rows: list[dict[str, Any]]) -> bytes:
        return msgspec.json.encode([{"data": row} for row in rows])

    def send(self, batch: bytes) -> None:
        self.owner.post_json(f"{self.project}/import", batch, expect=201)

    def reviewers(self) -> list["Annotator"]:
        return [Annotator(self._sign_up(), self.project) for _ in range(CLIENTS)]

    def finish_import(self) -> None:
        """It does all its work inside requests."""

    def finish_verdicts(self) -> None:
        """Likewise."""

    def stored_rollouts(self) -> int:
        return int(server.ask(self.database, "SELECT count(*) FROM task"))

    def stored_verdicts(self) -> int:
        return int(server.ask(self.database, "SELECT count(*) FROM task_completion"))


class Annotator:
    def __init__(self, client: Client, project: str) -> None:
        self.client, self.project = client, project
        self._take_next()

    def cycle(self, whole: bool = True) -> dict[str, float]:
        choice = {"from_name": "label", "to_name": "turns", "type": "choices", "value": {"choices": [self.label]}}
        annotation = {"result": [choice], "lead_time": 1.0}
        if lock := self.task.get("unique_lock_id"):
            annotation["unique_id"] = lock
        path = f"/api/tasks/{self.task['id']}/annotations/"
        steps = {"verdict": self.client.post_json(path, json.dumps(annotation).encode(), expect=201).seconds}
        steps["dispatch"] = self._take_next()
        return steps | dict.fromkeys((SUBMIT_AND_NEXT, WHOLE_CYCLE), sum(steps.values()))

    def _take_next(self) -> float:
        reply = self.client.get(f"{self.project}/next/")
        self.task, self.label = json.loads(reply.body), ending_in(reply.body).label
        return reply.seconds
