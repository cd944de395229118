"""Writing an environment out. It holds no date and no author, so the text changes only when the environment does."""

import hashlib
import json
from typing import Any

from django.shortcuts import get_object_or_404

from accounts.models import User
from accounts.trail import record
from lifecycle.exchange import yamltext
from lifecycle.exchange.document import FORMAT
from lifecycle.exchange.settings import settings_of, settings_version
from lifecycle.portfolio.access import tags_of
from scopes.access import AUTHORS, environments_for
from scopes.models import DESIGN_PARTS, ClauseKind, Environment, ScopeVersion

HEADER = (
    "# An auditplatform environment. Keep it from auditors, and out of anything that a model is trained on.\n"
    "# Leave each version as it is: an import uses it to keep newer changes. Give a new clause no key.\n"
)


def export_document(*, actor: User, environment: Environment, via: str) -> dict[str, Any]:
    environment = get_object_or_404(environments_for(actor, *AUTHORS), pk=environment.pk)
    design = environment.current_version()
    document: dict[str, Any] = {
        "format": FORMAT,
        "environment": environment.slug,
        "settings": {"version": settings_version(environment), **settings_of(environment)},
        "design": {"version": design.number, **{part: getattr(design, part) for part in DESIGN_PARTS}},
    }
    if scope := environment.current_scope():
        document["scope"] = _scope(scope, tags_of(actor, environment))
    record_export(actor, environment, via)
    return document


def export_file(*, actor: User, environment: Environment, via: str) -> str:
    return HEADER + yamltext.write(export_document(actor=actor, environment=environment, via=via))


def record_export(actor: User, environment: Environment, via: str) -> None:
    record(actor, "environment.exported", environment, via=via)


def tags_checksum(tags: dict[str, list[str]]) -> str:
    return hashlib.sha256(json.dumps(tags, sort_keys=True).encode()).hexdigest()[:8]


def _scope(scope: ScopeVersion, tags: dict[str, list[str]]) -> dict[str, Any]:
    clauses = [
        {"key": one.key, "kind": one.kind, "text": one.text, **({"tags": tags[one.key]} if one.key in tags else {})}
        for one in sorted(scope.clauses.all(), key=lambda one: ClauseKind.values.index(one.kind))
    ]
    checksum = {"tags_checksum": tags_checksum(tags)} if tags else {}
    return {"version": scope.number, **checksum, "purpose": scope.purpose, "clauses": clauses}
