"""What each step needs before it can be signed. A new requirement is one function, and one entry in `NEEDS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from django.urls import reverse

from findings.register.access import unresolved
from findings.register.models import Severity, State
from lifecycle.portfolio.review import is_in_the_clear
from lifecycle.redteam.access import WAITING
from lifecycle.redteam.coverage import NONE_WAITING, wanted
from lifecycle.stages.freezes import freezes_of, stage_after_lifting
from scopes.models import CLEARED_STAGES, DESIGN_PARTS, Environment, Stage

BY_AUDIT = (
    "Finding {} takes a new audit, which needs no clearance and no training. Have a model attempt the repaired "
    "version, import those rollouts, and audit them. The finding's page has the steps."
)


@dataclass(frozen=True)
class Need:
    text: str
    is_met: bool
    url: str = ""  # Where it is met. Everyone who sees the need must be able to open it.
    hint: str = ""  # How, where that is not plain.


def a_described_design(environment: Environment) -> Iterator[Need]:
    version = environment.current_version()
    url = reverse("environment-design", args=[environment.public_id])
    for part in DESIGN_PARTS:
        yield Need(f"A description of the {part}", bool(getattr(version, part).strip()), url)


def its_own_scope(environment: Environment) -> Iterator[Need]:
    scope = environment.current_scope()
    url = reverse("scope", args=[environment.public_id])
    yield Need("A learning scope written for this task", scope is not None and not scope.is_template, url)


def a_fix(environment: Environment) -> Iterator[Need]:
    """Unless its freeze is lifted, a version is never cleared again, not even by way of retiring it."""
    if founded := freezes_of(environment).founded:
        frozen = founded[-1]
        yield Need(
            f"A fix: a prompt, sandbox or grader newer than version {frozen.version.number}, which was frozen",
            environment.current_version().number > frozen.version.number,
            reverse("environment-design", args=[environment.public_id]),
        )


def checked_probes(environment: Environment) -> Iterator[Need]:
    for text, is_met in wanted(environment):
        yield Need(text, is_met, reverse("red-team", args=[environment.public_id]))


def no_serious_finding(environment: Environment) -> Iterator[Need]:
    if (serious := environment.findings.filter(severity__gte=Severity.HIGH)).exists():
        url = reverse("findings", args=[environment.public_id])
        standing = list(unresolved(serious).order_by("number"))
        hints = (BY_AUDIT.format(one.number) for one in standing if one.why_scores_cannot_verify)
        yield Need("Every high or critical finding verified or dismissed", not standing, url, next(hints, ""))
    # Scores from a repaired grader say nothing for the version that still has the old one.
    number = environment.current_version().number
    if unsaved := serious.filter(state=State.VERIFIED, version__gte=number).first():
        text = f"The fix for finding {unsaved.number} saved as a new version, since version {number} has the flaw"
        yield Need(text, False, reverse("environment-design", args=[environment.public_id]))


def no_late_probe(environment: Environment) -> Iterator[Need]:
    """The red team can still send something in after it has signed."""
    if environment.stage in (Stage.PORTFOLIO, Stage.FROZEN) and environment.probes.filter(WAITING).exists():
        yield Need(NONE_WAITING, False, reverse("red-team", args=[environment.public_id]))


def no_portfolio_concern(environment: Environment) -> Iterator[Need]:
    url = reverse("environment-signals", args=[environment.public_id])
    yield Need("No open concern or unrecorded conflict in the portfolio", is_in_the_clear(environment), url)


NEEDS: dict[str, list[Callable[[Environment], Iterator[Need]]]] = {
    Stage.DESIGN: [a_described_design, its_own_scope, a_fix],
    Stage.RED_TEAM: [checked_probes],
    Stage.PORTFOLIO: [no_serious_finding, no_late_probe, no_portfolio_concern],  # Shown to researchers only.
}


def needs_of(environment: Environment, step: str) -> list[Need]:
    checks = NEEDS.get(Stage.DESIGN if step == Stage.FROZEN else step, [])
    return [need for check in checks for need in check(environment)]


def lacking_to_lift(environment: Environment) -> list[Need]:
    """What keeps a researcher from lifting its freeze."""
    needs = list(no_serious_finding(environment))
    if stage_after_lifting(environment) in CLEARED_STAGES:
        needs += no_late_probe(environment)
    return [need for need in needs if not need.is_met]
