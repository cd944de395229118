"""Changes in `accounts` that bear on who may hold, or has seen, an environment."""

from collections.abc import Collection

from django.db.models.signals import post_save, pre_save
from django.dispatch import receiver

from accounts.models import Organisation, User
from accounts.models.vetting import Declaration
from scopes.conflicts.actions import enforce
from scopes.exposure.models import PastPost
from scopes.models import Grant

Fields = Collection[str] | None


@receiver(post_save, sender=Declaration)
def on_declaration(instance: Declaration, **_: object) -> None:
    enforce(Grant.objects.filter(user=instance.user_id))


@receiver(post_save, sender=Organisation)
def on_rename(instance: Organisation, created: bool, **_: object) -> None:
    if not created:
        enforce(Grant.objects.filter(user__organisation=instance))


@receiver(post_save, sender=User)
def on_move(instance: User, created: bool, update_fields: Fields, **_: object) -> None:
    if not created and _touches(update_fields, "organisation"):
        enforce(Grant.objects.filter(user=instance))


@receiver(pre_save, sender=User)
def remember_post(instance: User, update_fields: Fields, **_: object) -> None:
    if not (instance.pk and _touches(update_fields, "organisation", "is_researcher", "tier")):
        return
    if not (before := User.objects.filter(pk=instance.pk).first()):
        return
    if before.organisation_id and before.organisation_id != instance.organisation_id:
        PastPost.objects.create(user=before, organisation_id=before.organisation_id)
    if before.is_researcher and not (instance.is_researcher and instance.tier_id == before.tier_id):
        PastPost.objects.create(user=before, researcher_tier_id=before.tier_id)


def _touches(update_fields: Fields, *names: str) -> bool:
    return update_fields is None or any(name in update_fields for name in names)
