from collections.abc import Collection

from django.apps import apps

from accounts.trail import reads


def note_transcripts(*rollout_ids: int) -> None:
    """For the audit trail, where their words are shown without `transcript()`: in bulk, or from a copy."""
    reads.note(_transcript_reads, *rollout_ids)


def _transcript_reads(pks: Collection[int]) -> list[reads.Read]:
    rollouts = apps.get_model("rollouts", "Rollout").objects  # The models import this module.
    ids = rollouts.filter(pk__in=pks).values_list("public_id", "part__environment__public_id")
    return [reads.Read("transcript.read", "rollout", *pair) for pair in ids]
