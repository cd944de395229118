from typing import Any

from django import template

from accounts.models import User
from lifecycle.changes.access import questions_for
from reviews.models import Escalation

register = template.Library()


@register.inclusion_tag("lifecycle/changes/case_questions.html")
def case_questions(user: User, escalation: Escalation) -> dict[str, Any]:
    questions = questions_for(user).filter(case=escalation.case_id).select_related("ruling__withdrawal")
    return {"questions": questions.order_by("pk")}
