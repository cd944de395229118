"""Recording a change to a finding, and telling people of it."""

from typing import LiteralString

from django.urls import reverse

from accounts.models import User
from accounts.notifications.actions import notify
from accounts.trail import record
from findings.register.access import findings_for, possible_owners
from findings.register.models import LEAD_BYLINE, Entry, Finding
from scopes.people import designers_of


def log(actor: User | None, finding: Finding, verb: str, summary: str, note: str = "") -> Entry:
    """Saves the finding too, so that it never changes without a line of history."""
    finding.save()
    record(actor, f"finding.{verb}", finding, state=finding.state)
    if actor is None:
        byline = "The platform"
    else:
        byline = actor.name if possible_owners(finding.environment).contains(actor) else LEAD_BYLINE
    return finding.entries.create(author=actor, byline=byline, summary=summary, note=note, state=finding.state)


def tell(entry: Entry, headline: LiteralString) -> None:
    """The designers, the owner and whoever opened it, for as long as they may read it."""
    finding = entry.finding
    people = {*designers_of(finding.environment), finding.owner, finding.entries.earliest("pk").author} - {entry.author}
    readers = [one for one in people if one and findings_for(one).contains(finding)]
    notify(readers, key=f"finding:{entry.pk}", headline=headline, path=path_of(finding))


def path_of(finding: Finding) -> str:
    return reverse("finding", args=[finding.public_id])
