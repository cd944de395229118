from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.utils.crypto import salted_hmac

from accounts.languages import language_name
from accounts.models.base import PublicModel


class Tier(PublicModel):
    """A clearance level. A higher rank opens more."""

    name = models.CharField(max_length=60, unique=True)
    rank = models.PositiveSmallIntegerField()
    requires_second_factor = models.BooleanField(
        db_default=False, default=False, help_text="So does every higher tier."
    )

    class Meta:
        ordering = ["rank"]
        constraints = [
            # Deferred, so that a new tier can be slotted between two others.
            models.UniqueConstraint(fields=["rank"], name="one_tier_per_rank", deferrable=models.Deferrable.DEFERRED)
        ]

    def __str__(self) -> str:
        return self.name


class Organisation(PublicModel):
    name = models.CharField(max_length=120, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Domain(PublicModel):
    """A field of expertise, such as medicine or law."""

    name = models.CharField(max_length=80, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


SITE_ROLES = {"is_admin": "Admin", "is_researcher": "Researcher", "is_vendor_manager": "Vendor manager"}


class SiteRoles(models.Model):
    """The roles that hold across environments. The others come from grants."""

    is_admin = models.BooleanField(default=False)
    is_researcher = models.BooleanField(default=False)
    is_vendor_manager = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def site_roles(self) -> list[str]:
        return [label for field, label in SITE_ROLES.items() if getattr(self, field)]


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(email__iexact=username)


class User(AbstractBaseUser, SiteRoles, PublicModel):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=120)
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="people")
    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True, blank=True, related_name="people")
    is_active = models.BooleanField(default=True)
    is_simulated = models.BooleanField(default=False, help_text="A program, not a person; results say so.")
    languages = ArrayField(models.CharField(max_length=8), default=list, blank=True, help_text="Empty: not stated yet.")
    session_epoch = models.PositiveIntegerField(db_default=0, default=0, help_text="Raising it ends every session.")
    openid_identity = models.TextField(
        db_default="", default="", blank=True, help_text="Issuer and subject, once seen."
    )

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = "email"
    EMAIL_FIELD = "email"

    class Meta:
        ordering = ["name", "email"]
        constraints = [models.UniqueConstraint(Lower("email"), name="one_account_per_address")]

    def __str__(self) -> str:
        return self.name

    def _get_session_auth_hash(self, secret: str | None = None) -> str:
        """Django ends a session whose stored hash differs, which it learns with no further query."""
        value = f"{self.password}:{self.session_epoch}"
        return salted_hmac("accounts.session", value, secret=secret, algorithm="sha256").hexdigest()

    @property
    def language_names(self) -> list[str]:
        return sorted(map(language_name, self.languages))


class Vetting(PublicModel):
    """An admin's record that a person knows a domain."""

    user = models.ForeignKey(User, models.PROTECT, related_name="vettings")
    domain = models.ForeignKey(Domain, models.PROTECT, related_name="vettings")
    evidence = models.TextField(blank=True)
    approved_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField(null=True, blank=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    warned_at = models.DateTimeField(null=True, blank=True, help_text="When people were told that it expires soon.")


class Invitation(SiteRoles, PublicModel):
    """A one-time link that creates an account. Only the hash of its secret is kept."""

    secret_hash = models.CharField(max_length=64, unique=True)
    email = models.EmailField(blank=True, help_text="Empty on the link that creates the first account.")
    name = models.CharField(max_length=120, blank=True, help_text="A suggestion, which the person can change.")
    tier = models.ForeignKey(Tier, models.PROTECT, related_name="+")
    organisation = models.ForeignKey(Organisation, models.PROTECT, null=True, blank=True, related_name="+")
    invited_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    accepted_at = models.DateTimeField(null=True, blank=True)
    withdrawn_at = models.DateTimeField(null=True, blank=True)
    warned_at = models.DateTimeField(null=True, blank=True, help_text="When people were told that it expires soon.")

    @property
    def is_for_first_account(self) -> bool:
        return self.invited_by_id is None


class PasswordLink(PublicModel):
    """A one-time link that sets a new password. Only the hash of its secret is kept."""

    secret_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.PROTECT, related_name="password_links")
    made_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True, help_text="When it was used or replaced.")
