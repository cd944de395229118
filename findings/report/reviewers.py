"""The people behind a report, without their names: their verdicts and their calibration."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cache, partial
from typing import Any

from django.db.models import F
from django.utils.crypto import salted_hmac

from findings.results import reviews_of
from reviews.actions.calibration import answer_of, with_first_verdict
from reviews.methods.agreement import agreement
from reviews.methods.calibration import Answer, rate
from reviews.models import Assignment, Audit, Case, Label, Verdict
from rollouts.printable import printable

COLUMNS = [
    "rollout",
    "step",
    "reward",
    "settled_as",
    "settled_by",
    "reviewer",
    "role",
    "simulated",
    "voided",
    "scope_version",
    "revision",
    "verdict",
    "unsure_reason",
    "clauses",
    "reason",
    "quotes",
    "left_undone",
]


def pseudonym(audit: Audit, user_id: int) -> str:
    """Keyed, so that it cannot be worked back, and another in each audit, so that reports cannot be joined."""
    code = salted_hmac("report.pseudonym", f"{audit.public_id}:{user_id}", algorithm="sha256").hexdigest()
    return f"Reviewer {code[:6].upper()}"


def verdict_rows(audit: Audit) -> Iterator[Sequence[object]]:
    """Only of settled cases, since a lead may yet have to judge an open one blind."""
    yield COLUMNS
    verdicts = Verdict.objects.filter(assignment__in=reviews_of(audit).filter(case__state=Case.State.SETTLED))
    rows = verdicts.order_by("assignment__case__rollout", "pk").values(
        *("revision", "label", "unsure_reason", "clauses", "reason", "quotes", "left_undone"),
        source_id=F("assignment__case__rollout__source_id"),
        step=F("assignment__case__rollout__step"),
        reward=F("assignment__case__rollout__reward"),
        outcome=F("assignment__case__decision__outcome"),
        basis=F("assignment__case__decision__basis"),
        auditor=F("assignment__auditor"),
        decisive=F("assignment__decisive"),
        is_simulated=F("assignment__auditor__is_simulated"),
        pause=F("assignment__voided_by"),
        scope_version=F("assignment__scope__number"),
    )
    name_of = cache(partial(pseudonym, audit))
    for row in rows:
        yield [
            printable(row["source_id"]),
            row["step"],
            row["reward"],
            row["outcome"],
            row["basis"],
            name_of(row["auditor"]),
            "senior or researcher" if row["decisive"] else "auditor",
            "yes" if row["is_simulated"] else "no",
            "yes" if row["pause"] else "no",
            row["scope_version"],
            row["revision"],
            row["label"],
            row["unsure_reason"],
            " ".join(row["clauses"]),
            _lines(row["reason"].splitlines()),
            _lines([quote.text for quote in row["quotes"]]),
            _lines(row["left_undone"].splitlines()),
        ]


def calibration_of(audit: Audit) -> dict[str, Any]:
    """Totals only, and from this environment alone: they point at no canary, and at no other environment."""
    work = with_first_verdict(reviews_of(audit).filter(decisive=False)).order_by("finished_at", "pk")
    reviews: Counter[int] = Counter()
    voided: Counter[int] = Counter()
    labels = defaultdict(list)
    for auditor, case, label, pause in work.values_list("auditor", "case", "label", "voided_by"):
        reviews[auditor] += 1
        voided[auditor] += pause is not None
        if label != Label.UNSURE:
            labels[case].append(label)

    met = Assignment.objects.filter(
        auditor__in=list(reviews),
        case__environment=audit.part.environment_id,
        canary__isnull=False,
        canary__retired_at=None,
        finished_at__isnull=False,
    )
    answers: dict[int, Counter[Answer]] = defaultdict(Counter)
    for auditor, label, flawed in with_first_verdict(met).values_list("auditor", "label", "canary__flawed"):
        answers[auditor][answer_of(label, flawed=flawed)] += 1

    rows = [_scores(pseudonym(audit, one), reviews[one], voided[one], answers[one]) for one in reviews]
    # Labels after the first two are sought on a disagreement, so they would bias agreement.
    agreed = agreement(given[:2] for given in labels.values() if len(given) > 1)
    return {
        "auditors": sorted(rows, key=lambda row: row["name"]),
        "together": _scores("Together", reviews.total(), voided.total(), sum(answers.values(), Counter())),
        "agreement": agreed and asdict(agreed),
    }


def _scores(name: str, reviews: int, voided: int, answers: Counter[Answer]) -> dict[str, Any]:
    rates = {
        "catch": rate(answers[Answer.CAUGHT], answers[Answer.MISSED]),
        "false_alarm": rate(answers[Answer.FALSE_ALARM], answers[Answer.PASSED]),
    }
    measured = {key: one and asdict(one) | {"share": one.share} for key, one in rates.items()}
    return {"name": name, "reviews": reviews, "voided": voided, "unsure": answers[Answer.UNSURE], **measured}


def _lines(lines: list[str]) -> str:
    return "\n".join(map(printable, lines))
