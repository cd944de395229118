import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

Rows = Iterator[tuple[int, Any]]


@dataclass
class Table:
    kind: str
    rows: Callable[[], Rows]  # Each with its line. A bad one comes as an `Unreadable`, so that it keeps its place.
    part: str = ""  # The sheet or the key that the rows come from,
    parts: list[str] = field(default_factory=list)  # and all that they could come from.
    semicolons: bool = False  # A sign that a point in a number may mark thousands.
    warnings: list[str] = field(default_factory=list)  # Some are only known once the rows have been read.

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Global Step`, `global-step` and `globalStep` are all `global_step`. A note in brackets is left out."""
    name = re.sub(r"(?<=\S)\s*[(\[][^()\[\]]*[)\]]\s*$", "", unicodedata.normalize("NFKC", name[:200]))
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_").lower()
