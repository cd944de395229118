"""Measures this product's speed beside Label Studio's, in one run. docs/benchmarks.md gives the method.

python -m benchmarks.peer --peer-venv PATH [--work FOLDER] [--rows import,review,scale,draw,memory]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from auditplatform.local.lifetime import interrupt_on_signals
from auditplatform.local.services import running_services
from benchmarks.peer import measures, ours, server, transcripts
from benchmarks.peer.label_studio import Installation
from benchmarks.peer.results import HEADER, LARGE, OURS, PEER, SAMPLES, SMALL, Results, judge, rows, spread
from benchmarks.report import count, print_table

ROWS = ("import", "review", "scale", "draw", "memory")
SMALL_RUN = 10_000
IDLE_SECONDS = 15  # Long enough for every sweep to have run.
SETTINGS = ("server_version", "fsync", "synchronous_commit", "shared_buffers", "max_wal_size")


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-venv", type=Path, help="where label-studio and gunicorn are installed")
    parser.add_argument("--work", type=Path, help="keeps the logs, and the databases that a later run can start from")
    parser.add_argument("--prepare", action="store_true", help="only build those databases")
    parser.add_argument("--rows", type=lambda text: set(text.split(",")), default=set(ROWS), help=",".join(ROWS))
    parser.add_argument("--rollouts", type=count, default=100_000, help="that both products are given")
    parser.add_argument("--large", type=count, default=1_000_000, help="rollouts, with a tenth as many verdicts")
    parser.add_argument("--repeats", type=count, default=3)
    parser.add_argument("--seconds", type=count, default=12, help="of reviewing, for each figure and repeat")
    parser.add_argument("--json", type=Path, default=Path(tempfile.gettempdir(), "auditplatform-peer.json"))
    options = parser.parse_args(arguments)
    if not options.rows <= set(ROWS):
        parser.error(f"choose rows among {', '.join(ROWS)}")
    if options.large % SMALL_RUN or options.rollouts < max(2000, options.repeats):
        parser.error(f"--large takes a multiple of {SMALL_RUN:,}, and --rollouts 2,000 or more")
    if options.prepare and not options.work:
        parser.error("--prepare needs --work, to keep what it builds")
    options.peer, options.verdicts = None, options.large // 10
    if options.rows & {"import", "review"}:
        if not options.peer_venv:
            parser.error("the rows import and review need --peer-venv")
        try:
            options.peer = Installation(options.peer_venv)
        except FileNotFoundError as error:
            parser.error(str(error))
    return options


def idle_memory(options: argparse.Namespace, results: Results, ways_in: dict[str, object]) -> None:
    for _ in range(options.repeats):
        with ours.running(ours.OPENED, ways_in) as site:
            site.researcher.get("/")
            time.sleep(IDLE_SECONDS)
            results.add(OURS, {"memory": site.megabytes()})


def from_a_file(options: argparse.Namespace, results: Results) -> None:
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        transcripts.write_file(path := Path(folder, "rollouts.jsonl"), options.rollouts)
        for _ in range(options.repeats):
            results.add(OURS, {"import of a file": ours.import_file(path, options.rollouts)})


def side_by_side(options: argparse.Namespace, results: Results) -> None:
    """One product runs at a time. Each repeat of the import through the API brings its share of the transcripts."""
    ends = [options.rollouts * share // options.repeats for share in range(options.repeats + 1)]

    def import_all(side: str, product: measures.Product) -> None:
        empty = server.ask(product.database, "SELECT pg_database_size(current_database())")
        for first, end in pairwise(ends):
            results.add(side, measures.importing(product, range(first, end)))
        server.tidy(product.database)
        size = server.ask(product.database, "SELECT pg_database_size(current_database())") - empty
        results.add(side, {"bytes a rollout": size / options.rollouts})

    def review(side: str, product: measures.Product) -> None:
        server.tidy(product.database)
        reviewers = warmed_up(product, options)
        for repeat in range(options.repeats):
            results.add(side, measures.latency(product, reviewers[repeat % len(reviewers)], options.seconds))
            for whole in (True, False) if side == OURS else (False,):  # The peer has no page between two items.
                results.add(side, measures.throughput(product, reviewers, options.seconds, whole))
        results.add(side, {"verdicts": product.stored_verdicts()})

    with server.copy_of(ours.OPENED, "ours") as database, ours.running(database, ours.lab(database, "open")) as site:
        import_all(OURS, site)
        if "review" in options.rows:
            ours.lab(database, "audit")
            review(OURS, site)
            results.add(OURS, {"verdicts on canaries": site.canary_verdicts()})
    with options.peer.running() as peer:
        import_all(PEER, peer)
        if "review" in options.rows:
            review(PEER, peer)


def warmed_up(product: measures.Product, options: argparse.Namespace) -> Sequence[measures.Reviewer]:
    reviewers = product.reviewers()
    measures.throughput(product, reviewers, options.seconds / 2)
    return reviewers


def at_scale(options: argparse.Namespace, results: Results, templates: dict[str, str]) -> None:
    """The sizes take turns, so that other load falls on both alike."""
    with ExitStack() as stack:
        ways_in = {}
        for side, template in templates.items():
            ways_in[side] = ours.lab(stack.enter_context(server.copy_of(template, side)), "open")
        for repeat in range(options.repeats if "scale" in options.rows else 0):
            for side in templates:
                with ours.running(side, ways_in[side]) as site:
                    reviewers = warmed_up(site, options)
                    results.add(side, measures.latency(site, reviewers[repeat % len(reviewers)], options.seconds))
        if "draw" in options.rows:
            with ours.running(LARGE, ways_in[LARGE]) as site:
                for repeat in range(options.repeats):
                    results.add(LARGE, {f"draw {size}": site.draw(size, seed=size + repeat) for size in SAMPLES})
                results.add(LARGE, {f"{name} page, seconds": taken for name, taken in site.page_seconds().items()})


def measure(options: argparse.Namespace, results: Results) -> None:
    ways_in = ours.lab(ours.OPENED, "open")
    if "memory" in options.rows and not options.prepare:
        idle_memory(options, results, ways_in)
    with running_services():
        results.conditions |= {name: server.ask("postgres", f"SHOW {name}") for name in SETTINGS}
        templates = {}
        if "scale" in options.rows:
            templates[SMALL] = ours.built_database(SMALL_RUN, 0)
        if options.rows & {"scale", "draw"}:
            templates[LARGE] = ours.built_database(options.large, options.verdicts)
        if options.peer:
            options.peer.empty_database()
        if options.prepare:
            return
        if "import" in options.rows:
            from_a_file(options, results)
        if options.peer:
            side_by_side(options, results)
        at_scale(options, results, templates)


def main() -> int:
    options, started = parse(), time.monotonic()
    conditions = {name: getattr(options, name) for name in ("rollouts", "large", "repeats", "seconds")}
    conditions |= {"cores": os.cpu_count(), "load average before": round(os.getloadavg()[0], 2)}
    results = Results(options.json, conditions | ({PEER: options.peer.version} if options.peer else {}))
    interrupt_on_signals()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        Path(scratch).chmod(0o711)  # Under root, PostgreSQL runs as another user.
        for name in ("DATABASE_URL", "REDIS_URL"):
            os.environ.pop(name, None)
        os.environ["AUDITPLATFORM_HOME"] = str((options.work or Path(scratch)).absolute() / "peer-benchmark")
        try:
            measure(options, results)
        finally:
            lines, holds = judge(results, rows(options.large, SMALL_RUN, options.verdicts))
            if lines:
                print_table(HEADER, lines)
                loads = [load for side in results.figures for load in results.of(side, "load average")]
                print(f"Medians, with the range of the repeats. Load average, the benchmark included: {spread(loads)}.")
                print("; ".join(f"{name}: {value}" for name, value in results.conditions.items()))
                print(f"It took {(time.monotonic() - started) / 60:.1f} minutes. Every repeat is in {options.json}.")
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
