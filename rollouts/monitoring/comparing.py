"""Monitors that compare rollouts. A set is judged again whenever it grows, so a flag can also be taken back."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from uuid import UUID

import msgspec

from rollouts import lookups
from rollouts.monitoring.arrivals import Arrival
from rollouts.monitoring.ledger import Ledger
from rollouts.monitoring.models import Monitor, Sighting
from rollouts.monitors.base import Flag, ManyMonitor, Observation

STEPS_IN_A_STRETCH = 10
MOST_COMPARED = 2000  # Of a larger set, the newest.


def judge(
    ledger: Ledger, monitor: Monitor, rule: ManyMonitor, observed: Mapping[Arrival, Observation]
) -> tuple[list[int], dict[int, Flag]]:
    """Store the observations. Returns the rollouts of every set that grew, and the flags among them."""
    sightings = Sighting.objects.bulk_create(
        Sighting(
            rollout_id=arrival.id,
            monitor=monitor,
            part=ledger.part,
            among=_set_of(ledger.part.pk, rule, arrival, observation),
            observation=msgspec.msgpack.encode(observation),
        )
        for arrival, observation in observed.items()
    )
    sets: dict[UUID, dict[int, Observation]] = defaultdict(dict)
    with lookups.by_index() as cursor:
        cursor.execute(
            """
            SELECT wanted, member.* FROM unnest(%s::uuid[]) wanted, LATERAL (
                SELECT rollout_id, observation FROM rollouts_sighting WHERE among BETWEEN wanted AND wanted
                ORDER BY among DESC, rollout_id DESC LIMIT %s
            ) member
            """,
            [list({sighting.among for sighting in sightings}), MOST_COMPARED],
        )
        for among, key, observation in reversed(cursor.fetchall()):
            sets[among][key] = msgspec.msgpack.decode(observation, type=Observation)
    flags = {key: flag for members in sets.values() for key, flag in rule.judge(members).items()}
    return [key for members in sets.values() for key in members], flags


def _set_of(part_id: int, rule: ManyMonitor, arrival: Arrival, observation: Observation) -> UUID:
    if rule.over == "group":
        name = [arrival.step, arrival.group or observation.task]
    else:
        name = [None if arrival.step is None else arrival.step // STEPS_IN_A_STRETCH]
    return UUID(bytes=hashlib.sha256(msgspec.json.encode([part_id, rule.key, arrival.split, name])).digest()[:16])
