"""What a person has stated about themselves. An application needs all of it."""

from dataclasses import dataclass

from accounts.models import User
from accounts.models.vetting import Acceptance, Declaration, Terms


@dataclass(frozen=True)
class Missing:
    task: str
    url_name: str


@dataclass(frozen=True)
class Paperwork:
    acceptance: Acceptance | None  # The latest.
    has_current_terms: bool
    declaration: Declaration | None
    languages: list[str]

    @property
    def missing(self) -> list[Missing]:
        """In the order in which it is asked for."""
        steps = [
            (self.has_current_terms, Missing("accept the confidentiality terms", "accept-terms")),
            (self.declaration, Missing("declare any conflicts of interest", "declare-conflicts")),
            (self.languages, Missing("say which languages you read", "state-languages")),
        ]
        return [step for done, step in steps if not done]


def paperwork_of(user: User) -> Paperwork:
    acceptance = user.acceptances.select_related("terms").order_by("-terms__number").first()
    is_current = bool(acceptance and not Terms.objects.filter(number__gt=acceptance.terms.number).exists())
    return Paperwork(acceptance, is_current, user.declarations.order_by("-pk").first(), user.language_names)
