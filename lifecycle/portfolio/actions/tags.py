"""Putting behaviour tags on clauses, and renaming them. The trail gets counts, never a tag's name."""

import unicodedata
from collections.abc import Iterable, Mapping

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.shortcuts import get_object_or_404

from accounts.models import User
from accounts.trail import record
from lifecycle.portfolio.access import tags_for, tags_of
from lifecycle.portfolio.models import Tag, Tagging
from scopes.actions.rules import lock_environment
from scopes.models import Environment

LONGEST_NAME = 60

TagsByKey = Mapping[str, Iterable[str]]


def tag_name(typed: str) -> str:
    """One spelling for each tag, since two spellings would hide a conflict."""
    name = " ".join(unicodedata.normalize("NFKC", typed).lower().replace("_", " ").split())
    if not name:
        raise ValidationError("Give the tag a name.")
    if len(name) > LONGEST_NAME:
        raise ValidationError(f"A tag has {LONGEST_NAME} characters at most, and “{name[:20]}…” has {len(name)}.")
    if "," in name or not name.isprintable():
        raise ValidationError("A tag cannot hold a comma or an invisible character.")
    return name


@transaction.atomic
def set_tags(*, actor: User, environment: Environment, tags: TagsByKey) -> bool:
    """Each clause named gets exactly these tags, and the others keep theirs. True if anything changed."""
    lock_environment(actor, environment)
    present = tags_of(actor, environment)
    return change_tags(actor=actor, environment=environment, add=tags, remove={k: present.get(k, []) for k in tags})


@transaction.atomic
def change_tags(*, actor: User, environment: Environment, add: TagsByKey, remove: TagsByKey) -> bool:
    """Only what is named changes, so two people tagging at once lose nothing. A tag named in both stays."""
    scope = lock_environment(actor, environment).current_scope()
    wanted, unwanted = _pairs(add), _pairs(remove)
    in_force = set(scope.clauses.values_list("key", flat=True)) if scope else set()
    if unknown := sorted({key for key, _ in wanted} - in_force):
        raise ValidationError(f"The scope in force has no clause {', '.join(unknown)} to tag.")
    present = {(key, name): pk for key, name, pk in environment.taggings.values_list("key", "tag__name", "pk")}
    added, removed = wanted - present.keys(), (unwanted - wanted) & present.keys()
    if not (added or removed):
        return False
    Tagging.objects.filter(pk__in=[present[pair] for pair in removed]).delete()
    tags = {name: Tag.objects.get_or_create(name=name)[0] for name in sorted({name for _, name in added})}
    Tagging.objects.bulk_create(Tagging(environment=environment, key=key, tag=tags[name]) for key, name in added)
    record(actor, "scope.tagged", environment, added=len(added), removed=len(removed))
    return True


@transaction.atomic
def rename_tag(*, actor: User, tag: Tag, name: str) -> Tag:
    """Onto a name in use, this merges the two.

    It holds at every tier, or a rename could split a tag and hide a conflict. The uses always move to another row, so
    that the actor cannot tell a new name from one that is used above their clearance.
    """
    tag = get_object_or_404(tags_for(actor).select_for_update(), pk=tag.pk)
    target, _ = Tag.objects.get_or_create(name=tag_name(name))
    if target != tag:
        twin = target.taggings.filter(environment=OuterRef("environment"), key=OuterRef("key"))
        tag.taggings.filter(Exists(twin)).delete()
        tag.taggings.update(tag=target)
        tag.concerns.update(tag=target)
        record(actor, "tag.renamed", tag)
    return target


def _pairs(tags: TagsByKey) -> set[tuple[str, str]]:
    return {(key, tag_name(name)) for key, names in tags.items() for name in names}
