"""Which rollouts a monitor has looked at. It says nothing of the others."""

from collections import defaultdict
from collections.abc import Iterable

from rollouts.models import RunPart
from rollouts.monitoring.models import Look, Monitor, Scan


def looked_at(part: RunPart, rollout_ids: Iterable[int]) -> dict[int, set[int]]:
    """By monitor's id, those of the part's given rollouts on which it came to an answer."""
    wanted = set(rollout_ids)
    seen: dict[int, set[int]] = defaultdict(set)
    scans = Scan.objects.filter(part=part, monitor__kind__in=Monitor.THOROUGH)
    for monitor_id, through in scans.values_list("monitor", "through"):
        seen[monitor_id] = {key for key in wanted if key <= through}
    for monitor_id, key, failure in Look.objects.filter(rollout__in=wanted).values_list(
        "monitor", "rollout", "failure"
    ):
        if failure:
            seen[monitor_id].discard(key)
        else:
            seen[monitor_id].add(key)
    return seen
