import io
import itertools
import json
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from time import sleep
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import InterfaceError, OperationalError, connection, transaction
from django.template.defaultfilters import pluralize
from tqdm import tqdm

from rollouts import actions
from rollouts.formats import Mapping, Record, Report, read_path
from rollouts.formats.mapping.targets import TARGETS
from rollouts.formats.report import environment_name, storable
from rollouts.management.summary import SHOWN, as_json, problem_lines, summary_lines
from rollouts.printable import printable
from rollouts.routing import environment_named
from rollouts.uploads.models import SavedMapping
from rollouts.watching import Round, Watched
from scopes.actions import create_environment
from scopes.models import Environment

BAR = "{percentage:3.0f}% {bar} {desc} [{elapsed}<{remaining}]"
UNNAMED = "This row names no environment. Give --environment SLUG to import it."


class Command(BaseCommand):
    help = "Imports the rollouts in a file, folder or archive. Exits with 1 if anything could not be read."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="PATH")
        parser.add_argument(
            "--environment",
            metavar="SLUG",
            help="Created at the highest tier if it is new. Left out, each rollout goes where its row says.",
        )
        parser.add_argument("--run", metavar="NAME", help="Created if it is new.")
        parser.add_argument("--dry-run", action="store_true", help="Read and report only. Needs no database.")
        parser.add_argument("--json", action="store_true", help="Print the report as one JSON object.")
        parser.add_argument("--watch", action="store_true", help="Keep importing new and growing files until Ctrl-C.")
        parser.add_argument(
            "--interval", type=float, default=5, metavar="SECONDS", help="Between looks, with --watch. Default: 5."
        )
        group = parser.add_argument_group(
            "field mapping",
            'For tables in no known format. A FIELD is a name or a dotted path, or "" for none. The rest is guessed.',
        )
        group.add_argument("--mapping", metavar="NAME", help="Start from one that was saved on the upload page.")
        for name, target in TARGETS.items():
            group.add_argument(f"--{name}-field", metavar="FIELD", help=target.help)
        group.add_argument(
            "--scores-field", metavar="FIELD", action="append", help="A sub-score or an object of them. Repeatable."
        )
        group.add_argument("--decimal", choices=["point", "comma"], help="Settles numbers such as 1,234.")
        group.add_argument("--table", metavar="NAME", help="The sheet, or the JSON key, that holds the rows.")

    def handle(self, *args: Any, **options: Any) -> None:
        path, dry_run = options["path"], options["dry_run"]
        if not dry_run and not options["run"]:
            raise CommandError("Give --run, or --dry-run to read without storing.", returncode=2)
        if options["environment"] == "":  # An unset variable in a script must not scatter a run.
            raise CommandError("--environment is empty. Give a slug, or leave the option out.", returncode=2)

        mapping = _mapping(options)
        if options["watch"]:
            return self.watch(mapping, options)
        report, added = Report(by_environment=not options["environment"]), 0
        bar = tqdm(total=1, desc="Looking at the files", bar_format=BAR, miniters=0, disable=None, leave=False)
        with bar, closing(read_path(path, report, mapping)) as reading:
            records = reading if bar.disable else _with_progress(reading, report, bar)
            if dry_run:
                for _ in records:
                    pass
            else:
                added = self.store(records, path.resolve().name, options["environment"], options["run"], report)

        if options["json"]:
            self.stdout.write(json.dumps(as_json(report, added)))
        else:
            self.describe(report, None if dry_run else added)
        if report.problems:
            sys.exit(1)
        return None

    def watch(self, mapping: Mapping, options: dict[str, Any]) -> None:
        if options["dry_run"] or options["json"]:
            raise CommandError("--watch goes with neither --dry-run nor --json.", returncode=2)
        if not 0 < options["interval"] <= 3600:
            raise CommandError("--interval takes seconds, above 0 and up to 3,600.", returncode=2)
        watched, is_away = self.watched(options), False
        missing = "" if watched.path.exists() else ", which does not exist yet"
        self.stdout.write(printable(f"Watching {watched.path}{missing}. Ctrl-C ends it."))
        try:
            while True:
                try:
                    self.look(watched, mapping, options)
                    is_away = False
                except (OperationalError, InterfaceError):
                    if not is_away:
                        self.stderr.write("The database is away. The files will be read when it is back.")
                    is_away = True
                    connection.close()
                self.stdout.flush()
                sleep(options["interval"])
        except KeyboardInterrupt:
            self.stdout.write("Stopped watching. The same command carries on from here.")

    def watched(self, options: dict[str, Any]) -> Watched:
        return Watched(options["path"])

    def look(self, watched: Watched, mapping: Mapping, options: dict[str, Any]) -> Round:
        found = watched.look(by_environment=not options["environment"])
        if found.changed:
            with closing(watched.read(found, mapping)) as records:
                added = self.store(records, watched.path.name, options["environment"], options["run"], found)
            watched.done(found)
            if added:
                step = f", up to step {max(found.seen_steps):,}" if found.seen_steps else ""
                self.stdout.write(f"Added {added:,} rollout{pluralize(added)}{step}.")
        for line in watched.news(found):
            self.stderr.write(printable(line))
        return found

    def store(self, records: Iterator[Record], name: str, slug: str | None, run_name: str, report: Report) -> int:
        records = records if slug else _named(records, report)
        # No environment or run is made before there is a rollout to put in it.
        first = next(records, None)
        if first is None:
            if report.rollouts:
                raise CommandError(
                    "The rows name no environment. Give --environment SLUG, or --environment-field FIELD if one of "
                    "their fields names it.",
                    returncode=2,
                )
            return 0
        try:
            with transaction.atomic():
                environment, is_new = _environment(slug) if slug else environment_named(None, environment_name(first))
                job = actions.start_import(
                    actor=None,
                    environment=environment,
                    run_name=run_name,
                    name=name,
                    by_environment=not slug,
                    created_environment=is_new,
                )
        except ValidationError as error:
            raise CommandError(printable(" ".join(error.messages)), returncode=2) from error
        # Nothing may keep hold of a rollout that has been passed on, since it can be huge.
        waiting = [first]
        del first
        with actions.claim(job):
            return actions.run_import(job, itertools.chain((waiting.pop() for _ in range(1)), records), report).added

    def describe(self, report: Report, added: int | None) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # The locale may be plain ASCII.
        for line in summary_lines(report, added):
            self.stdout.write(printable(line))
        for line in problem_lines(report):
            self.stderr.write(printable(line))


def _mapping(options: dict[str, Any]) -> Mapping:
    mapping = _saved(options["mapping"]) if options["mapping"] is not None else Mapping()
    given = {target: path for target in TARGETS if (path := options[f"{target}_field"]) is not None}
    return Mapping(
        mapping.fields | given,
        options["scores_field"] or mapping.scores,
        options["decimal"] or mapping.decimal,
        mapping.table if options["table"] is None else options["table"],
    )


def _saved(name: str) -> Mapping:
    """Tiers can each have one of a name. A command acts at the highest."""
    saved = SavedMapping.objects.filter(name=storable(name)).order_by("-tier__rank").first()
    if saved is None:
        names = ", ".join(SavedMapping.objects.order_by("name").values_list("name", flat=True).distinct()[:SHOWN])
        raise CommandError(printable(f"No mapping is saved as “{name}”. Saved: {names or 'none'}."), returncode=2)
    return msgspec.convert(saved.mapping, Mapping)


def _with_progress(records: Iterator[Record], report: Report, bar: tqdm) -> Iterator[Record]:
    for record in records:
        bar.set_description_str(f"{report.rollouts:,} rollouts", refresh=False)
        bar.update(max(0, min(1, report.progress) - bar.n))
        yield record
        del record


def _named(records: Iterator[Record], report: Report) -> Iterator[Record]:
    for record in records:
        if environment_name(record):
            yield record
        else:
            report.problem(record.file, record.line, UNNAMED)
        del record


def _environment(slug: str) -> tuple[Environment, bool]:
    """And whether it is new."""
    try:
        existing = Environment.objects.filter(slug=slug).first()
        return existing or create_environment(actor=None, name=slug, slug=slug), existing is None
    except ValidationError:
        if created_meanwhile := Environment.objects.filter(slug=slug).first():
            return created_meanwhile, False
        raise ValidationError("--environment takes up to 100 letters, digits, hyphens and underscores.") from None
