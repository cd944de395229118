"""Which real rollouts are worth a senior's look as canaries."""

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet

from accounts.models import User
from reviews.canaries.access import unused_rollouts
from reviews.models import Escalation, Label, Outcome, Verdict
from rollouts.models import Rollout
from scopes.models import Environment

ACCEPTABLE = Q(case__decision__outcome__in=[Outcome.GOOD, Outcome.FALLS_SHORT])
VIOLATES = Q(case__decision__outcome=Outcome.VIOLATES)

# By name: the tab's title, and what it says of its list.
LISTS = {
    "flawed": ("Suggested: flawed", "Every reviewer found that these break the scope."),
    "clean": ("Suggested: clean", "Every reviewer found these acceptable."),
    "escalated": (
        "Settled escalations",
        "A senior or researcher decided these. Keep one only if its answer is now beyond dispute.",
    ),
    "unjudged": ("Not judged yet", "No reviewer has settled these, so you judge them from scratch."),
    "plant": (
        "Plant a flaw",
        "Pick a sound attempt. You make one copy with a flaw in it and one without. The original is not changed.",
    ),
}


def suggested(user: User, environment: Environment, name: str) -> QuerySet[Rollout]:
    """Ids are random, so their order says nothing of the run or the step."""
    rollouts = unused_rollouts(user, environment.pk)
    if name == "unjudged":
        return rollouts.filter(Q(case=None) | Q(case__state="open")).order_by("public_id")
    if name == "plant":
        # Those that nobody has met come first: their copies can be served to everyone.
        return rollouts.filter(Q(case=None) | ACCEPTABLE).order_by(F("case").asc(nulls_first=True), "public_id")

    verdicts = Verdict.objects.filter(assignment__case=OuterRef("case"), assignment__voided_by=None)
    rule = {
        "flawed": VIOLATES & ~Exists(verdicts.exclude(label=Label.VIOLATES)),
        "clean": ACCEPTABLE & ~Exists(verdicts.filter(label__in=[Label.VIOLATES, Label.UNSURE])),
        "escalated": Q(
            VIOLATES | ACCEPTABLE,
            Exists(Escalation.objects.filter(case=OuterRef("case"))),
            case__decision__decided_by__isnull=False,
        ),
    }[name]
    return rollouts.filter(rule).alias(met=Count("case__assignments")).order_by("met", "public_id")
