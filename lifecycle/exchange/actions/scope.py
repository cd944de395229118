"""A file's scope and its tags. Only what the file changed since its own version is carried over."""

from collections.abc import Iterator

from django.core.exceptions import ValidationError

from accounts.models import User
from lifecycle.changes.actions.edits import ChangedTwiceError, change_scope
from lifecycle.changes.actions.proposals import edited_version
from lifecycle.changes.models import Proposal
from lifecycle.changes.wording import Change, Wording, compare, merge, without_changes_in
from lifecycle.exchange.actions.versions import base_number
from lifecycle.exchange.document import drafts_of, refusal
from lifecycle.exchange.exports import tags_checksum
from lifecycle.exchange.report import Difference, Report
from lifecycle.exchange.yamltext import Parsed
from lifecycle.portfolio.access import tags_of
from lifecycle.portfolio.actions.tags import set_tags, tag_name
from scopes.models import ScopeVersion

UNWRITTEN = Wording("", [])


def import_scope(actor: User, document: Parsed, report: Report, note: str) -> None:
    environment, given = report.environment, document.data["scope"]
    tags = tags_of(actor, environment)
    written = Wording(given["purpose"], drafts_of(given))
    current = environment.current_scope()
    now = Wording.of_scope(current) if current else UNWRITTEN
    number, base = (current.number if current else 0), now
    if current and compare(now, now.edited(written.purpose, written.clauses)):
        number = base_number(document, "scope", current.number)
        base = Wording.of_scope(edited_version(environment, number))
    ours = keyed = base.edited(written.purpose, written.clauses) if current else written
    if current and number < current.number:
        # A change that was made and later undone must not come back when the same file is imported again.
        for later in environment.scopes.filter(number__gt=number).prefetch_related("clauses"):
            ours = without_changes_in(Wording.of_scope(later), base, ours)
        report.notices.append(
            f"This was exported at version {number} of the scope, which is now at version {current.number}. "
            "The newer changes are kept."
        )
    try:
        saved = change_scope(
            actor=actor, environment=environment, based_on=number, purpose=ours.purpose, clauses=ours.clauses, note=note
        )
    except ChangedTwiceError as twice:
        cause = f"{twice.keys} also changed here, after version {number}. Export it again and redo your edit."
        raise refusal(document, ("scope", "version"), cause) from None
    except ValidationError as error:
        raise refusal(document, ("scope",), " ".join(error.messages)) from None
    if isinstance(saved, Proposal):
        merged = merge(base, ours, now)
        report.proposal, report.scope_changes = saved, compare(now, merged.wording)
        if keys := ", ".join(conflict.key for conflict in merged.conflicts):
            report.notices.append(f"{keys} also changed here. Whoever approves will choose between the two wordings.")
    else:
        _report_saved(report, current, saved, now)
    if current:
        report.notices += _missed_rewordings(report.scope_changes, base, keyed, now)
    _import_tags(actor, document, report, keyed, tags)


def _missed_rewordings(changes: list[Change], base: Wording, written: Wording, now: Wording) -> Iterator[str]:
    """A clause without its key counts as new, which its author may not have meant."""
    kinds = {one.kind for one in changes if not one.before}
    if removed := ", ".join(one.key for one in changes if not one.after and one.kind in kinds):
        yield (
            f"This removes {removed} and adds a clause of the same kind. To reword a clause, keep its key: "
            "verdicts and tags refer to it."
        )
    known = base.keyed() | now.edited(written.purpose, written.clauses).keyed()
    if unseen := ", ".join(one.key for one in now.clauses if one.kind in kinds and one.key not in known):
        yield (
            f"The scope has gained {unseen} since this was exported, and this adds a clause of the same kind. "
            "To reword one instead, export it again first."
        )


def _report_saved(report: Report, current: ScopeVersion | None, saved: ScopeVersion, before: Wording) -> None:
    report.scope_changes = compare(before, Wording.of_scope(saved))
    if current and saved != current and not report.scope_changes:
        versions = (f"Version {scope.number}" for scope in (current, saved))
        report.differences.append(Difference("scope", "order or spacing", *versions))


def _import_tags(actor: User, document: Parsed, report: Report, keyed: Wording, before: dict[str, list[str]]) -> None:
    given = document.data["scope"]
    # An export that has a checksum lists every tag, so there a clause without tags has none.
    named = [one.get("tags", [] if "tags_checksum" in given else None) for one in given["clauses"]]
    if not actor.is_researcher:
        if any(named):
            report.notices.append("Tags are for researchers, so they are left out.")
        return
    in_force = Wording.of_scope(report.environment.scopes.latest("number"))
    found = in_force.edited(keyed.purpose, keyed.clauses).clauses
    wanted = {
        clause.key: sorted({tag_name(name) for name in names})
        for clause, names in zip(found, named, strict=True)
        if clause.key and names is not None
    }
    if any(names and not clause.key for clause, names in zip(found, named, strict=True)):
        report.notices.append("A clause can be tagged once it is in force. Until then its tags are left out.")
    wanted = {key: names for key, names in wanted.items() if names != before.get(key, [])}
    stale = not report.created and given.get("tags_checksum", tags_checksum({})) != tags_checksum(before)
    if wanted and stale:
        report.notices.append("The tags have changed since this was exported, so its own are left out.")
    elif wanted:
        set_tags(actor=actor, environment=report.environment, tags=wanted)
        report.differences += [
            Difference("tags", key, ", ".join(before.get(key, [])), ", ".join(names)) for key, names in wanted.items()
        ]
