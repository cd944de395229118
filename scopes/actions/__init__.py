"""Every write to environments, scopes and grants. Each checks the actor's right and enters the trail."""

from scopes.actions.environments import create_environment, set_language, update_environment, write_design
from scopes.actions.grants import extend, grant, grant_team, revoke
from scopes.actions.rules import NewerVersionError
from scopes.actions.scopes import ensure_scope, write_scope
from scopes.drafts import ClauseDraft

__all__ = [
    "ClauseDraft",
    "NewerVersionError",
    "create_environment",
    "ensure_scope",
    "extend",
    "grant",
    "grant_team",
    "revoke",
    "set_language",
    "update_environment",
    "write_design",
    "write_scope",
]
