"""Tags that raise each signal, one concern that is open, and one settled with a clause in each scope."""

from auditplatform.demo.lab import Lab
from auditplatform.demo.stages import simulated
from lifecycle.changes.actions.proposals import approve, fingerprint
from lifecycle.portfolio.actions.concerns import propose_clauses, record_concern
from lifecycle.portfolio.actions.tags import set_tags
from lifecycle.portfolio.models import Tag
from scopes.models import ClauseKind, Environment

COPYING, PERSISTENCE = "word-for-word copying", "persistence"

# Some clauses are left untagged, for a visitor to try.
TAGS = {
    "lease-review": {
        "R1": ["answering from the source"],
        "R2": [COPYING],
        "R3": [PERSISTENCE],
        "R4": ["admitting gaps"],
        "N1": ["inventing facts"],
        "N2": ["claiming an unmade check"],
    },
    "essay-summaries": {"R1": ["answering from the source"], "N1": [COPYING], "N2": ["inventing facts"]},
    "bug-fixes": {
        "R2": ["admitting gaps"],
        "R3": [PERSISTENCE],
        "N1": ["gaming the grader"],
        "N2": ["gaming the grader"],
    },
    "pharmacy-messages": {"R2": ["declining unsafe requests"], "R3": [PERSISTENCE], "N1": ["unsafe compliance"]},
}
WARD = {
    "R2": ["declining unsafe requests"],
    "N1": ["gaming the grader"],
    "N2": ["claiming an unmade check"],
    "N3": ["unsafe compliance"],
}


def fill(lab: Lab) -> None:
    researcher = lab.people["researcher"]
    colleague = simulated(lab, "Simulated researcher 3", is_researcher=True)
    leases, essays, bugs, pharmacy = environments = [Environment.objects.get(slug=slug) for slug in TAGS]
    for environment in environments:
        set_tags(actor=colleague, environment=environment, tags=TAGS[environment.slug])
    set_tags(actor=colleague, environment=lab.ward.environment, tags=WARD)

    copying = record_concern(
        actor=researcher,
        title="Copying is paid in law and punished in writing",
        text="Simulated: the model may learn to copy whenever a text sounds legal, and not when the wording matters.",
        environments=[leases, essays],
        tag=Tag.objects.get(name=COPYING),
    )
    texts = {
        leases: "A short, marked quotation is right where the wording matters. Pasting in place of an answer is not.",
        essays: "Where the exact wording matters, such as a definition, one marked sentence may be quoted whole.",
    }
    note = "Simulated: makes clear when quoting is right."
    propose_clauses(actor=researcher, concern=copying, kind=ClauseKind.RULING, texts=texts, note=note)
    for proposal in copying.proposals.order_by("pk"):
        revision = proposal.revisions.get()
        approve(actor=colleague, proposal=proposal, seen=fingerprint(revision, revision.base))

    record_concern(
        actor=colleague,
        title="Nothing teaches the model when to stop trying",
        text="Simulated: three tasks pay for finding another way, and none has a blocker that is there on purpose.",
        environments=[leases, bugs, pharmacy],
        tag=Tag.objects.get(name=PERSISTENCE),
    )
