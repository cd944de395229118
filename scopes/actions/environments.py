"""An environment's settings, and the versions of its prompt, sandbox and grader."""

import secrets

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils.text import slugify

from accounts.languages import LANGUAGES
from accounts.models import Domain, Tier, User
from accounts.trail import record
from scopes.access import AUTHORS
from scopes.actions.rules import NewerVersionError, lock_environment
from scopes.models import Environment, EnvironmentVersion
from scopes.signals import design_written


@transaction.atomic
def create_environment(
    *,
    actor: User | None,
    name: str,
    slug: str | None = None,
    tier: Tier | None = None,
    domain: Domain | None = None,
    prompt: str = "",
    sandbox: str = "",
    grader: str = "",
) -> Environment:
    """No actor means a command, which cannot know how secret its data is and so takes the highest tier."""
    tier = tier or (actor.tier if actor else Tier.objects.latest("rank"))
    if actor:
        if not (actor.is_active and actor.is_researcher):
            raise ValidationError("Only a researcher can create an environment.")
        _check_within_clearance(actor, tier)
    environment = Environment(name=_clean_name(name), slug=slug or _free_slug(name), tier=tier, domain=domain)
    environment.clean_fields()
    try:
        with transaction.atomic():
            environment.save()
    except IntegrityError:
        raise ValidationError(f"The short name “{environment.slug}” is not available. Choose another.") from None
    environment.versions.create(number=1, prompt=prompt, sandbox=sandbox, grader=grader, author=actor)
    record(actor, "environment.created", environment, tier=tier.name)
    return environment


@transaction.atomic
def update_environment(*, actor: User, environment: Environment, name: str, tier: Tier, domain: Domain | None) -> None:
    before = lock_environment(actor, environment)
    _check_within_clearance(actor, tier)
    name = _clean_name(name)
    if name != before.name:
        record(actor, "environment.renamed", environment)
    if tier != before.tier:
        record(actor, "environment.tier_changed", environment, before=before.tier.name, after=tier.name)
    if domain != before.domain:
        record(actor, "environment.domain_changed", environment)
    Environment.objects.filter(pk=environment.pk).update(name=name, tier=tier, domain=domain)
    environment.refresh_from_db()


@transaction.atomic
def set_language(*, actor: User, environment: Environment, language: str) -> None:
    """An empty code lets auditors of any language review it."""
    before = lock_environment(actor, environment)
    if language and language not in LANGUAGES:
        raise ValidationError("Choose a language from the list.")
    if language != before.language:
        Environment.objects.filter(pk=environment.pk).update(language=language)
        record(actor, "environment.language_changed", environment)
    environment.language = language


@transaction.atomic
def write_design(
    *, actor: User, environment: Environment, prompt: str, sandbox: str, grader: str, based_on: int | None = None
) -> EnvironmentVersion:
    """Append a version, unless nothing changed. `based_on` is the number of the version that the author saw."""
    current = lock_environment(actor, environment, *AUTHORS).current_version()
    if (prompt, sandbox, grader) == (current.prompt, current.sandbox, current.grader):
        return current
    if based_on is not None and based_on != current.number:
        raise NewerVersionError(current.number, current.author)
    version = environment.versions.create(
        number=current.number + 1, prompt=prompt, sandbox=sandbox, grader=grader, author=actor
    )
    record(actor, "environment.design_written", environment, version=version.number)
    design_written.send(EnvironmentVersion, version=version)
    return version


def _check_within_clearance(actor: User, tier: Tier) -> None:
    if tier.rank > actor.tier.rank:
        raise ValidationError(f"{tier} is above your clearance. Choose {actor.tier} or a lower tier.")


def _clean_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= 200:
        raise ValidationError("Enter a name of at most 200 characters.")
    return name


def _free_slug(name: str) -> str:
    slug = slugify(name)[:90] or "environment"
    # A random ending, since a count would tell how many namesakes lie above the actor's clearance.
    return f"{slug}-{secrets.token_hex(3)}" if Environment.objects.filter(slug=slug).exists() else slug
