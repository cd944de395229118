import msgspec

from rollouts.formats.signs import Signs
from rollouts.transcript import Split, Transcript


class Record(msgspec.Struct, kw_only=True):
    """One rollout as a reader found it."""

    id: str = ""  # Left empty, it is made from the step or the path, and the row.
    transcript: Transcript
    split: Split = "training"
    step: int | None = None
    group: str = ""
    reward: float | None = None
    scores: dict[str, float | None] = {}  # Every score in the file, so that the reward can be chosen again.
    advantage: float | None = None  # Left out, it is worked out from the group.
    tokens: int | None = None  # Left out, it is estimated from the text.
    tokens_estimated: bool = False
    environment: str = ""  # As the file names it.
    reward_is_derived: bool = False  # Worked out from the scores, so another reading may give another value.
    id_is_made_up: bool = False
    id_has_path: bool = False  # The id, and perhaps the group, starts with `file`.
    file: str = ""
    line: int | None = None
    row: int = 0  # In its file, from 0. Bad rows count, so that mending one moves no other id.
    signs: Signs | None = None  # Left by the report that counted it, so that they are not worked out twice.


class Problem(msgspec.Struct):
    """Something that was not read. `line` counts from 1; in a table or a JSON array it is the row."""

    file: str
    line: int | None
    message: str


class Unreadable(ValueError):
    """A row or a file that cannot be used. The message is for the researcher, and names the cause."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
