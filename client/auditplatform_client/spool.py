"""What the server has not yet acknowledged, as files that appear whole or not at all. Processes may share them."""

from __future__ import annotations

import contextlib
import fcntl
import logging
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

log = logging.getLogger("auditplatform_client")

ROLLOUTS, CALL = ".jsonl", ".call"
MEMORY_BYTES = 512 * 1024 * 1024


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.waiting = folder / "waiting"
        self.refused = folder / "refused"
        for each in (folder, self.waiting, self.refused):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._in_memory: dict[str, bytes] = {}  # What a full disk would not take.
        self._clock = 0

    def add(self, content: bytes, ending: str) -> None:
        self._clock = max(self._clock + 1, time.time_ns())
        name = f"{self._clock:020d}-{uuid.uuid4().hex}{ending}"
        try:
            write_whole(self.waiting / name, content)
        except OSError as error:
            if sum(map(len, list(self._in_memory.values()))) + len(content) > MEMORY_BYTES:
                raise  # To go on would be to train on rollouts that nobody can audit.
            if not self._in_memory:
                log.error("%s cannot be written (%s). Rollouts wait in memory instead.", self.waiting, error.strerror)
            self._in_memory[name] = content

    def names(self) -> list[str]:
        """Oldest first."""
        try:
            on_disk = [each.name for each in self.waiting.iterdir() if each.suffix in (ROLLOUTS, CALL)]
        except (FileNotFoundError, NotADirectoryError):
            on_disk = []
        return sorted([*on_disk, *list(self._in_memory)])

    def read(self, name: str) -> bytes:
        """Empty if another process has sent it meanwhile."""
        try:
            return self._in_memory.get(name) or (self.waiting / name).read_bytes()
        except FileNotFoundError:
            return b""

    def remove(self, name: str) -> None:
        if self._in_memory.pop(name, None) is None:
            (self.waiting / name).unlink(missing_ok=True)

    @contextlib.contextmanager
    def turn_to_send(self) -> Iterator[bool]:
        """One process sends at a time. Without locks several may, and the ids keep the server from storing twice."""
        with contextlib.ExitStack() as stack:
            is_ours = True
            try:
                lock = stack.enter_context((self.folder / "lock").open("a"))
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stack.callback(fcntl.flock, lock, fcntl.LOCK_UN)  # Closing is not enough once a loader has forked.
            except OSError as error:
                is_ours = not isinstance(error, BlockingIOError)
            yield is_ours


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise
