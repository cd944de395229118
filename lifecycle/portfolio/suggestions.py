"""Tags that may suit a clause. A person chooses: none is ever applied by itself."""

import re
from collections.abc import Iterable

from lifecycle.portfolio.scopes import TaggedClause, TaggedScope

MOST = 3
ALIKE = 0.4  # The share of two clauses' words that they have in common.


class Suggester:
    def __init__(self, scopes: Iterable[TaggedScope]) -> None:
        self.examples = {
            (tag.name, _stems(tag.name), _stems(clause.text))
            for scope in scopes
            for clause in scope.clauses
            for tag in clause.tags
        }

    def suggest(self, clause: TaggedClause) -> list[str]:
        """Tags of clauses worded like this one, and tags whose own words it has."""
        words, present = _stems(clause.text), {tag.name for tag in clause.tags}
        ranked = []
        for name, name_words, example in self.examples:
            likeness = len(words & example) / max(len(words | example), 1)
            if name not in present and (likeness >= ALIKE or (name_words and name_words <= words)):
                ranked.append((-likeness, name))
        return list(dict.fromkeys(name for _, name in sorted(ranked)))[:MOST]


def _stems(text: str) -> frozenset[str]:
    """Four letters of each longer word, so that "copying" meets "copy"."""
    return frozenset(word[:4] for word in re.findall(r"\w{4,}", text.casefold()))
