"""The demo, and a row of most kinds that it has no use for. Nothing here opens anything anywhere."""

from allauth.mfa.models import Authenticator
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX

from accounts.actions import make_password_link
from accounts.models import User, Webhook
from accounts.models.notifications import Mailbox
from accounts.secrets import seal
from accounts.trail import chain
from accounts.webhooks.actions import add_webhook, announce
from auditplatform.demo import populate
from lifecycle.exposure.actions import set_limits
from reviews.actions.flaws import acknowledge_escape
from reviews.actions.rulings import withdraw_ruling
from reviews.actions.sweep import sweep
from reviews.escalations.actions.deadlines import set_deadlines
from reviews.models import FlawReport, Ruling
from rollouts.assistant.actions import set_endpoint
from rollouts.uploads.models import SavedMapping, Upload

PLACEHOLDER = "not a real secret"


def fill() -> None:
    populate()
    admin, researcher = (User.objects.get(email=f"{role}@example.org") for role in ("admin", "researcher"))
    tier, auditor = admin.tier, User.objects.filter(is_simulated=True, is_active=True).earliest("pk")
    add_webhook(actor=admin, address="https://hooks.example.org/", highest_tier=tier)
    announce("gate.held", key="example", tier=tier, headline="A run is held.", path="/")
    set_endpoint(actor=admin, address="https://model.example.org/v1", highest_tier=tier, key=PLACEHOLDER, model="none")
    set_deadlines(actor=admin, senior_hours=36, researcher_hours=60)
    set_limits(actor=admin, per_person=4, per_organisation=9, percent=60)
    make_password_link(actor=admin, user=User.objects.get(email="newcomer@example.org"))
    acknowledge_escape(actor=researcher, report=FlawReport.objects.get(kind="escape"), note="Simulated: seen.")
    withdraw_ruling(actor=researcher, ruling=Ruling.objects.latest("pk"))
    Mailbox.objects.create(user=auditor, wants_email=False)
    Authenticator.objects.create(user=auditor, type="totp", data={"secret": seal(PLACEHOLDER)})
    SavedMapping.objects.create(saved_by=researcher, tier=tier, name="Example mapping", mapping={})
    Upload.objects.create(uploaded_by=researcher, tier=tier, name="empty.csv", state=Upload.State.FAILED)
    sweep()
    chain.extend()
    Webhook.objects.update(sealed_secret=seal(PLACEHOLDER))
    User.objects.update(password=UNUSABLE_PASSWORD_PREFIX)
