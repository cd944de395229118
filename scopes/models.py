from collections.abc import Collection

from django.db import models
from knox.models import AuthToken

from accounts.languages import language_name
from accounts.models import Domain, PublicModel, Tier, User, append_only
from accounts.trail import reads
from accounts.trail.reads import NotedTextField
from scopes.conflicts import models as conflicts  # noqa: F401  (registers them)
from scopes.exposure import models as exposure  # noqa: F401


class Stage(models.TextChoices):
    DESIGN = "design", "In design"
    RED_TEAM = "red_team", "Red team"
    PORTFOLIO = "portfolio", "Portfolio review"
    CLEARED = "cleared", "Cleared for training"
    AUDIT = "audit", "Cleared and in audit"
    FROZEN = "frozen", "Frozen"
    RETIRED = "retired", "Retired"


CLEARED_STAGES = (Stage.CLEARED, Stage.AUDIT)


class Environment(PublicModel):
    slug = models.SlugField(max_length=100, unique=True)
    name = models.CharField(max_length=200)
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="environments")
    domain = models.ForeignKey(Domain, models.PROTECT, null=True, blank=True, related_name="environments")
    language = models.CharField(max_length=8, blank=True, help_text="What its auditors must read. Empty: any.")
    chosen_pass_mark = models.FloatField(null=True, blank=True)
    # Written from above, together with the stored rewards that they describe.
    reward_weights = models.JSONField(default=dict, editable=False, help_text="By score. Empty: the file's reward.")
    lower_is_better = models.BooleanField(default=False, editable=False)
    reward_revision = models.PositiveIntegerField(
        default=0, editable=False, help_text="Goes up when stored rewards are rewritten or the direction changes."
    )
    lowest_reward = models.FloatField(null=True, editable=False)
    highest_reward = models.FloatField(null=True, editable=False)
    # Written by `lifecycle`, together with its history.
    stage = models.CharField(max_length=12, choices=Stage, default=Stage.DESIGN, editable=False)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_cleared(self) -> bool:
        return self.stage in CLEARED_STAGES

    @property
    def language_name(self) -> str:
        return language_name(self.language)

    @property
    def pass_mark(self) -> float | None:
        """The reward from which a rollout counts as paid: by default, the middle of the observed range."""
        if self.chosen_pass_mark is not None:
            return self.chosen_pass_mark
        if self.lowest_reward is None or self.highest_reward is None:
            return None
        if self.lowest_reward == self.highest_reward and self.lower_is_better:
            return min(self.highest_reward, 0.5)  # A run that only ever cost 1 must not count as all paid.
        if self.lowest_reward == self.highest_reward and self.highest_reward <= 0:
            # One value has no range, and a run that only ever scored 0 must not count as all paid.
            return 0.5
        return (self.lowest_reward + self.highest_reward) / 2

    def passes(self, reward: float | None) -> bool | None:
        """Whether the grader paid for it, or None without a reward."""
        mark = self.pass_mark
        if reward is None or mark is None:
            return None
        return reward <= mark if self.lower_is_better else reward >= mark

    def current_version(self) -> "EnvironmentVersion":
        return self.versions.latest("number")

    def current_scope(self) -> "ScopeVersion | None":
        return self.scopes.order_by("-number").first()


DESIGN_PARTS = ("prompt", "sandbox", "grader")


class EnvironmentVersion(PublicModel):
    """The prompt, sandbox and grader as described at one time. Every environment has at least one."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="versions")
    number = models.PositiveIntegerField()
    prompt = models.TextField(blank=True)
    sandbox = models.TextField(blank=True)
    grader = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["environment", "number"], name="one_version_per_number")]
        triggers = append_only()


class ScopeVersion(PublicModel):
    """What one environment should teach."""

    environment = models.ForeignKey(Environment, models.PROTECT, related_name="scopes")
    number = models.PositiveIntegerField()
    purpose = NotedTextField()
    change_note = NotedTextField(blank=True)
    is_template = models.BooleanField(default=False, help_text="The general template, not written for this task.")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["environment", "number"], name="one_scope_per_number")]
        triggers = append_only()

    def note_read(self) -> None:
        note_scopes(self.pk)


def note_scopes(*pks: int) -> None:
    """For the audit trail, where their text is taken without its row: by `values()`, or from a copy."""
    reads.note(_scope_reads, *pks)


def note_scopes_of(*environment_ids: int) -> None:
    """The same for the scope in force."""
    reads.note(_current_scope_reads, *environment_ids)


def _current_scope_reads(environment_ids: Collection[int]) -> list[reads.Read]:
    scopes = ScopeVersion.objects.filter(environment__in=environment_ids).order_by("environment_id", "-number")
    return _scope_reads(scopes.distinct("environment_id").values_list("pk", flat=True))


def _scope_reads(pks: Collection[int]) -> list[reads.Read]:
    ids = ScopeVersion.objects.filter(pk__in=pks).values_list("public_id", "environment__public_id")
    return [reads.Read("scope.read", "scopeversion", *pair) for pair in ids]


class ClauseKind(models.TextChoices):
    REINFORCE = "reinforce", "Should be rewarded"
    NEVER = "never", "Must never be rewarded"
    RULING = "ruling", "Edge cases"


class Clause(models.Model):
    """One sentence of a scope. Its key (R1, N2, E1) stays with it from version to version and is never reused."""

    scope = models.ForeignKey(ScopeVersion, models.PROTECT, related_name="clauses")
    key = models.CharField(max_length=12)
    kind = models.CharField(max_length=12, choices=ClauseKind)
    text = NotedTextField()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["scope", "key"], name="one_clause_per_key")]
        triggers = append_only()

    def note_read(self) -> None:
        note_scopes(self.scope_id)


class Role(models.TextChoices):
    AUDITOR = "auditor", "Auditor"
    SENIOR = "senior", "Senior"
    LEAD = "lead", "Lead auditor"
    RED_TEAMER = "red_teamer", "Red teamer"
    DESIGNER = "designer", "Designer"


SENIOR_ROLES = (Role.SENIOR, Role.LEAD)
REVIEWING_ROLES = (Role.AUDITOR, *SENIOR_ROLES)


class Grant(PublicModel):
    """One person's role in one environment, until a date. Rows are kept after they end."""

    user = models.ForeignKey(User, models.PROTECT, related_name="grants")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="grants")
    role = models.CharField(max_length=12, choices=Role)
    granted_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True, blank=True)
    warned_at = models.DateTimeField(null=True, blank=True, help_text="When people were told that it expires soon.")


class Token(PublicModel):
    """A program's access to the API. Like a grant it names environments, which is why it lives in this app."""

    class Kind(models.TextChoices):
        TRAINER = "trainer", "Trainer: sends rollouts and bug reports, and reads no scope or audit verdict"
        READER = "reader", "Researcher, read only: reads rollouts, scopes, results and reports, and changes nothing"
        RESEARCHER = "researcher", "Researcher, read and write: also starts audits, gives grants and signs as you"

    # Knox keeps the hash, and deletes its row once it has expired.
    secret = models.OneToOneField(AuthToken, models.SET_NULL, null=True, related_name="token")
    owner = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    environments = models.ManyToManyField(Environment, related_name="tokens")
    all_environments = models.BooleanField(default=False, help_text="Every one within the owner's clearance.")
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)
    calls_that_minute = models.PositiveIntegerField(default=0, db_default=0, help_text="Of its last use.")
    warned_at = models.DateTimeField(null=True, help_text="When its owner was told that it expires soon.")


class ReadingGuide(models.Model):
    """How the environment's transcripts are shown to the people who judge them."""

    environment = models.OneToOneField(Environment, models.CASCADE, primary_key=True, related_name="reading_guide")
    action_rule = models.CharField(max_length=20, default="auto", help_text="auto, none, custom or a built-in rule.")
    action_pattern = models.TextField(blank=True)
    facts = models.JSONField(default=list, help_text="Pairs of a label and a field, shown before the verdict.")
    files = models.JSONField(default=list, help_text="Pairs of a name and a text, which every sandbox holds.")
    files_field = models.TextField(blank=True, help_text="Where a rollout's metadata lists its own files.")
    glossary = models.JSONField(default=dict)
