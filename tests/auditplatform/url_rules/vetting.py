from accounts.models.vetting import Application
from tests.auditplatform.url_rules.roles import ADMIN, AUDITOR, SIGNED_IN

RULES = {
    "application": (None, SIGNED_IN),
    "accept-terms": (None, SIGNED_IN),
    "declare-conflicts": (None, SIGNED_IN),
    "state-languages": (None, SIGNED_IN),
    "give-evidence": (None, SIGNED_IN),
    "amend-application": ("application", AUDITOR),
    "renew-vetting": ("own_vetting", AUDITOR),
    "applications": (None, ADMIN),
    "decide-application": ("application", ADMIN),
    "edit-terms": (None, ADMIN),
    "waive-exam": ("person", ADMIN),
    "require-exam": ("person", ADMIN),
}


def arguments(scene):
    auditor = scene.people["auditor"]
    application = Application.objects.create(user=auditor, field="Law", evidence="A practising certificate.")
    return {"application": application.public_id, "own_vetting": auditor.vettings.first().public_id}
