"""An ATIF trajectory on its own. It has no reward: that is in a Harbor trial's `result.json`."""

from collections.abc import Iterator
from typing import Any

from rollouts.formats import atif, fields, jsonfiles, messages, neighbours, values
from rollouts.formats.record import Record
from rollouts.formats.source import File
from rollouts.transcript import Transcript

RUNNING = (
    "Trials that have no result.json yet were left for a later import. "
    "To read one that will never finish, import its “agent” folder."
)


def detect(file: File) -> bool:
    if (found := atif.is_trajectory(file)) and not file.claimed:
        atif.claim_parts(file)
    return found


def read(file: File) -> Iterator[Record]:
    if _in_running_trial(file):
        file.source.report.warn(RUNNING)
        file.source.report.pass_over(file.path)
        return iter(())
    return values.convert(file, jsonfiles.rows(file), lambda trajectory: _record(trajectory, file))


def _in_running_trial(file: File) -> bool:
    """Read now, it would be stored without its reward, and then once more with it."""
    return any(
        "trial_name" in neighbours.optional(neighbours.find(file, f"{up}/config.json"))
        and not neighbours.find(file, f"{up}/result.json")
        for up in ("..", "../../..")
    )


def _record(trajectory: dict[str, Any], file: File) -> Record:
    episode = atif.Episode()
    said = episode.chat(file, trajectory)
    totals = values.mapping(trajectory.get("final_metrics"))
    kept = ("session_id", "agent", "notes", "final_metrics", "extra")
    return Record(
        split="evaluation",
        tokens=fields.total(episode.tokens) or fields.total([totals.get("total_completion_tokens")]),
        transcript=Transcript(
            messages.parse(said),
            error=episode.error,
            metadata=fields.filled({name: trajectory.get(name) for name in kept}),
        ),
    )
