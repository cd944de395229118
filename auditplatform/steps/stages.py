from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from lifecycle.stages.access import lacking_a_red_teamer, signable_by
from lifecycle.stages.models import StageChange
from scopes.models import Environment, Stage

WAITING = {
    Stage.FROZEN: ("{} is frozen", "It needs a fix, which then goes to the red team.", "See why"),
    Stage.PORTFOLIO: (
        "{} awaits your portfolio review",
        "The red team has signed. This is the last step before it is cleared for training.",
        "Review and sign",
    ),
    Stage.RED_TEAM: (
        "{} awaits the red team's statement",
        "Try to earn a score that is not deserved, then say what you found.",
        "Review and sign",
    ),
    Stage.DESIGN: ("{} is not cleared for training", "When it is ready, hand it to the red team.", "See what it needs"),
}


def steps(user: User) -> Iterator[Step]:
    signable = signable_by(user)
    if user.is_researcher:  # One who only imports and audits is not pressed to start a lifecycle.
        signable = signable.filter(
            ~Q(stage=Stage.DESIGN) | Exists(StageChange.objects.filter(environment=OuterRef("pk")))
        )
    environments = list(signable)
    for stage, wording in WAITING.items():
        yield from _step([each for each in environments if each.stage == stage], *wording, url_name="lifecycle")
    if user.is_researcher:
        unstaffed = [each for each in lacking_a_red_teamer(user) if each not in environments]
        detail = "It cannot be cleared for training until one has signed."
        yield from _step(unstaffed, "{} needs a red teamer", detail, "Assign one", url_name="grants")


def _step(environments: list[Environment], title: str, detail: str, action: str, url_name: str) -> Iterator[Step]:
    if environments:
        first, *others = environments
        more = f" The same goes for {count(len(others), 'other environment')}." if others else ""
        yield Step(title.format(first), detail + more, action, reverse(url_name, args=[first.public_id]))
