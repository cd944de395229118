"""Tiers, domains, organisations and the installation's switches."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Max
from django.urls import reverse
from django.utils import timezone

from accounts.access import admins
from accounts.actions.rules import check_admin, check_within_reach, clean_name, lock_site
from accounts.models import Domain, Organisation, Tier, User
from accounts.notifications.actions import notify
from accounts.trail import record


@transaction.atomic
def add_domain(*, actor: User, name: str) -> Domain:
    """Researchers may too: a domain opens nothing until an admin vets someone for it."""
    if not (actor.is_active and (actor.is_admin or actor.is_researcher)):
        raise ValidationError("Only an admin or a researcher can add a domain.")
    lock_site()
    domain = Domain.objects.create(name=clean_name(Domain(), name))
    record(actor, "domain.added", domain, name=domain.name)
    return domain


@transaction.atomic
def add_organisation(*, actor: User, name: str) -> Organisation:
    check_admin(actor)
    lock_site()
    organisation = Organisation.objects.create(name=clean_name(Organisation(), name))
    record(actor, "organisation.added", organisation, name=organisation.name)
    return organisation


@transaction.atomic
def add_tier(*, actor: User, name: str, below: Tier | None = None) -> Tier:
    """Slot a tier in just below another, or on top. The others keep their order, so nobody's access changes."""
    check_admin(actor)
    lock_site()
    name = clean_name(Tier(), name)
    if below:
        rank = Tier.objects.get(pk=below.pk).rank
        Tier.objects.filter(rank__gte=rank).update(rank=F("rank") + 1)
    else:
        rank = (Tier.objects.aggregate(top=Max("rank"))["top"] or 0) + 1
    required = Tier.objects.filter(rank__lt=rank, requires_second_factor=True).exists()
    tier = Tier.objects.create(name=name, rank=rank, requires_second_factor=required)
    check_within_reach(actor, tier, "add a tier")
    record(actor, "tier.added", tier, name=name, rank=rank)
    return tier


@transaction.atomic
def rename(*, actor: User, row: Tier | Domain | Organisation, name: str) -> None:
    check_admin(actor)
    lock_site()
    row.refresh_from_db()
    if isinstance(row, Tier):  # Under a harmless name, another admin might give it away.
        check_within_reach(actor, row, "rename a tier")
    before, row.name = row.name, clean_name(row, name)
    if row.name != before:
        row.save(update_fields=["name"])
        record(actor, f"{row._meta.model_name}.renamed", row, before=before, after=row.name)


@transaction.atomic
def set_single_person_mode(*, actor: User, on: bool) -> None:
    check_admin(actor)
    site = lock_site()
    if site.single_person_mode != on:
        site.single_person_mode = on
        site.save(update_fields=["single_person_mode"])
        record(actor, "single_person_mode.enabled" if on else "single_person_mode.disabled", site)
        if on:
            headline, key = "Another admin switched on single-person mode", f"single-person:{timezone.now()}"
            notify(admins().exclude(pk=actor.pk), key=key, headline=headline, path=reverse("site-settings"))
