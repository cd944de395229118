"""The site's own processes: gunicorn, a Celery worker for each queue, and beat."""

import errno
import http.client
import os
import signal
import socket
import subprocess
import sys
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from auditplatform.local import LaunchError, environment
from auditplatform.local.fork import Fork
from auditplatform.local.lifetime import if_killed, wait_for

HOST = "127.0.0.1"
# With threads, gunicorn's timeout watches the process and not the request, so a slow upload is never cut off.
WEB = (
    "gunicorn auditplatform.wsgi --preload --workers 2 --threads 8 --no-control-socket --log-level warning"
    " --config python:auditplatform.web_workers"
)
# A child that a job has swollen is replaced.
WORKER = (
    "celery --quiet --app auditplatform.celery worker --queues {0} --hostname {0}@%h --concurrency {1}"
    " --max-memory-per-child 300000 --without-gossip --without-mingle --without-heartbeat"
)
# By the names of their services in docker-compose.yml.
COMMANDS = {
    "web": WEB,
    "worker": WORKER.format("dispatch", 2),
    "worker-imports": WORKER.format("imports", 2),
    "worker-upkeep": WORKER.format("upkeep", 2),
    # This scheduler keeps no file that a kill could corrupt.
    "beat": "celery --quiet --app auditplatform.celery beat --scheduler celery.beat:Scheduler",
}
SHARED_BY_WORKERS = ("celery.bin.celery", "celery.apps.worker", "celery.worker.consumer", "kombu.transport.redis")
# It is about pickled messages, and ours are JSON.
ROOT_WARNING = "You're running the worker with superuser"

START_SECONDS = 120
STOP_SECONDS = 5
# A process that dies younger than this would only die again.
SETTLED_SECONDS = 20


def claim_port(port: int) -> socket.socket:
    """Bound here and handed to gunicorn, so that a taken port is reported before anything has started."""
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((HOST, port))
    except (OSError, OverflowError) as error:
        listener.close()
        taken = isinstance(error, OSError) and error.errno == errno.EADDRINUSE
        problem = "is already in use" if taken else f"cannot be used ({error})"
        raise LaunchError(f"Port {port} {problem}. Choose another with --port N, or with PORT=N after make.") from error
    return listener


class Process:
    """A Python program and its children, in a process group that does not outlive the launcher."""

    child: "subprocess.Popen[bytes] | Fork"

    def __init__(
        self, name: str, command: str, variables: Mapping[str, str] | None, pass_fds: Sequence[int] = ()
    ) -> None:
        self.name = name
        self.command = command
        self.variables = variables
        self.pass_fds = pass_fds
        self.guard = ExitStack()
        self.start()

    def start(self) -> None:
        self.started = time.monotonic()
        if self.variables is None:
            self.child = Fork(self.command.split(), self.pass_fds)
        else:
            self.child = subprocess.Popen(
                [sys.executable, "-m", *self.command.split()],
                cwd=environment.IMPORT_ROOT,
                env=self.variables,
                stdin=subprocess.DEVNULL,
                pass_fds=self.pass_fds,
                start_new_session=True,
            )
        self.guard.enter_context(if_killed("kill", "-s", "KILL", "--", f"-{self.child.pid}"))

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS says the latter of a group that has ended.
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()
        self.guard.close()

    def revive(self) -> None:
        if (status := self.child.poll()) is None:
            return
        if status >= 0 and time.monotonic() - self.started < SETTLED_SECONDS:
            raise LaunchError(f"{self.name} stopped with exit code {status}. See its output above.")
        print(f"{self.name} stopped. Starting it again.", file=sys.stderr)
        self.kill()
        self.start()


class Site:
    def __init__(self, port: int) -> None:
        self.port = port
        self.url = f"http://{HOST}:{port}"
        self.processes: dict[str, Process] = {}

    def revive(self) -> None:
        for process in self.processes.values():
            process.revive()

    def answers(self) -> bool:
        self.revive()
        connection = http.client.HTTPConnection(HOST, self.port, timeout=5)
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False
        finally:
            connection.close()

    def stop(self) -> None:
        """Work that is still running after a moment's grace is cut short: the next sweep takes it up again."""
        children = [process.child for process in self.processes.values()]
        try:
            for child in children:
                child.terminate()
            wait_for(lambda: all(child.poll() is not None for child in children), seconds=STOP_SECONDS)
        finally:
            for process in self.processes.values():
                process.kill()


@contextmanager
def running_site(
    listener: socket.socket, variables: Mapping[str, str] | None = os.environ, commands: Mapping[str, str] = COMMANDS
) -> Iterator[Site]:
    """Enters once the site answers. With None for `variables`, its processes are copies of this one."""
    site = Site(listener.getsockname()[1])
    home = {"AUDITPLATFORM_HOME": str(environment.data_home())}  # It may have been given as a relative path.
    if variables is None:
        os.environ.update(home)
        warnings.filterwarnings("ignore", ROOT_WARNING)
        for module in SHARED_BY_WORKERS:
            import_module(module)
    else:
        variables = {"PYTHONWARNINGS": f"ignore:{ROOT_WARNING}", **variables, **home}
    descriptor = listener.fileno()
    try:
        for name, command in commands.items():
            if name == "web":
                site.processes[name] = Process(name, f"{command} --bind fd://{descriptor}", variables, [descriptor])
            else:
                site.processes[name] = Process(name, command, variables)
        if not wait_for(site.answers, seconds=START_SECONDS):
            raise LaunchError(f"The site did not answer at {site.url}/healthz.")
        yield site
    finally:
        site.stop()
