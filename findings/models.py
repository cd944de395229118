from findings.gates import models as gates
from findings.register import models as register
from findings.report import models as report
from findings.rollback import models as rollback

__all__ = ["gates", "register", "report", "rollback"]
