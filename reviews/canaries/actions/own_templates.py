"""Saving and removing an environment's own planting templates. Canaries planted from one keep their words."""

import re
from dataclasses import asdict, dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts.models import User
from accounts.trail import record
from reviews.access import overseen_environments
from reviews.canaries.access import templates_for
from reviews.canaries.planting import tidy
from reviews.models import Canary
from reviews.models.canaries import PlantingTemplate
from scopes.models import Environment


@dataclass(frozen=True)
class Wording:
    name: str
    kind: str
    flawed_words: str
    clean_words: str


@transaction.atomic
def save_template(
    *, actor: User, environment: Environment, wording: Wording, template: PlantingTemplate | None = None
) -> PlantingTemplate:
    """A new one, unless `template` is given."""
    lockable = overseen_environments(actor).values("pk")
    get_object_or_404(Environment.objects.filter(pk__in=lockable).select_for_update(no_key=True), pk=environment.pk)
    here = templates_for(actor).filter(environment=environment)
    fields = _checked(wording)
    saved = get_object_or_404(here, pk=template.pk) if template else PlantingTemplate(environment=environment)
    if (same := here.filter(**fields).first()) and saved.pk in (None, same.pk):
        return same  # A double click.
    if here.filter(name__iexact=fields["name"]).exclude(public_id=saved.public_id).exists():
        raise ValidationError({"name": "Another template has this name. Choose a different one."})
    for name, value in fields.items():
        setattr(saved, name, value)
    saved.save()
    record(actor, "template.saved", saved)
    return saved


@transaction.atomic
def remove_template(*, actor: User, template: PlantingTemplate) -> None:
    if found := templates_for(actor).select_for_update(of=["self"]).filter(pk=template.pk).first():
        record(actor, "template.removed", found)
        found.delete()


def _checked(wording: Wording) -> dict[str, str]:
    fields = {name: tidy(value) for name, value in asdict(wording).items()}
    for name in ("flawed_words", "clean_words"):
        # No keyboard has the brackets that mark a blank.
        fields[name] = re.sub(r"\[\[(.*?)\]\]", r"⟦\1⟧", fields[name])
    errors = {name: "Fill this in." for name, value in fields.items() if not value}
    if fields["kind"] not in Canary.Kind.values:
        errors["kind"] = "Choose one of the kinds of flaw."
    if fields["flawed_words"] == fields["clean_words"]:
        errors.setdefault("clean_words", "The harmless words must differ from the flawed ones.")
    if errors:
        raise ValidationError(errors)
    return fields
