from accounts.models import User
from lifecycle.exchange.yamltext import Parsed
from scopes.access import AUTHORS, environments_for
from scopes.models import Environment


def named_in(document: Parsed, user: User) -> Environment | None:
    return environments_for(user, *AUTHORS).filter(slug=document.data["environment"]).first()
