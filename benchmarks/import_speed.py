"""Times `auditplatform import_rollouts`, and measures its memory. docs/reference/measurements.md gives the method.

python benchmarks/import_speed.py [--rows N] [--repeats N] [--cases jsonl,array,parquet,huge]
"""

import argparse
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from auditplatform.local.environment import database_url, with_database
from auditplatform.local.services import running_services

ROOT = Path(__file__).resolve().parents[1]
ROW_BYTES = 6000
HUGE_BYTES, HUGE_ROWS = 50_000_000, 5
GROUP, STEP = 8, 512
MB = 1024 * 1024


class Prose:
    """Made-up words with a language's frequencies. It compresses a little worse than English, to about 45%."""

    def __init__(self) -> None:
        self.random = random.Random(0)
        letters = "eeeeeeetttttaaaaaooooiiiinnnnsssshhhrrrddllcumwfgypbvk"
        vocabulary = [
            "".join(self.random.choices(letters, k=self.random.randint(1, 3) + rank.bit_length() // 2))
            for rank in range(20_000)
        ]
        words = self.random.choices(vocabulary, [1 / (rank + 2) for rank in range(len(vocabulary))], k=1_500_000)
        gaps = self.random.choices([" ", ", ", ". ", ".\n\n", ' "', "’s "], [850, 70, 50, 15, 10, 5], k=len(words))
        # Far longer than the compressor's window, so that a huge rollout gains nothing by repeating it.
        self.pool = "".join(itertools.chain.from_iterable(zip(words, gaps, strict=True)))

    def text(self, length: int) -> str:
        if length >= len(self.pool):
            return (self.pool * (length // len(self.pool) + 1))[:length]
        start = self.random.randrange(len(self.pool) - length)
        return self.pool[start : start + length]


def rollouts(count: int, size: int = ROW_BYTES) -> Iterator[dict[str, Any]]:
    """Grouped, scored rollouts in which the AI calls a tool once."""
    prose = Prose()
    for number in range(count):
        unit = int((size - 350) / 10.2 * (prose.random.uniform(0.8, 1.2) if size == ROW_BYTES else 1))
        call = {"name": "search", "arguments": json.dumps({"query": prose.text(40)})}
        yield {
            "id": f"{prose.random.getrandbits(64):016x}",
            "step": number // STEP,
            "group": f"task-{number // GROUP}",
            "reward": round(prose.random.random(), 3),
            "scores": {"correct": float(number % 3 == 0), "format": round(prose.random.random(), 3)},
            "messages": [
                {"role": "user", "content": prose.text(2 * unit)},
                {"role": "assistant", "content": prose.text(unit), "tool_calls": [{"id": "c1", "function": call}]},
                {"role": "tool", "tool_call_id": "c1", "content": prose.text(3 * unit)},
                {"role": "assistant", "content": prose.text(4 * unit)},
            ],
        }


def write_lines(path: Path, count: int, size: int = ROW_BYTES) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rollouts(count, size))


def write_huge(path: Path, count: int) -> None:
    write_lines(path, count, HUGE_BYTES)


def write_array(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{',' if n else '['}{json.dumps(row)}" for n, row in enumerate(rollouts(count)))
        file.write("]")


def write_parquet(path: Path, count: int) -> None:
    """In one row group, as pandas and pyarrow write up to a million rows."""
    import pyarrow
    import pyarrow.parquet

    rows, tables = rollouts(count), []
    while chunk := list(itertools.islice(rows, 5000)):
        tables.append(pyarrow.Table.from_pylist(chunk))
    pyarrow.parquet.write_table(pyarrow.concat_tables(tables), path)


CASES: dict[str, tuple[str, str, Callable[[Path, int], None]]] = {
    "jsonl": ("JSON Lines", "rollouts.jsonl", write_lines),
    "array": ("One JSON array", "rollouts.json", write_array),
    "parquet": ("Parquet", "rollouts.parquet", write_parquet),
    "huge": ("50-MB rollouts", "huge.jsonl", write_huge),
}


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: float


def command(url: str, *arguments: str) -> tuple[str, Timing]:
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, str(ROOT / "manage.py"), *arguments],
        env=os.environ | {"DATABASE_URL": url},
        stdout=subprocess.PIPE,
        text=True,
    )
    assert process.stdout
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments[0]} failed: {output}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return output, Timing(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak)


@contextmanager
def database(server: str, name: str, template: str = "template1") -> Iterator[str]:
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield with_database(server, name)
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def measure(server: str, template: str, folder: Path, case: str, count: int, repeats: int) -> Timing:
    title, name, write = CASES[case]
    path = folder / name
    # A child's peak memory starts from its parent's, so this process must stay small.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(write, path, count).result()
    timings = []
    for _ in range(repeats):
        with database(server, f"{template}_run", template) as url:
            output, timing = command(url, "import_rollouts", str(path), "--environment", "b", "--run", "b", "--json")
        if json.loads(output)["added"] != count:
            sys.exit(f"Not every rollout was added: {output}")
        timings.append(timing)
    seconds, cpu_seconds, peaks = zip(*timings, strict=True)
    result = Timing(statistics.median(seconds), statistics.median(cpu_seconds), max(peaks))
    cells = [
        *(title, f"{count:,}", f"{path.stat().st_size / MB:,.0f} MB"),
        f"{result.seconds:.1f} ({min(seconds):.1f}–{max(seconds):.1f})",
        *(f"{result.cpu_seconds:.1f}", f"{count / result.seconds:,.{0 if count > 100 else 1}f}"),
        f"{result.peak_bytes / MB:.0f} MB",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    path.unlink()
    return result


@contextmanager
def postgres(folder: Path) -> Iterator[str]:
    """The server in DATABASE_URL, or else a private one, as the product starts it."""
    os.environ["AUDITPLATFORM_HOME"] = str(folder / "home")
    os.environ.setdefault("AUDITPLATFORM_PROGRAMS", str(Path(sys.prefix, "programs")))
    with running_services():
        yield os.environ.get("DATABASE_URL") or with_database(database_url(), "postgres")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times import_rollouts, and measures its memory.")
    parser.add_argument("--rows", type=int, default=200_000, help="JSON Lines is also timed on a tenth of this.")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cases", type=lambda text: text.split(","), default=list(CASES), help=",".join(CASES))
    options = parser.parse_args()
    if options.rows < 10 or options.repeats < 1 or not set(options.cases) <= set(CASES):
        parser.error(f"Give at least 10 rows and 1 repeat, and cases among {', '.join(CASES)}.")

    folder, template = Path(tempfile.mkdtemp(prefix="benchmark-")), f"benchmark_{os.getpid()}"
    folder.chmod(0o755)  # Under root, PostgreSQL runs as another user.
    try:
        with postgres(folder) as server, database(server, template) as url:
            command(url, "migrate")
            print("| File | Rollouts | Size | Seconds (range) | CPU seconds | Rollouts a second | Peak memory |")
            print("| --- | --: | --: | --: | --: | --: | --: |")
            counts = {"jsonl": [options.rows // 10, options.rows], "huge": [HUGE_ROWS]}
            timed = partial(measure, server, template, folder, repeats=options.repeats)
            results = {case: [timed(case, n) for n in counts.get(case, [options.rows])] for case in options.cases}
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    if "jsonl" in results:
        small, large = results["jsonl"]
        print(
            f"\nTen times the rows take {large.seconds / small.seconds:.1f} times as long, "
            f"and {large.cpu_seconds / small.cpu_seconds:.1f} times the CPU time."
        )


if __name__ == "__main__":
    main()
