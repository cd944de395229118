"""Taking a file in, whole or not at all. A preview is the same work, rolled back, so the two cannot differ."""

from django.db import transaction

from accounts.models import User
from accounts.trail import record
from lifecycle.exchange.actions.design import import_design
from lifecycle.exchange.actions.scope import import_scope
from lifecycle.exchange.actions.settings import create_from, import_settings, lock_for_settings
from lifecycle.exchange.document import refusal
from lifecycle.exchange.report import Report
from lifecycle.exchange.yamltext import Parsed
from scopes.access import AUTHORS
from scopes.actions.rules import lock_environment
from scopes.models import Environment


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
        report = create_from(actor, document)
    else:
        lock_for_settings(environment, document.data.get("settings", {}))
        report = Report(lock_environment(actor, environment, *AUTHORS))
        if document.data["environment"] != environment.slug:
            raise refusal(document, ("environment",), f"This is for another environment than “{environment.slug}”.")
        import_settings(actor, document, report)
        import_design(actor, document, report)
    if "scope" in document.data:
        note = note.strip() or document.data.get("note") or "Imported from a file."
        import_scope(actor, document, report, note)
    report.applied = not dry_run and (seen in (None, report.fingerprint) or not report.changes_anything)
    if not report.applied:
        transaction.set_rollback(True)
    elif report.changes_anything:
        record(actor, "environment.imported", report.environment, via=via)
    return report
