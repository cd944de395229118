from collections.abc import Iterator

from django.urls import reverse

from accounts.access import current_vettings, people_for
from accounts.models import User
from auditplatform.steps.step import Step
from scopes.access import live_grants


def steps(user: User) -> Iterator[Step]:
    people = people_for(user).filter(is_active=True)
    if not user.is_admin:
        return
    outsiders = people.filter(is_admin=False, is_researcher=False, is_vendor_manager=False)
    unvetted = outsiders.exclude(pk__in=current_vettings().values("user")).exclude(pk__in=live_grants().values("user"))
    if not outsiders.exists():
        detail = "A panel needs two auditors and a senior. You record each one's field, and a researcher assigns them."
        yield Step("Invite your experts", detail, "Invite someone", reverse("invitations"))
    elif person := unvetted.first():
        detail = "Nobody can be assigned to an environment until their expertise is on record."
        yield Step(f"Vet {person}", detail, "Open their record", reverse("person", args=[person.public_id]))
