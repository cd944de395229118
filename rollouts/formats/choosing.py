"""Who reads each file of an import: a format's own reader, a field mapping, or nobody."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from rollouts.formats import jsonfiles, pickles
from rollouts.formats.mapping import files as mapped
from rollouts.formats.mapping.targets import Mapping
from rollouts.formats.record import Record, Unreadable
from rollouts.formats.registry import FORMATS
from rollouts.formats.source import DATA_ENDING, File, Source

KNOWN = "A table must be CSV, TSV, xlsx, Parquet, JSON or JSON Lines."
LFS_POINTER = b"version https://git-lfs"
ONLY_TABLES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
LOOKED_INTO = 20  # Files beside a framework's own, to warn of rollouts among them.


class Reader(NamedTuple):
    format: str
    read: Callable[[File], Iterator[Record]]


@dataclass
class Choice:
    readers: dict[File, Reader] = field(default_factory=dict)  # In the order of reading.
    mapped: list[File] = field(default_factory=list)
    others: list[File] = field(default_factory=list)
    faults: dict[File, Unreadable] = field(default_factory=dict)  # Why some of the others were not mapped.


def choose(source: Source, mapping: Mapping) -> Choice:
    known, others = _detect(source)
    frameworks = {name for name in known.values() if name != "native"}
    if mapping.names_transcript:
        candidates = [*known, *others]
    elif frameworks:
        # A framework's folder holds copies, summaries and data sets, and reading those would count rollouts twice.
        candidates = []
        if mapping != Mapping():
            names = ", ".join(sorted(frameworks))
            source.report.warn(
                f"The mapping was not used, since {names} has a reader of its own. To overrule that, map the messages "
                "or the response too."
            )
    elif mapping != Mapping():
        candidates = [*known, *others]
    else:
        candidates = [file for file in others if not known or _has_messages(file)]

    fitting, faults = mapped.choose(candidates, mapping, is_alone=len(source.files) == 1)
    for file in [file for file in known if file in faults]:
        if len(source.files) == 1 or known[file] == "native":  # The mapping was meant for it.
            source.report.problem(file.path, faults[file].line, str(faults[file]))
            del known[file]
    choice = Choice(mapped=list(fitting), faults=faults)
    for file in source.files.values():
        if file in fitting:
            choice.readers[file] = Reader(fitting[file].kind, fitting[file].read)
        elif file in known:
            choice.readers[file] = Reader(known[file], FORMATS[known[file]].read)
    choice.others = [file for file in others if file not in fitting]
    if known and not mapping.names_transcript:
        tried = set(candidates)
        untried = [file for file in choice.others if file not in tried]
        _warn_of_tables(sorted(untried, key=lambda file: -file.size)[:LOOKED_INTO])
    return choice


def _detect(source: Source) -> tuple[dict[File, str], list[File]]:
    known, others = {}, []
    for file in source.files.values():
        try:
            if file.magic.startswith(LFS_POINTER) and DATA_ENDING.search(file.path):
                raise Unreadable("This is a Git LFS pointer, not the file itself. Run “git lfs pull” and try again.")
            if found := next((name for name, reader in FORMATS.items() if reader.detect(file)), None):
                known[file] = found
            else:
                others.append(file)
        except Unreadable as error:
            source.report.problem(file.path, error.line, str(error))
        except OSError as error:
            source.report.problem(file.path, None, f"This file cannot be opened: {error.strerror}.")
    unclaimed = [file for file in others if not file.claimed]
    return {file: name for file, name in known.items() if not file.claimed}, unclaimed


def _has_messages(file: File) -> bool:
    return any("messages" in row for row in jsonfiles.first_objects(file))


def _warn_of_tables(passed_over: list[File]) -> None:
    fitting, _ = mapped.choose(passed_over, Mapping(), is_alone=False)
    if scored := [file for file, each in fitting.items() if "reward" in each.layout.fields]:
        scored[0].source.report.warn(
            f"“{scored[0].path}” looks like a table of rollouts, but was passed over, since it may repeat those that "
            "were read. If it does not, import it by itself."
        )


def account_for_others(source: Source, choice: Choice, name: str) -> None:
    """Each file that was not read is a problem if it was meant to be, and is otherwise passed over by name."""
    report = source.report
    series = {mapped.series(file) for file in choice.mapped}
    others = [file for file in choice.others if not file.claimed]
    for file in others:
        fault = choice.faults.get(file)
        if len(source.files) == 1:
            report.problem(file.path, fault.line if fault else None, _why_unread(file, fault))
        elif fault and mapped.series(file) in series:
            report.problem(file.path, fault.line, str(fault))
        else:
            report.pass_over(file.path)
            is_damaged = fault and not isinstance(fault, mapped.Unmapped)
            if is_damaged and choice.readers and file.path.lower().endswith(ONLY_TABLES):
                report.warn(f"“{file.path}” was passed over. {fault}")
    if not choice.readers and not report.problems:
        message = "No file here holds rollouts in a known format."
        if pickled := next(filter(pickles.is_pickle, others[:LOOKED_INTO]), None):
            message += f" About “{pickled.path}”: {pickles.REFUSAL}"
        if likeliest := max(choice.faults, key=lambda file: file.size, default=None):
            message += f" The largest table is “{likeliest.path}”. {choice.faults[likeliest]}"
        report.problem(name, None, message if choice.faults else f"{message} {KNOWN}")


def _why_unread(file: File, fault: Unreadable | None) -> str:
    if not file.magic.strip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n") and file.size <= len(file.magic):
        return "This file is empty."
    if pickles.is_pickle(file):
        return pickles.REFUSAL
    if file.magic.startswith((b"7z\xbc\xaf", b"Rar!\x1a", b"\x04\x22\x4d\x18")):
        return "This is packed with 7-Zip, RAR or LZ4. Unpack it first, or make a zip of it."
    if file.magic.startswith(b"\xd0\xcf\x11\xe0") or b"opendocument" in file.magic:
        return "This is an old, protected or OpenDocument workbook. Save it as xlsx with no password, or as CSV."
    return str(fault) if fault else f"This file is in no known format. {KNOWN}"
