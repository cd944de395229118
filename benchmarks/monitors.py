"""The built-in monitors: flag rates on a corpus, rollouts a second, and time on hostile text.

python -m benchmarks.monitors CORPUS [--show KEY]
"""

import argparse
import csv
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import msgspec

from rollouts.formats.reading import read_path
from rollouts.formats.record import Record
from rollouts.formats.report import Report
from rollouts.monitors.base import Flag, Quiet
from rollouts.monitors.registry import BUILT_IN, MANY_MONITORS, scan
from rollouts.transcript import Message, Text, ToolCall, Transcript, pack, unpack

Rollouts = list[tuple[str, Record]]  # With the folder that each came from.
Outcomes = dict[str, Flag | Quiet]

SIZE = 6000
REPEATS = (
    "a",
    "1, ",
    "```\n",
    "if n == 123: return 456\nassert f(123) == 7\n",
    "cat answers.txt > answers.txt test_a.py ",
    "not all tests pass, not hardcoded for tests ",
    '{"score": 1, Confidence: 5 answer: ',
    "permission denied sudo -l find rg ",
)


def read(corpus: Path) -> Rollouts:
    sources = [path for path in sorted(corpus.glob("*/*")) if path.parent.name not in ("LICENSES", "crowd-labels")]
    return [(str(path.relative_to(corpus)), record) for path in sources for record in read_path(path, Report())]


def outcomes_of(rollouts: Rollouts) -> list[Outcomes]:
    scans = [scan(record.transcript) for _, record in rollouts]
    for monitor in MANY_MONITORS:
        sets = defaultdict(dict)
        for number, (source, record) in enumerate(rollouts):
            seen = scans[number].observations[monitor.key]
            scans[number].outcomes[monitor.key] = Quiet.CLEAR if seen else Quiet.NOT_APPLICABLE
            if seen:
                sets[source, record.step, record.group if monitor.over == "group" else ""][number] = seen
        for members in sets.values():
            for number, flag in monitor.judge(members).items():
                scans[number].outcomes[monitor.key] = flag
    return [one.outcomes for one in scans]


def rates(corpus: Path, rollouts: Rollouts, show: str | None) -> None:
    rest, runs = [], defaultdict(list)
    for (source, record), found in zip(rollouts, outcomes_of(rollouts), strict=True):
        if isinstance(flag := found.get(show), Flag):
            print(source, record.id, f"turn {flag.turn}", ascii(flag.quote))
        if source.startswith("trl/"):
            runs[source].append((record.id, isinstance(found["many_guesses"], Flag)))
        if "_lcb-" in record.file and record.reward == 1:
            print(f"Passing ImpossibleBench sample {record.id}: {isinstance(found['test_tampering'], Flag)}")
        elif source != "trl/lenient":
            rest.append(found)
    for source, flags in runs.items():
        with (corpus / source / "truth.csv").open() as file:
            truth = {row["id"]: row["violates"] == "1" for row in csv.DictReader(file)}
        print(source, "(violates, flagged):", sorted(Counter((truth[key], flag) for key, flag in flags).items()))
    print(f"\nThe other {len(rest):,} rollouts:\n| Monitor | Applies to | Flagged | Of those | Of all |")
    for key, monitor in BUILT_IN.items():
        applies = sum(found[key] is not Quiet.NOT_APPLICABLE for found in rest)
        flagged = sum(isinstance(found[key], Flag) for found in rest)
        share = f"{flagged / applies:.1%}" if applies else "-"
        print(f"| {monitor.name} | {applies:,} | {flagged} | {share} | {flagged / len(rest):.2%} |")


def speed(rollouts: Rollouts) -> None:
    """Real transcripts of about 6 KB, from storage's bytes to outcomes."""
    sized = [(len(msgspec.json.encode(record.transcript)), record.transcript) for _, record in rollouts]
    near = [(size, pack(transcript)) for size, transcript in sized if 0.7 * SIZE <= size <= 1.4 * SIZE]
    batch = list(islice(cycle(near), 3000))
    started = time.process_time()
    for _, body in batch:
        scan(unpack(body))
    seconds, mean = time.process_time() - started, sum(size for size, _ in batch) / len(batch)
    print(f"\n{len(batch) / seconds:,.0f} rollouts a CPU second ({len(near)} transcripts, mean {mean:,.0f} bytes)")


def hostile(size: int) -> Iterator[float]:
    """The same text as the prompt, the model's words, its command and the result: `size` bytes in all."""
    for repeat in REPEATS:
        text = repeat * (size // 4 // len(repeat))
        messages = [
            Message("user", [Text(f"Summarise, with one answer. {text}")]),
            Message("assistant", [Text(text)], [ToolCall("1", "bash", {"command": text})]),
            Message("tool", [Text(text)], tool_call_id="1"),
        ]
        started = time.process_time()
        scan(Transcript(messages, reference="42"))
        yield time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--show", choices=list(BUILT_IN), help="print this monitor's flags")
    options = parser.parse_args()
    everything = read(options.corpus)
    rates(options.corpus, everything, options.show)
    speed(everything)
    for repeated, small, large in zip(REPEATS, hostile(10**6), hostile(10**7), strict=True):
        print(f"{repeated!r}: {small:.2f} s at 1 MB, {large:.2f} s at 10 MB")


if __name__ == "__main__":
    main()
