from lifecycle.changes import models as changes
from lifecycle.stages import models as stages

__all__ = ["changes", "stages"]
