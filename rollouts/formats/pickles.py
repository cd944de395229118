"""Recognises a pickle, so that the refusal can name it. Nothing here runs one."""

import io
import pickletools

from rollouts.formats.source import File

REFUSAL = "This is a pickle, which can run code and is never loaded. Save the rollouts as JSON Lines."


def is_pickle(file: File) -> bool:
    if (file.magic[:1] == b"\x80" and file.magic[1:2] in b"\2\3\4\5") or b"/data.pkl" in file.magic:
        return True
    # The oldest protocols have no mark, but other files are not a run of valid instructions.
    with file.location.open("rb") as stream:
        head = io.BytesIO(stream.read(65536))
    names: set[str] = set()
    try:
        for count, (instruction, _, _) in enumerate(pickletools.genops(head)):
            names.add(instruction.name)
            if count > 20:
                break
    except (ValueError, DeprecationWarning):
        return False
    return not names.isdisjoint({"PUT", "BINPUT"})
