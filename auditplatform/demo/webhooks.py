"""A webhook whose log shows what a receiver would be told. Nothing is ever sent to an address that ends in .invalid."""

from accounts.webhooks.actions import add_webhook
from auditplatform.demo.lab import Lab

ADDRESS = "https://simulated-receiver.invalid/auditplatform"


def fill(lab: Lab) -> None:
    add_webhook(actor=lab.admin, address=ADDRESS, highest_tier=lab.ward.environment.tier)
