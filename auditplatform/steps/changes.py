from collections.abc import Iterator

from django.urls import reverse

from accounts.models import User
from auditplatform.steps.step import Step, count
from lifecycle.changes.access import answerable_questions, decidable_proposals
from lifecycle.changes.models import Proposal


def steps(user: User) -> Iterator[Step]:
    waiting = decidable_proposals(user).filter(state=Proposal.State.OPEN).order_by("pk")
    if ids := list(waiting.values_list("public_id", flat=True)):
        detail = "The learning scope stays as it is until a change is approved."
        url = reverse("scope-proposal", args=[ids[0]])
        yield Step(f"{count(len(ids), 'proposed scope change')} to decide", detail, "Compare", url)
    asked = answerable_questions(user).filter(ruling=None).exclude(asker=user).order_by("pk")
    if ids := list(asked.values_list("public_id", flat=True)):
        detail = "The answer becomes a ruling that every reviewer reads."
        url = reverse("scope-question", args=[ids[0]])
        yield Step(f"{count(len(ids), 'question')} about a learning scope", detail, "Answer", url)
