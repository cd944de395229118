"""A file's settings: those of a new environment, or changes to one that exists."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.template.defaultfilters import pluralize

from accounts.actions import add_domain
from accounts.actions.rules import lock_site
from accounts.models import Domain, Tier, User
from lifecycle.exchange.actions.marks import changes_mark, set_mark
from lifecycle.exchange.document import refusal
from lifecycle.exchange.report import Difference, Report
from lifecycle.exchange.settings import settings_of, settings_version
from lifecycle.exchange.yamltext import Parsed
from rollouts import locks
from rollouts.printable import printable
from scopes import actions
from scopes.holds import HoldCounter
from scopes.models import DESIGN_PARTS, Environment


def create_from(actor: User, document: Parsed) -> Report:
    slug, settings = document.data["environment"], document.data.get("settings", {})
    design = {part: document.data.get("design", {}).get(part, "") for part in DESIGN_PARTS}
    tier = _tier(actor, document) if "tier" in settings else None
    notices: list[str] = []
    domain = _domain(actor, settings.get("domain", ""), notices)
    with _refusals_at(document, "environment"):
        environment = actions.create_environment(
            actor=actor, slug=slug, name=settings.get("name", slug), tier=tier, domain=domain, **design
        )
    actions.set_language(actor=actor, environment=environment, language=settings.get("language", ""))
    set_mark(actor, environment, settings, notices)
    sections = {"settings": _as_text(settings_of(environment)), "design": design}
    added = [Difference(name, key, "", text) for name, one in sections.items() for key, text in one.items() if text]
    return Report(environment, created=True, differences=added, notices=notices)


def lock_for_settings(environment: Environment, settings: dict[str, Any]) -> None:
    """Before the environment is locked. Importing rollouts and granting take these locks first, and would deadlock."""
    if changes_mark(environment, settings):
        locks.hold(locks.REWARDS, [environment.pk])
    if settings.get("domain", "") not in ("", settings_of(environment)["domain"]):
        lock_site()  # Adding a domain takes it.


def import_settings(actor: User, document: Parsed, report: Report) -> None:
    environment, given = report.environment, document.data.get("settings", {})
    before = _as_text(settings_of(environment))
    wanted = before | _as_text(given)
    differing = [key for key in before if _spelling(key, wanted[key]) != _spelling(key, before[key])]
    if not differing:
        return
    path, version = ("settings", differing[0]), settings_version(environment)
    if not actor.is_researcher:
        if given.get("version", version) < version:
            report.notices.append("The settings have changed since this was exported, so its own are left out.")
            return
        cause = f"Only a researcher can change this. It is {_quoted(before[differing[0]])} here"
        raise refusal(document, path, f"{cause}: restore or remove the line.")
    if given.get("version", 1) != version:
        here = ", ".join(f"the {key.replace('_', ' ')} is {_quoted(before[key])}" for key in differing)
        cause = f"The settings have changed since this was exported, and {here}. Export it again, or give the settings"
        raise refusal(document, path, f"{cause} “version: {version}” to replace them.")
    holds = HoldCounter(environment)
    tier = _tier(actor, document) if "tier" in differing else environment.tier
    domain = _domain(actor, wanted["domain"], report.notices)
    actions.update_environment(actor=actor, environment=environment, name=wanted["name"], tier=tier, domain=domain)
    actions.set_language(actor=actor, environment=environment, language=wanted["language"])
    with _refusals_at(document, "settings"):
        set_mark(actor, environment, given, report.notices)
    after = _as_text(settings_of(environment))
    report.differences += [Difference("settings", key, before[key], after[key]) for key in differing]
    if held := holds.newly_held():
        report.notices.append(f"The new settings put {held} grant{pluralize(held)} on hold.")


@contextmanager
def _refusals_at(document: Parsed, key: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise refusal(document, (key,), " ".join(error.messages)) from None


def _as_text(settings: dict[str, Any]) -> dict[str, str]:
    return {key: "" if value is None else str(value) for key, value in settings.items()}


def _quoted(value: str) -> str:
    return f"“{value}”" if value else "not set"


def _spelling(key: str, value: str) -> str:
    return " ".join((value if key == "name" else value.lower()).split())


def _tier(actor: User, document: Parsed) -> Tier:
    tiers = Tier.objects.filter(rank__lte=actor.tier.rank)
    if tier := tiers.filter(name__iexact=document.data["settings"]["tier"]).first():
        return tier
    names = ", ".join(tier.name for tier in tiers)
    raise refusal(document, ("settings", "tier"), f"Choose a tier within your clearance: {names}.")


def _domain(actor: User, name: str, notices: list[str]) -> Domain | None:
    if not (name := " ".join(name.split())):
        return None
    if domain := Domain.objects.filter(name__iexact=name).first():
        return domain
    notices.append(f"“{printable(name)}” is a new domain, for which nobody is vetted yet.")
    return add_domain(actor=actor, name=name)
