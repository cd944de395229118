from findings.gates import models as gates
from findings.report import models as report
from findings.rollback import models as rollback

__all__ = ["gates", "report", "rollback"]
