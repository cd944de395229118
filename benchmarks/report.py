"""What the benchmarks of the methods print: Markdown tables, and targets that set the exit status."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    measured: float
    limit: float

    @property
    def met(self) -> bool:
        return self.measured <= self.limit


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], *, labels: int = 1) -> None:
    """The first `labels` columns are words, and the rest figures."""
    rule = ["---"] * labels + ["--:"] * (len(header) - labels)
    for row in (header, rule, *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def check(targets: Sequence[Target]) -> int:
    """Prints each target, and returns the exit status."""
    rows = [(one.name, f"{one.measured:.3g}", f"{one.limit:g}", "pass" if one.met else "FAIL") for one in targets]
    print_table(("Target", "Measured", "At most", "Result"), rows)
    return 0 if all(one.met for one in targets) else 1


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("write a whole number from 1 up")
    return int(text)


def seeded_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=count, default=1)
    return parser
