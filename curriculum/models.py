from curriculum.course import models as course
from curriculum.exam import models as exam

__all__ = ["course", "exam"]
