from accounts.models.base import PublicModel, append_only
from accounts.models.people import Domain, Invitation, Organisation, PasswordLink, Tier, User, Vetting
from accounts.models.site import AuditEvent, Site

__all__ = [
    "AuditEvent",
    "Domain",
    "Invitation",
    "Organisation",
    "PasswordLink",
    "PublicModel",
    "Site",
    "Tier",
    "User",
    "Vetting",
    "append_only",
]
