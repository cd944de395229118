from accounts.models.base import PublicModel, append_only
from accounts.models.people import Domain, Invitation, Organisation, Tier, User, Vetting
from accounts.models.site import AuditEvent, Site

__all__ = [
    "AuditEvent",
    "Domain",
    "Invitation",
    "Organisation",
    "PublicModel",
    "Site",
    "Tier",
    "User",
    "Vetting",
    "append_only",
]
