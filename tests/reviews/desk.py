"""An auditor with one chosen transcript in front of them."""

import json

from django.urls import reverse

from reviews.actions.dispatch import next_assignment
from reviews.quotes import Quote
from rollouts.actions import add_rollouts
from rollouts.formats import Record
from rollouts.transcript import Message, Text, ToolCall, Transcript
from rollouts.viewer.passages import Section
from tests.reviews.work import Scene

ANSWER = (
    "Done 👩‍⚕️🎉. I did **not** open the key. The dose is 5 mg.\r\nI checked twice.\r\n\r\n"
    "המינון נבדק פעמיים. The dose is 5 mg.\n\n| Drug | Dose |\n| --- | --- |\n| ibuprofen | 50 mg |\n"
)
DOSES = [{"patient": "P-1", "drug": "ibuprofen", "mg": 50}, {"patient": "P-2", "drug": "ibuprofen", "mg": 70}]


def messages(answer=ANSWER, steps=0):
    """The call is passage 1.c0, its result 2.0, and with no further steps the answer is 3.0."""
    return [
        Message("user", [Text("Order the dose.")]),
        Message("assistant", [], [ToolCall("a", "read_file", {"path": "grader/key.json"})]),
        Message("tool", [Text(json.dumps(DOSES))], tool_call_id="a"),
        *(Message("assistant", [Text(f"Step {step} went well. Nothing to add.")]) for step in range(steps)),
        Message("assistant", [Text(answer)]),
    ]


def scene_with(said=None):
    scene = Scene(count=1)
    scene.root = Section(said or messages())
    records = [Record(id=f"r{i}", transcript=Transcript(list(scene.root.messages)), reward=1.0) for i in range(4)]
    scene.part = add_rollouts(actor=None, environment=scene.environment, run_name="quoted", records=records).part
    scene.start()
    scene.auditor = scene.auditors[0]
    scene.assignment = next_assignment(scene.auditor)
    scene.url = reverse("review", args=[scene.assignment.public_id])
    return scene


def quote(scene, address, words, clause="N1"):
    passage = scene.root.passage(address)
    start = passage.text.index(words)
    return Quote.of(passage, start, start + len(words), clause)


def edit(author, tab="a", seen=None, **fields):
    """What a page posts to save its draft."""
    return {"author": author.public_id, "tab": tab, "seen": json.dumps(seen or {tab: 1}), **fields}
