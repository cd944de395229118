from django.db import models

from accounts.models.base import PublicModel
from accounts.models.people import User


class Qualification(PublicModel):
    """This person knows the failure modes. Knowing a domain is a Vetting."""

    class Basis(models.TextChoices):
        EXAM = "exam", "Passed the exam"
        WAIVER = "waiver", "Waived by an admin"
        EARLIER_WORK = "earlier_work", "Was reviewing before the exam was required"

    user = models.ForeignKey(User, models.PROTECT, related_name="qualifications")
    basis = models.CharField(max_length=12, choices=Basis)
    waived_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    withdrawn_at = models.DateTimeField(null=True)
