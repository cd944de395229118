"""Edited copies of real rollouts. They are kept in runs that nothing lists: see `Run`."""

import hashlib

from rollouts.models import Import, Purpose, Rollout, Run, RunPart, StoredTranscript
from rollouts.transcript import Text, Transcript, pack, unpack

NOT_COPIED = {"id", "public_id", "created_at", "part_id", "imported_by_id", "source_id", "digest", "flagged"}


def last_words(transcript: Transcript) -> str:
    """The address of the last text that the model wrote, or nothing."""
    written = [
        f"{index}.{position}"
        for index, message in enumerate(transcript.messages)
        for position, part in enumerate(message.content)
        if message.role == "assistant" and not message.given and isinstance(part, Text) and part.text.strip()
    ]
    return written[-1] if written else ""


def with_last_words(transcript: Transcript, text: str) -> Transcript:
    index, position = map(int, last_words(transcript).split("."))
    edited = unpack(pack(transcript))
    edited.messages[index].content[position] = Text(text)
    return edited


def store_copy(source: Rollout, transcript: Transcript, purpose: Purpose, *, source_id: str) -> Rollout:
    """With the source's scores and place in training, and another transcript."""
    environment = source.part.environment
    # Named by the environment's random id, so that no import can come upon the name.
    run, _ = Run.of_any_purpose.get_or_create(
        name=f"{purpose} {environment.public_id}", defaults={"purpose": purpose, "is_synthetic": True}
    )
    part, _ = RunPart.of_any_purpose.get_or_create(run=run, environment=environment)
    job = part.imports.first() or part.imports.create(state=Import.State.DONE)
    body = pack(transcript)
    names = {field.attname for field in Rollout._meta.fields} - NOT_COPIED
    copy = part.rollouts.create(
        imported_by=job,
        source_id=source_id,
        digest=hashlib.sha256(body).digest()[:16],
        **{name: getattr(source, name) for name in names},
    )
    StoredTranscript.objects.create(rollout=copy, body=body)
    return copy
