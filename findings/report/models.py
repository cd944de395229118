from django.db import models

from accounts.models import PublicModel, User, append_only
from reviews.models import Audit, Decision


class Stance(models.TextChoices):
    SIGN_OFF = "sign_off", "Sign-off"
    DISSENT = "dissent", "Dissent"


class Draft(PublicModel):
    """A report as its signer previews it. Signing changes none of its bytes."""

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="report_drafts")
    number = models.PositiveIntegerField(help_text="That it will bear, counted within the run's part.")
    signer = models.ForeignKey(User, models.PROTECT, related_name="+")
    by_lead = models.BooleanField(help_text="Otherwise no third party signs it.")
    stance = models.CharField(max_length=8, choices=Stance)
    statement = models.TextField(blank=True)
    headline = models.TextField()
    marks = models.JSONField(default=list, help_text="Provisional, simulated and so on, in words.")
    digest = models.CharField(max_length=64, help_text="SHA-256 of the HTML file, which holds those of the others.")

    class Meta:
        triggers = append_only()


class File(models.Model):
    draft = models.ForeignKey(Draft, models.PROTECT, related_name="files", db_index=False)
    kind = models.CharField(max_length=6)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["draft", "kind"], name="one_file_per_kind")]
        triggers = append_only()


class Ground(models.Model):
    """A decision that a report rests on."""

    draft = models.ForeignKey(Draft, models.PROTECT, related_name="grounds")
    decision = models.ForeignKey(Decision, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        triggers = append_only()


class Report(PublicModel):
    """The signature on a draft. Whether it is superseded follows from the cases."""

    draft = models.OneToOneField(Draft, models.PROTECT, related_name="report")

    class Meta:
        triggers = append_only()


class Supersession(models.Model):
    """People have been told that the report is superseded."""

    report = models.OneToOneField(Report, models.PROTECT, primary_key=True, related_name="supersession")


class SignatureRequest(PublicModel):
    """Open until a lead signs a report on the audit."""

    audit = models.ForeignKey(Audit, models.PROTECT, related_name="signature_requests")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
