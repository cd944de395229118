"""Files that belong with a log. Only files of the same import can be named: no path here reaches the file system."""

import base64
import posixpath
import re
from typing import Any

from rollouts.formats import jsonfiles, limits
from rollouts.formats.record import Unreadable
from rollouts.formats.source import File

EVALUATION = re.compile(r"(^|[^a-z])(val|valid|validation|evals?|evaluation)([^a-z]|$)", re.IGNORECASE)
PICTURES = {rb"\x89PNG": "png", rb"\xff\xd8\xff": "jpeg", rb"GIF8": "gif", rb"RIFF....WEBP": "webp"}


def find(file: File, relative: str) -> File | None:
    """Like `File.claim`, but only to look."""
    path = posixpath.join(posixpath.dirname(file.path), relative.replace("\\", "/"))
    return file.source.files.get(posixpath.normpath(path))


def document(file: File) -> dict[str, Any]:
    """The object in a file that holds one."""
    for line, value in jsonfiles.rows(file):
        if isinstance(value, Unreadable):
            raise Unreadable(str(value), line)
        if isinstance(value, dict):
            return value
        break
    raise Unreadable("This file does not hold a JSON object.")


def optional(file: File | None) -> dict[str, Any]:
    """The same for a file that may be missing, damaged or something else."""
    try:
        return document(file) if file else {}
    except (Unreadable, OSError):
        return {}


def full_path(file: File) -> str:
    """With the folders above the import, where they are known. They can give a step or a split, but never an id."""
    return file.source.above + file.path


def in_evaluation_folder(file: File) -> bool:
    folder = posixpath.basename(posixpath.dirname(full_path(file)))
    if found := bool(EVALUATION.search(folder)) and "train" not in folder.lower():
        file.source.report.warn(f"The rollouts in “{folder}” were read as evaluation, going by that name.")
    return found


def picture_type(start: bytes) -> str:
    return next((f"image/{kind}" for mark, kind in PICTURES.items() if re.match(mark, start, re.DOTALL)), "")


class Pictures:
    """Embeds one rollout's pictures, up to the size that a rollout may have."""

    def __init__(self) -> None:
        self.room = limits.ROLLOUT_BYTES // 2

    def block(self, found: File | None, named: str) -> dict[str, Any]:
        if found and (media_type := picture_type(found.magic)) and found.size <= self.room:
            self.room -= found.size
            found.claimed = True
            data = base64.b64encode(found.location.read_bytes()).decode()
            return {"type": "image", "source": {"media_type": media_type, "data": data}}
        return {"type": "image", "source": {"url": named}}
