from accounts.models import Notification
from tests.auditplatform.url_rules.roles import ADMIN, AUDITOR, SIGNED_IN

RULES = {
    "notifications": (None, SIGNED_IN),
    "read-notifications": (None, SIGNED_IN),
    "choose-email": (None, SIGNED_IN),
    "open-notification": ("notification", AUDITOR),
    "mail-settings": (None, ADMIN),
}


def arguments(scene):
    told = Notification.objects.create(user=scene.people["auditor"], key="a", headline="There is news.", path="/")
    return {"notification": told.public_id}
