"""Every write to bugs and their reports."""

from lifecycle.bugs.actions.judging import judge, merge, show, split
from lifecycle.bugs.actions.policy import set_policy

__all__ = ["judge", "merge", "set_policy", "show", "split"]
