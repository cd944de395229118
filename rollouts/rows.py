"""Records made ready to store, in batches of bounded size."""

import ctypes
import hashlib
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import msgspec

from rollouts import marker
from rollouts.compressing import Compressor
from rollouts.formats import Record, limits, tokens
from rollouts.formats.report import environment_name, storable
from rollouts.formats.signs import Signs, examine
from rollouts.transcript import Transcript

BATCH_ROWS = 2000
BATCH_BYTES = 24 * limits.MB
M_MMAP_THRESHOLD = -3  # From malloc.h.

# An export made under a chosen reward carries the imported values among its scores, under these names.
ORIGINAL_REWARD = "original_reward (before export)"
ORIGINAL_ADVANTAGE = "original_advantage (before export)"

NO_TRANSCRIPT = Transcript([])
MARKER = marker.OPENING.encode()


class Row(msgspec.Struct, gc=False):
    record: Record  # A copy without the transcript, which is only kept compressed.
    body: bytes
    digest: bytes
    tool_calls: int
    tools: list[str]
    signs: Signs
    bug_report: marker.Written | None = None
    # Filled in when it is written.
    key: int = 0
    reward: float | None = None
    advantage: float | None = None

    @property
    def original_reward(self) -> float | None:
        return self.record.scores.get(ORIGINAL_REWARD, self.record.reward)


def batches(records: Iterable[Record], most: int | None = None) -> Iterator[list[Row]]:
    with Compressor() as compressor:
        batch: list[Row] = []
        size = 0
        for record in records:
            batch.append(_prepare(record))
            del record  # Or a huge one would still be held while the next is read.
            size += len(batch[-1].body)
            compressor.add(batch[-1])
            if len(batch) >= (most or BATCH_ROWS) or size >= BATCH_BYTES:
                compressor.finish()
                yield batch
                batch, size = [], 0
        if batch:
            compressor.finish()
            yield batch


def read_ahead(source: Iterator[list[Row]]) -> Generator[list[Row], None, None]:
    """Make the next batch in a thread while this one is stored, so that PostgreSQL works on another core meanwhile."""
    _give_back_large_blocks()
    with ThreadPoolExecutor(1) as reader:
        batch = next(source, None)
        while batch:
            # After a huge rollout, wait: storing it and reading another at once would take too much memory.
            is_huge = len(batch[-1].body) > BATCH_BYTES // 8
            coming = None if is_huge else reader.submit(next, source, None)
            yield batch
            batch.clear()
            batch = coming.result() if coming else next(source, None)


@cache
def _give_back_large_blocks() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MB for itself, which adds a fifth to a huge rollout's peak."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 4 * limits.MB)


def _prepare(record: Record) -> Row:
    """Its body is not compressed yet."""
    transcript = record.transcript
    record = msgspec.structs.replace(record, transcript=NO_TRANSCRIPT, environment=environment_name(record))
    if record.tokens is None:
        record.tokens, record.tokens_estimated = tokens.estimate(transcript.messages), True
    if len(record.group) > limits.ID_LENGTH // 2:  # An index entry has little room.
        record.group = f"{record.group[:200]}…{hashlib.sha256(record.group.encode()).hexdigest()[:16]}"

    text = msgspec.json.encode(transcript)
    scores = record.scores
    if ORIGINAL_REWARD in scores or ORIGINAL_ADVANTAGE in scores:
        scores = {name: score for name, score in scores.items() if name not in (ORIGINAL_REWARD, ORIGINAL_ADVANTAGE)}
    digest = hashlib.sha256(text)
    digest.update(msgspec.json.encode([record.step, scores], order="sorted"))
    calls = [call.name for message in transcript.messages if not message.given for call in message.tool_calls]
    tools = sorted(map(storable, set(calls))) if calls else []
    bug_report = marker.find_report(transcript.messages) if MARKER in text else None
    signs = record.signs or examine(transcript)
    return Row(record, text, digest.digest()[:16], len(calls), tools, signs, bug_report)
