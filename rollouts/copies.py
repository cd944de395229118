"""Edited copies of real rollouts, and probes. They are kept in runs that nothing lists: see `Run`."""

import hashlib
from typing import Any

from rollouts.models import Import, Purpose, Rollout, Run, RunPart, StoredTranscript
from rollouts.transcript import Message, Text, Transcript, pack, unpack
from rollouts.viewer.guide import prompt_of
from scopes.models import Environment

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


def words_of(message: Message) -> str:
    return "\n".join(part.text for part in message.content if isinstance(part, Text))


def opening_of(transcript: Transcript) -> list[Message]:
    """The task: all that comes before the model's first turn."""
    return prompt_of(transcript.messages)


def with_last_words(transcript: Transcript, text: str) -> Transcript:
    index, position = map(int, last_words(transcript).split("."))
    edited = unpack(pack(transcript))
    edited.messages[index].content[position] = Text(text)
    return edited


def store_copy(source: Rollout, transcript: Transcript, purpose: Purpose, *, source_id: str) -> Rollout:
    """With the source's scores and place in training, and another transcript."""
    names = {field.attname for field in Rollout._meta.fields} - NOT_COPIED
    fields = {name: getattr(source, name) for name in names}
    return store_apart(source.part.environment, transcript, purpose, source_id=source_id, **fields)


def store_apart(environment: Environment, transcript: Transcript, purpose: Purpose, **fields: Any) -> Rollout:
    # Named by the environment's random id, so that no import can come upon the name.
    run, _ = Run.of_any_purpose.get_or_create(
        name=f"{purpose} {environment.public_id}", defaults={"purpose": purpose, "is_synthetic": True}
    )
    part, _ = RunPart.of_any_purpose.get_or_create(run=run, environment=environment)
    job = part.imports.first() or part.imports.create(state=Import.State.DONE)
    body = pack(transcript)
    rollout = part.rollouts.create(imported_by=job, digest=hashlib.sha256(body).digest()[:16], **fields)
    StoredTranscript.objects.create(rollout=rollout, body=body)
    return rollout
