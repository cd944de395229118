"""An audit's shares, split by a field of the rollouts' metadata. Only the sampled rollouts' fields are read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from findings.methods.estimate import widen
from findings.methods.ratio import Cell, estimate_ratio
from findings.results import MEASURES, Measure, Result, Row, Share, tally_of
from reviews.models import Stratum
from rollouts.models import StoredTranscript
from rollouts.transcript import unpack
from rollouts.viewer.text import marked

Value = str | int | float | bool
Fields = Mapping[int, Mapping[str, Value]]  # By rollout.

MOST_GROUPS = 12
MOST_FIELDS = 200
DEEPEST = 3
LONGEST = 200  # Anything longer is a passage, and no category.


@dataclass(frozen=True)
class Group:
    key: str
    name: str  # Safe HTML where it comes from the file, with invisible characters shown.
    is_value: bool
    rows: list[Row]


def fields_of(rows: Sequence[Row]) -> Fields:
    stored = StoredTranscript.objects.filter(rollout__in=[row.rollout_id for row in rows])
    bodies = stored.values_list("rollout", "body").iterator(20)
    return {pk: dict(_flatten(unpack(bytes(body)).metadata)) for pk, body in bodies}


def names_in(fields: Fields) -> list[str]:
    """Those that tell some rollouts from others."""
    present = Counter(name for found in fields.values() for name in found)
    names = [name for name, _ in present.most_common(MOST_FIELDS)]
    return sorted(name for name in names if len({found.get(name) for found in fields.values()}) > 1)


def groups_of(rows: Sequence[Row], fields: Fields, name: str) -> list[Group]:
    """One for each value. Many numbers are cut into quarters; of many words, the rarer ones share a group."""
    by_value: dict[Value | None, list[Row]] = defaultdict(list)
    for row in rows:
        by_value[fields[row.rollout_id].get(name)].append(row)
    missing = by_value.pop(None, [])
    numbers = sorted(value for value in by_value if isinstance(value, int | float))
    if len(numbers) == len(by_value) > MOST_GROUPS:
        quarters = [[numbers[index] for index in part] for part in np.array_split(range(len(numbers)), 4)]
        groups = [
            Group(
                f"quarter:{at}", f"{part[0]:,.6g} to {part[-1]:,.6g}", False, [row for n in part for row in by_value[n]]
            )
            for at, part in enumerate(quarters, start=1)
        ]
    else:
        common = sorted(by_value, key=lambda value: -len(by_value[value]))[:MOST_GROUPS]
        common.sort(key=lambda value: (0, value, "") if isinstance(value, int | float) else (1, 0, str(value)))
        groups = [Group(f"is:{value!r}", marked(str(value)), True, by_value.pop(value)) for value in common]
        if by_value:
            others = [row for its_rows in by_value.values() for row in its_rows]
            groups.append(Group("others", f"Other values ({len(by_value):,})", False, others))
    return groups + [Group("missing", "Not given", False, missing)] * bool(missing)


def shares_of(group: Group, result: Result) -> list[Share]:
    members: dict[Stratum, list[Row]] = defaultdict(list)
    for row in group.rows:
        members[row.stratum].append(row)
    return [_share(measure, members, result) for measure in MEASURES.values()]


def _share(measure: Measure, members: Mapping[Stratum, list[Row]], result: Result) -> Share:
    cells = []
    for stratum, counted in result.by_stratum.items():
        if measure.paid is None or stratum.band != Stratum.Band.NONE:
            tally = tally_of(measure, stratum, members.get(stratum, []), result.environment)
            hits, undecided = int(tally.hits), tally.undecided
            misses = tally.reviewed - hits - undecided
            room = 0 if tally.impossible else None
            cells.append(Cell(stratum.population, len(counted), hits, misses, undecided, undecided, room))
    return Share(measure, widen(estimate_ratio(cells)) if cells else None, sum(cell.hits for cell in cells))


def _flatten(metadata: Mapping[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Value]]:
    for key, value in metadata.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict) and depth < DEEPEST:
            yield from _flatten(value, f"{name}.", depth + 1)
        elif isinstance(value, bool):
            yield name, str(value).lower()  # Or it would be the same as 1 or 0.
        elif isinstance(value, str | int | float) and 0 < len(str(value)) <= LONGEST and len(name) <= LONGEST:
            yield name, value
