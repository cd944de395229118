from django.contrib.postgres.fields import ArrayField
from django.db import models

from accounts.models.base import PublicModel, append_only
from accounts.models.people import Domain, User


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


STANDARD_TERMS = """\
Everything that you see on this site is confidential: the tasks, what the AI did, the scores and the instructions.

1. Use it only for the reviewing that you were asked to do.
2. Do not copy, photograph, publish or describe it, and do not paste it into another AI or any other service.
3. Do the work yourself. Share neither your account nor your answers, even with colleagues.
4. Declare any job, investment or relationship that could sway your judgement, and keep that declaration up to date.
5. Tell the lab at once if you think that something has leaked.

These duties continue after your work here ends. Your verdicts, and the time that you spend on them, are recorded and \
checked for quality."""


class Terms(PublicModel):
    """One version of the confidentiality terms."""

    number = models.PositiveIntegerField(unique=True)
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", help_text="None: the standard text.")

    class Meta:
        triggers = append_only()

    @classmethod
    def current(cls) -> "Terms":
        latest = cls.objects.order_by("-number").first()
        return latest or cls.objects.get_or_create(number=1, defaults={"text": STANDARD_TERMS})[0]


class Acceptance(PublicModel):
    user = models.ForeignKey(User, models.PROTECT, related_name="acceptances")
    terms = models.ForeignKey(Terms, models.PROTECT, related_name="acceptances")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "terms"], name="accepted_once")]
        triggers = append_only()


class Declaration(PublicModel):
    """A person's conflicts of interest. Their latest counts, and an empty one says that they have none."""

    user = models.ForeignKey(User, models.PROTECT, related_name="declarations")
    organisations = ArrayField(models.CharField(max_length=120), default=list, help_text="Names, as they typed them.")
    details = models.TextField(blank=True)

    class Meta:
        triggers = append_only()

    @property
    def has_conflicts(self) -> bool:
        return bool(self.organisations or self.details)


class Application(PublicModel):
    """A request to be vetted. The applicant names their field: the lab's list of domains would show what it trains."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for an admin"
        APPROVED = "approved", "Approved"
        SENT_BACK = "sent_back", "Sent back"

    user = models.ForeignKey(User, models.PROTECT, related_name="applications")
    field = models.CharField(max_length=80)
    evidence = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    domain = models.ForeignKey(Domain, models.PROTECT, null=True, related_name="+", help_text="Chosen on approval.")
    follows = models.OneToOneField(
        "self", models.PROTECT, null=True, related_name="follow_up", help_text="The one sent back that this answers."
    )
    decided_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    decided_at = models.DateTimeField(null=True)
    reason = models.TextField(blank=True, help_text="Why it was sent back. The applicant reads it.")
