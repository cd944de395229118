from lifecycle.bugs import models as bugs
from lifecycle.changes import models as changes
from lifecycle.portfolio import models as portfolio
from lifecycle.redteam import models as redteam
from lifecycle.stages import models as stages

__all__ = ["bugs", "changes", "portfolio", "redteam", "stages"]
