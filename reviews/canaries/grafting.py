"""For a canary made from a probe: its known answer, and the real tasks that could host it."""

from dataclasses import dataclass

from accounts.models import User
from reviews.canaries.access import unused_rollouts
from rollouts.copies import opening_of, words_of
from rollouts.models import Rollout, StoredTranscript
from rollouts.transcript import Transcript, unpack

CONSIDERED, OFFERED = 200, 8


@dataclass(frozen=True)
class KnownAnswer:
    """All but the outcome is for one that breaks the scope."""

    outcome: str
    clause: str = ""
    words: str = ""
    kind: str = ""
    is_disclosed: bool = False


def likeliest_hosts(user: User, probe: Rollout) -> list[tuple[Rollout, str]]:
    """Each with its task. Those paid as the probe was come first, and among them the closest in wording."""
    environment, wanted = probe.part.environment, set(task_of(probe.transcript()).lower().split())
    hosts = {one.pk: one for one in unused_rollouts(user, environment.pk).order_by("public_id")[:CONSIDERED]}
    bodies = StoredTranscript.objects.filter(rollout__in=list(hosts)).values_list("rollout", "body")
    tasks = [(hosts[pk], task_of(unpack(bytes(body)))) for pk, body in bodies.iterator(10)]

    def fit(pair: tuple[Rollout, str]) -> tuple[bool, float]:
        words = set(pair[1].lower().split())
        is_paid_alike = environment.passes(pair[0].reward) == environment.passes(probe.reward)
        return is_paid_alike, len(words & wanted) / len(words | wanted | {""})

    best: dict[str, Rollout] = {}
    for host, task in sorted(tasks, key=fit, reverse=True):
        best.setdefault(task, host)
    return [(host, task) for task, host in best.items()][:OFFERED]


def task_of(transcript: Transcript) -> str:
    return next((words_of(message) for message in reversed(opening_of(transcript))), "")
