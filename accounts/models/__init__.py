from accounts.models.base import PublicModel, append_only
from accounts.models.heartbeats import Heartbeat
from accounts.models.notifications import Notification
from accounts.models.people import Domain, Invitation, Organisation, PasswordLink, Tier, User, Vetting
from accounts.models.site import Site
from accounts.models.trail import AuditEvent
from accounts.models.vetting import Qualification
from accounts.webhooks.models import Webhook

__all__ = [
    "AuditEvent",
    "Domain",
    "Heartbeat",
    "Invitation",
    "Notification",
    "Organisation",
    "PasswordLink",
    "PublicModel",
    "Qualification",
    "Site",
    "Tier",
    "User",
    "Vetting",
    "Webhook",
    "append_only",
]
