import msgspec

from rollouts.formats.signs import Signs
from rollouts.models import RunPart


def warnings_for(part: RunPart) -> list[str]:
    """Reasons to look at a run before paying anyone to read it. The counts are kept on the row, so it costs nothing."""
    return msgspec.convert(part.signs, Signs).warnings()
