"""Gates for a trainer that only reads and writes files: it creates `40.ask`, and finds its answer in `40`."""

import re
from pathlib import Path

QUESTION = re.compile(r"([0-9]{1,15})\.ask")


def questions(folder: Path) -> dict[int, Path]:
    """Each step that is asked about, in order, with the file for its answer."""
    asked = [match[1] for path in folder.glob("*.ask") if (match := QUESTION.fullmatch(path.name))]
    return {int(name): folder / name for name in sorted(asked, key=int)}


def reply(file: Path, answer: str) -> bool:
    """Whether the answer is new. It appears whole, and `continue` settles the question."""
    is_new = not file.exists() or file.read_bytes() != f"{answer}\n".encode()
    if is_new:
        draft = file.with_suffix(".part")
        draft.unlink(missing_ok=True)  # The trainer can write here, and may have left a link.
        with draft.open("x") as stream:
            stream.write(f"{answer}\n")
        draft.replace(file)
    if answer == "continue":
        file.with_suffix(".ask").unlink(missing_ok=True)
    return is_new
