"""The ledger against the database. Each check returns its problems in words, and nothing here writes."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from auditplatform.faults.ledger import Kind, Ledger
from reviews.models import Assignment, Audit, Case, Decision, Escalation, Verdict
from rollouts.models import Import, Rollout, StoredTranscript
from rollouts.monitoring.scanning import behind
from rollouts.transcript import Text, unpack
from rollouts.uploads.jobs import UNFINISHED
from rollouts.uploads.models import Upload

NAMED = 3


def compare(
    noun: str, promised: Mapping[str, str], sent: Collection[str], stored: Iterable[tuple[str, str]]
) -> list[str]:
    """What was sent but never acknowledged may be stored or not, but never twice."""
    rows = list(stored)
    times = Counter(key for key, _ in rows)
    kinds = {
        "lost": [key for key in promised if key not in times],
        "doubled": [key for key, count in times.items() if count > 1],
        "altered": [key for key, fact in rows if promised.get(key, fact) != fact],
        "stored but never sent": [key for key in times if key not in sent],
    }
    return [f"{noun} {kind}: {len(keys):,}, such as {'; '.join(keys[:NAMED])}" for kind, keys in kinds.items() if keys]


def judgements(ledger: Ledger) -> list[str]:
    verdicts = Verdict.objects.values_list("reason", "assignment__auditor__email", "label")
    # Canaries were confirmed before the drill began.
    decisions = Decision.objects.filter(reason__startswith=f"Simulated {Kind.DECISION}")
    stored = {Kind.VERDICT: verdicts, Kind.DECISION: decisions.values_list("reason", "decided_by__email", "outcome")}
    problems = []
    for kind, rows in stored.items():
        facts = [(reason, f"{author} {label}") for reason, author, label in rows]
        problems += compare(f"{kind.capitalize()}s", ledger.acknowledged(kind), ledger.sent(kind), facts)
    return problems


def rollouts(ledger: Ledger, *, after: int) -> list[str]:
    """`after` is the id of the last rollout that was there before the drill."""
    bodies = StoredTranscript.objects.filter(rollout__gt=after).values_list("rollout__source_id", "body")
    stored = [(name, _answer(bytes(body))) for name, body in bodies]
    kinds = (Kind.BATCH, Kind.UPLOAD)
    problems = compare("Rollouts", ledger.acknowledged(*kinds), ledger.sent(*kinds), stored)
    counted, there = Import.objects.aggregate(added=Sum("added"))["added"] or 0, Rollout.objects.count()
    return problems + ([f"Imports say that they added {counted:,} rollouts, not {there:,}"] if counted != there else [])


def _answer(body: bytes) -> str:
    return "".join(part.text for part in unpack(body).messages[-1].content if isinstance(part, Text))


def outstanding() -> list[str]:
    """Work that is begun and not finished. Whatever is still here at the end is stuck."""
    waiting: dict[str, QuerySet[Any]] = {
        "Items on someone's desk": Assignment.objects.filter(state=Assignment.State.LEASED),
        "Verdicts not counted": Assignment.objects.filter(unweighed=True),
        "Escalations open": Escalation.objects.filter(closed_at=None),
        "Uploads not read": Upload.objects.exclude(state=Upload.State.STARTED),
        "Imports not finished": Import.objects.filter(UNFINISHED | ~Q(upload="")),
        "Uploads whose import failed": Upload.objects.filter(job__state=Import.State.FAILED),
        "Runs that monitors have not caught up with": behind(),
    }
    return [f"{what}: {count:,}" for what, rows in waiting.items() if (count := rows.count())]


def unsettled(audit: Audit) -> list[str]:
    states = audit.items.exclude(case__state=Case.State.SETTLED).values_list("case__state").annotate(Count("pk"))
    return [f"Items still {state}: {count:,}" for state, count in states]


def strikes(struck: list[dict[str, Any]], planned: Iterable[str]) -> list[str]:
    """A fault that met no work proves nothing."""
    problems = [f"{name}: it never struck" for name in planned if name not in [one["fault"] for one in struck]]
    for one in struck:
        counts = one["in_flight"] | one["destroyed"]
        problems += [f"{one['fault']}: it met no {what}" for what, count in counts.items() if count < 1]
        if not one["took_effect"]:
            problems.append(f"{one['fault']}: the restarted server shows no sign of it")
    return problems
