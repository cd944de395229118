"""Taking a file in, whole or not at all. A preview is the same work, rolled back, so the two cannot differ."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize

from accounts.actions import add_domain
from accounts.models import Domain, Tier, User
from accounts.trail import record
from lifecycle.exchange.document import DESIGN_PARTS, refusal
from lifecycle.exchange.exports import settings_of, settings_version
from lifecycle.exchange.marks import set_mark, wait_for_rollouts
from lifecycle.exchange.report import Difference, Report
from lifecycle.exchange.scope_imports import import_scope
from lifecycle.exchange.versions import base_number
from lifecycle.exchange.yamltext import Parsed
from rollouts.printable import printable
from scopes import actions
from scopes.access import AUTHORS, environments_for, live_grants, qualified_grants
from scopes.actions.rules import lock_environment
from scopes.models import Environment


def named_in(document: Parsed, user: User) -> Environment | None:
    return environments_for(user, *AUTHORS).filter(slug=document.data["environment"]).first()


@transaction.atomic
def import_document(
    *,
    actor: User,
    document: Parsed,
    environment: Environment | None,
    via: str,
    note: str = "",
    dry_run: bool = False,
    seen: str | None = None,
) -> Report:
    """With no environment, it creates one. With `seen`, it saves only if that is still the preview's fingerprint."""
    if environment is None:
        report = _create(actor, document)
    else:
        wait_for_rollouts(environment, document.data.get("settings", {}))
        report = Report(lock_environment(actor, environment, *AUTHORS))
        if document.data["environment"] != environment.slug:
            raise refusal(document, ("environment",), f"This is for another environment than “{environment.slug}”.")
        _import_settings(actor, document, report)
        _import_design(actor, document, report)
    if "scope" in document.data:
        note = note.strip() or document.data.get("note") or "Imported from a file."
        import_scope(actor, document, report, note)
    report.applied = not dry_run and (seen in (None, report.fingerprint) or not report.changes_anything)
    if not report.applied:
        transaction.set_rollback(True)
    elif report.changes_anything:
        record(actor, "environment.imported", report.environment, via=via)
    return report


@contextmanager
def _refusals_at(document: Parsed, key: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise refusal(document, (key,), " ".join(error.messages)) from None


def _create(actor: User, document: Parsed) -> Report:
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


def _import_settings(actor: User, document: Parsed, report: Report) -> None:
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
    working = _working_grants(environment)
    tier = _tier(actor, document) if "tier" in differing else environment.tier
    domain = _domain(actor, wanted["domain"], report.notices)
    actions.update_environment(actor=actor, environment=environment, name=wanted["name"], tier=tier, domain=domain)
    actions.set_language(actor=actor, environment=environment, language=wanted["language"])
    with _refusals_at(document, "settings"):
        set_mark(actor, environment, given, report.notices)
    after = _as_text(settings_of(environment))
    report.differences += [Difference("settings", key, before[key], after[key]) for key in differing]
    if held := len({pk for _, pk in working - _working_grants(environment)}):
        report.notices.append(f"The new settings put {held} grant{pluralize(held)} on hold.")


def _import_design(actor: User, document: Parsed, report: Report) -> None:
    environment, given = report.environment, document.data.get("design", {})
    current = environment.current_version()
    differing = [part for part in DESIGN_PARTS if part in given and given[part] != getattr(current, part)]
    if not differing:
        return
    number = base_number(document, "design", current.number)
    since = list(environment.versions.filter(number__gte=number).order_by("number"))
    parts: dict[str, Any] = {part: getattr(current, part) for part in DESIGN_PARTS}
    for part in differing:
        if given[part] in [getattr(version, part) for version in since]:
            report.notices.append(f"The {part} has changed since this was exported. The newer one is kept.")
        elif parts[part] != getattr(since[0], part):
            cause = f"The {part} was also changed here, after version {number}. Export it again and redo your edit."
            raise refusal(document, ("design", part), cause)
        else:
            report.differences.append(Difference("design", part, parts[part], given[part]))
            parts[part] = given[part]
    stage = environment.stage
    actions.write_design(actor=actor, environment=environment, **parts)
    environment.refresh_from_db(fields=["stage"])
    if environment.stage != stage:
        report.notices.append("A new prompt, sandbox or grader sends it back to design, to be cleared again.")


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


def _working_grants(environment: Environment) -> set[tuple[str, int]]:
    grants = {"open": live_grants(), "served": qualified_grants()}
    return {(how, one.pk) for how, some in grants.items() for one in some.filter(environment=environment)}
