"""Compresses transcripts on another core, while the next are read."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import zstandard

from rollouts.formats import limits

HANDFUL_BYTES = limits.MB // 2
# Many at one call need Python's lock once, and not once each.
CAN_DO_MANY = "multi_compress_to_buffer" in zstandard.backend_features


class HasBody(Protocol):
    body: bytes


class Compressor(ThreadPoolExecutor):
    """Replaces each row's body. They are all done once `finish` returns."""

    def __init__(self) -> None:
        super().__init__(1)
        self.zstd = zstandard.ZstdCompressor(level=1)
        self.handful: list[HasBody] = []
        self.size = 0
        self.jobs: list[Future[None]] = []

    def add(self, row: HasBody) -> None:
        self.handful.append(row)
        self.size += len(row.body)
        if self.size >= HANDFUL_BYTES:
            self._hand_over()

    def finish(self) -> None:
        self._hand_over()
        while self.jobs:
            self.jobs.pop().result()

    def _hand_over(self) -> None:
        if self.handful:
            self.jobs.append(self.submit(self._compress, self.handful))
        self.handful, self.size = [], 0

    def _compress(self, rows: list[HasBody]) -> None:
        if CAN_DO_MANY and len(rows[-1].body) < HANDFUL_BYTES:
            frames = self.zstd.multi_compress_to_buffer([row.body for row in rows])
            for index, row in enumerate(rows):
                row.body = frames[index].tobytes()
            return
        for row in rows:
            size, row.body = len(row.body), self.zstd.compress(row.body)
            if size < 24 * limits.MB:  # The result keeps room for the worst case, which a copy gives back.
                row.body = bytes(memoryview(row.body))
