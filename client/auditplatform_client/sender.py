"""Empties the spool into the server. A file goes only once each of its rows is acknowledged, or kept as refused."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from auditplatform_client.server import TOO_LARGE, CallFailed, Refused, Server, Unreachable
from auditplatform_client.spool import CALL, Spool, write_whole

log = logging.getLogger("auditplatform_client")

BATCH_ROWS = 500  # A receipt lists 1,000 problems at most.
BATCH_BYTES = 4 * 1024 * 1024
SERVER_ERROR, BAD_TOKEN = 500, 401
ERRORS_IN_A_ROW = 3


class Line(NamedTuple):
    file: str
    number: int
    text: bytes


class Sender:
    def __init__(self, server: Server, spool: Spool, run: str) -> None:
        self.server, self.spool, self.run = server, spool, run
        self.added = self.refused = 0
        self._suspects: set[str] = set()  # Files of a batch that the server failed on. They go last, one by one.
        self._said: set[str] = set()

    def send_all(self) -> None:
        """Raises CallFailed if something has to stay for another try."""
        with self.spool.turn_to_send() as is_ours:
            if not is_ours:
                return
            errors: list[CallFailed] = []
            in_a_row = 0
            for files in self._batches():
                try:
                    self._send_files(files)
                    in_a_row = 0
                except Unreachable as error:
                    self._suspects.update(files if error.status == SERVER_ERROR else ())
                    in_a_row += 1
                    if error.status != SERVER_ERROR or in_a_row == ERRORS_IN_A_ROW:
                        raise
                    errors.append(error)
            if errors:
                raise errors[0]

    def _batches(self) -> Iterator[dict[str, list[bytes]]]:
        names = self.spool.names()
        self._suspects &= set(names)
        alone = sorted((name for name in names if name in self._suspects or name.endswith(CALL)), key=self._is_suspect)
        files: dict[str, list[bytes]] = {}
        rows = size = 0
        for name in sorted(set(names) - set(alone)):
            content = self.spool.read(name)
            lines = content.splitlines()
            if files and (rows + len(lines) > BATCH_ROWS or size + len(content) > BATCH_BYTES):
                yield files
                files, rows, size = {}, 0, 0
            files[name], rows, size = lines, rows + len(lines), size + len(content)
        if files:
            yield files
        for name in alone:
            yield {name: self.spool.read(name).splitlines()}

    def _is_suspect(self, name: str) -> bool:
        return name in self._suspects

    def _send_files(self, files: dict[str, list[bytes]]) -> None:
        by_environment: dict[str, list[Line]] = {}
        for line in (Line(name, *each) for name, lines in files.items() for each in enumerate(lines)):
            try:
                row = json.loads(line.text)
                place = str(row["path" if line.file.endswith(CALL) else "environment"])
            except (ValueError, KeyError, TypeError):
                self._keep(line, "This line of the spool is damaged.")
                continue
            if line.file.endswith(CALL):
                self._send_call(line, place, json.dumps(row.get("body")).encode())
            else:
                by_environment.setdefault(place, []).append(line)
        for environment, lines in by_environment.items():
            self._send_rollouts(environment, lines)
        for name in files:
            self.spool.remove(name)

    def _send_call(self, line: Line, path: str, body: bytes) -> None:
        try:
            self.server.call(path, body)
        except Refused as error:
            if error.status == BAD_TOKEN:
                raise
            self._keep(line, str(error))

    def _send_rollouts(self, environment: str, lines: list[Line]) -> None:
        head = json.dumps({"environment": environment, "run": self.run})[:-1].encode()
        body = head + b', "rollouts": [' + b",".join(line.text for line in lines) + b"]}"
        try:
            receipt = self.server.call("rollouts/", body, expect="problems")
        except Refused as error:
            if error.status == BAD_TOKEN:
                raise
            if error.status in (400, TOO_LARGE) and len(lines) > 1:  # One row may be to blame.
                self._send_rollouts(environment, lines[: len(lines) // 2])
                self._send_rollouts(environment, lines[len(lines) // 2 :])
            else:
                for line in lines:
                    self._keep(line, str(error))
            return
        self.added += receipt["added"]
        for problem in receipt["problems"]:
            for line in lines if problem["index"] is None else [lines[problem["index"]]]:
                self._keep(line, problem["message"])
        for warning in receipt["warnings"]:
            self._say_once(f"The server warns: {warning!r}")

    def _keep(self, line: Line, reason: str) -> None:
        name = Path(line.file)
        kept = self.spool.refused / f"{name.stem}-{line.number:03d}{name.suffix}"
        write_whole(kept.with_suffix(".txt"), reason.encode(errors="backslashreplace") + b"\n")
        write_whole(kept, line.text + b"\n")
        self.refused += 1
        self._say_once(f"Refused, and kept in {self.spool.refused}: {reason!r}")

    def _say_once(self, message: str) -> None:
        if message not in self._said and len(self._said) < 100:
            self._said.add(message)
            log.warning("%s", message)
