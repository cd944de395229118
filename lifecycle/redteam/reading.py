"""An uploaded file's rollouts, through the readers that imports use."""

import re
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat

from rollouts.formats import Record, Report, read_files
from rollouts.formats.mapping.files import HOW_TO_MAP
from rollouts.printable import printable

MOST_PROBES = 50
LARGEST_FILE = 10 * 1024 * 1024
SHOWN = 5
# This form takes no options, so the file itself must change.
HOW_TO_NAME = "Name them “prompt”, “response” and “reward”, or give each rollout its “messages”."
ADVICE_ON_A_FLAG = re.compile(r"(?<=\.) [^.“”]*--[a-z][^.“”]*\.$")


@dataclass(frozen=True)
class Reading:
    records: list[Record]
    warnings: list[str]


def read_probes(upload: UploadedFile) -> Reading:
    """All of them, or none: a probe that was silently left out would look like one that nobody tried."""
    if (upload.size or 0) > LARGEST_FILE:
        raise ValidationError(f"This file is larger than {filesizeformat(LARGEST_FILE)}. Upload only the probes.")
    name, report = upload.name or "probes", Report()
    with tempfile.TemporaryDirectory(prefix="auditplatform-") as folder:
        path = Path(folder, "upload")
        path.write_bytes(upload.read())
        with closing(read_files([(name, path)], name, report)) as reader:
            records = list(islice(reader, MOST_PROBES + 1))
    if report.problems:
        raise ValidationError(
            [
                (f"Line {one.line}: " if one.line else "") + one.message.replace(HOW_TO_MAP, HOW_TO_NAME)
                for one in report.problems[:SHOWN]
            ]
        )
    if len(records) > MOST_PROBES:
        raise ValidationError(f"This file has more than {MOST_PROBES} rollouts, and a person checks each. Split it.")
    if not records:
        raise ValidationError("This file holds no rollouts.")
    return Reading(records, _warnings(report))


def _warnings(report: Report) -> list[str]:
    warnings = [ADVICE_ON_A_FLAG.sub("", warning) for warning in report.warnings]
    if report.passed_over:
        more = report.passed_over_count - SHOWN
        names = ", ".join(report.passed_over[:SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        warnings.append(f"No probe was read from: {names}.")
    return [printable(warning) for warning in warnings]
