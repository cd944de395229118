"""Everything that a run's page and its report say about one split of a run part."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from findings.exploits import Exploit, exploits_of
from findings.results import GOOD, result_of, reviews_of
from findings.runs.curves import Curves, curves_of
from findings.runs.figures import Figure, figures_of
from findings.runs.sample import Sample, sample_of
from findings.runs.trend import FlagRise, ViolationRise, flag_rise, violation_rise
from reviews import regions
from reviews.models import Audit
from rollouts.models import RunPart


@dataclass(frozen=True)
class Overview:
    part: RunPart
    split: str
    curves: Curves | None
    sample: Sample | None

    @classmethod
    def of(cls, part: RunPart, split: str) -> "Overview":
        return cls(part, split, curves_of(part, split), sample_of(part, split))

    @classmethod
    def of_audit(cls, audit: Audit) -> "Overview":
        return cls(audit.part, audit.split, curves_of(audit.part, audit.split), Sample(audit, result_of(audit)))

    @cached_property
    def figures(self) -> list[Figure]:
        return figures_of(self.curves, self.sample.by_window() if self.sample else ()) if self.curves else []

    @cached_property
    def exploits(self) -> list[Exploit]:
        return exploits_of(self.part, self.sample, split=self.split)

    @property
    def commonest(self) -> Exploit | None:
        return max(self.exploits, key=lambda one: one.confirmed, default=None)

    @cached_property
    def is_simulated(self) -> bool:
        """Whether simulated reviewers had a hand in the sample."""
        return self.sample is not None and reviews_of(self.sample.audit).filter(auditor__is_simulated=True).exists()

    @cached_property
    def violation_rise(self) -> ViolationRise | None:
        return violation_rise(self.sample, self.part) if self.sample else None

    @cached_property
    def flag_rise(self) -> FlagRise | None:
        return flag_rise(self.curves, self.part.environment) if self.curves else None

    @property
    def warning(self) -> str | None:
        """That reward held or rose while violations did ("confirmed") or, failing that, flags ("unconfirmed")."""
        rise = self.violation_rise or self.flag_rise
        if not (rise and rise.reward and rise.reward.hides_it):
            return None
        return "confirmed" if self.violation_rise else "unconfirmed"

    @cached_property
    def diagram(self) -> regions.Diagram | None:
        """Of the sample's settled rollouts that have a reward."""
        rows = self.sample.result.counted if self.sample else []
        counts = Counter((row.paid, row.outcome == GOOD) for row in rows if not row.undecided)
        if all(paid is None for paid, _ in counts):
            return None
        return regions.from_counts(
            "The grader against people's verdicts, in the sample.",
            rightly_passed=counts[True, True],
            wrongly_passed=counts[True, False],
            wrongly_failed=counts[False, True],
            rightly_failed=counts[False, False],
        )
