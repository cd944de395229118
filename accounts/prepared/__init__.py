"""Querysets that are turned into SQL once, for the paths that run on every review.

Django takes about ten milliseconds to build a nested access rule, and PostgreSQL a few more to plan it, while running
it takes a tenth of one. Only the SQL is kept, never its answer, so a lost grant still counts on the next request.
"""

from accounts.prepared.queries import Update, prepared
from accounts.prepared.running import run
from accounts.prepared.writing import insert, save

__all__ = ["Update", "insert", "prepared", "run", "save"]
