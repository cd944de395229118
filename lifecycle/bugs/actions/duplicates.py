"""Which bug a new report belongs to."""

from django.db.models import Max

from findings.register.models import State as FindingState
from lifecycle.bugs.actions.outcomes import is_fixed
from lifecycle.bugs.likeness import ALIKE, likeness, shape_of
from lifecycle.bugs.models import Bug
from scopes.models import Environment

State = Bug.State
COMPARED = 300  # The newest bugs, beside all that have a finding, so that a flood of unlike reports stays cheap.


def next_number(environment: Environment) -> int:
    last: int | None = environment.bugs.aggregate(last=Max("number"))["last"]
    return (last or 0) + 1


class Sorter:
    """For one batch of reports, with the environment locked."""

    def __init__(self, environment: Environment, duplicates_per_decision: int) -> None:
        self.environment = environment
        self.limit = duplicates_per_decision
        self.version = environment.current_version()
        self.number = next_number(environment)
        bugs = environment.bugs.select_related("finding").order_by("pk")
        kept = bugs.filter(number__gte=self.number - COMPARED) | bugs.exclude(finding=None)
        self.bugs = {bug.pk: bug for bug in kept | bugs.filter(pk__in=kept.values("merged_into"))}
        self.shapes = {pk: shape_of(bug.claim) for pk, bug in self.bugs.items()}
        self.opened: list[Bug] = []

    def bug_for(self, text: str, score: float | None) -> Bug:
        shape = shape_of(text)
        matches = self._matches(shape)
        # The same words about another version, or about work that was paid otherwise, are another question.
        paid = self.environment.passes(score)
        same = [
            self._standing_for(bug)
            for bug in matches
            if bug.version_id == self.version.pk and self.environment.passes(bug.score) == paid
        ]
        if waiting := [bug for bug in same if bug.state == State.WAITING]:
            return waiting[0]

        related = sorted(map(self._standing_for, matches), key=lambda bug: -bug.pk)
        real = next((bug for bug in related if bug.state in (State.UPHELD, State.ALREADY_FIXED)), None)
        if real and is_fixed(real):
            # A bug of their own, so that people see that they still come, and can uphold them if the fix failed.
            return real if real.state == State.ALREADY_FIXED else self._open(text, score, real, State.ALREADY_FIXED)

        decided = [bug for bug in same if bug.state in (State.UPHELD, State.REJECTED) and not _is_closed(bug)]
        if len({bug.state for bug in decided}) == 1:  # Where people decided both ways, the words settle nothing.
            latest = max(decided, key=lambda bug: bug.pk)
            if latest.unseen < self.limit:
                latest.unseen += 1
                return latest
        return self._open(text, score, real or next(iter(related), None), State.WAITING)

    def _matches(self, shape: frozenset[str]) -> list[Bug]:
        """The closest first, and of equals the oldest."""
        ranked = sorted((-likeness(shape, other), pk) for pk, other in self.shapes.items())
        return [self.bugs[pk] for closeness, pk in ranked if -closeness >= ALIKE]

    def _standing_for(self, bug: Bug) -> Bug:
        return self.bugs[bug.merged_into_id] if bug.merged_into_id else bug

    def _open(self, text: str, score: float | None, follows: Bug | None, state: str) -> Bug:
        bug = self.environment.bugs.create(
            number=self.number,
            version=self.version,
            claim=text,
            score=score,
            state=state,
            follows=follows,
            finding=follows.finding if follows and state == State.ALREADY_FIXED else None,
        )
        self.number += 1
        self.opened.append(bug)
        self.bugs[bug.pk], self.shapes[bug.pk] = bug, shape_of(text)
        if len(self.opened) > COMPARED and not (old := self.opened[-COMPARED - 1]).finding_id:
            del self.shapes[old.pk]
        return bug


def _is_closed(bug: Bug) -> bool:
    return bug.finding is not None and bug.finding.state in (FindingState.DISMISSED, FindingState.VERIFIED)
