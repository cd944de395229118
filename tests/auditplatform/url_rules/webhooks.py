from accounts.webhooks.actions import add_webhook, announce
from tests.auditplatform.url_rules.roles import ADMIN

RULES = {
    "webhooks": (None, ADMIN),
    "try-webhook": ("webhook", ADMIN),
    "remove-webhook": ("webhook", ADMIN),
    "resend-webhook": ("delivery", ADMIN),
}


def arguments(scene):
    tier = scene.environment.tier
    webhook = add_webhook(actor=scene.people["admin"], address="https://hooks.example.org/", highest_tier=tier)
    # An address without a scheme is refused before any connection is made, so the test button sends nothing.
    webhook.address = "//hooks.example.org/"
    webhook.save()
    announce("gate.held", key="example", tier=tier, headline="A run is held.", path="/")
    return {"webhook": webhook.public_id, "delivery": webhook.deliveries.get().public_id}
