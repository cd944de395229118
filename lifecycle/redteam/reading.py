"""An uploaded file's rollouts, through the readers that imports use."""

import tempfile
from contextlib import closing
from itertools import islice
from pathlib import Path

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.template.defaultfilters import filesizeformat

from rollouts.formats import Record, Report, read_files
from rollouts.formats.mapping.files import HOW_TO_MAP

MOST_PROBES = 50
LARGEST_FILE = 10 * 1024 * 1024
PROBLEMS_SHOWN = 5
# This form takes no options, so the file itself must change.
HOW_TO_NAME = "Name them “prompt”, “response” and “reward”, or give each rollout its “messages”."


def records_in(upload: UploadedFile) -> list[Record]:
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
                for one in report.problems[:PROBLEMS_SHOWN]
            ]
        )
    if len(records) > MOST_PROBES:
        raise ValidationError(f"This file has more than {MOST_PROBES} rollouts, and a person checks each. Split it.")
    if not records:
        raise ValidationError("This file holds no rollouts.")
    return records
