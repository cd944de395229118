import os
from pathlib import Path

BUILT_IN = Path(__file__).resolve().parent.parent / "content"
VARIABLE = "AUDITPLATFORM_COURSE_FOLDER"


def content_folders() -> list[Path]:
    """Ours, then the lab's if it has one. Each may hold `lessons`, `practice` and `exam`."""
    own = os.environ.get(VARIABLE, "").strip()
    return [BUILT_IN, Path(own).expanduser()] if own else [BUILT_IN]
