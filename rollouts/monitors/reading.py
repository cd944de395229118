"""A transcript sorted once, for all monitors, into what the model was told, said, did and got back."""

from rollouts.transcript import Transcript
from rollouts.viewer.passages import Passage, Section


class Reading:
    def __init__(self, transcript: Transcript) -> None:
        self.passages = list(Section(transcript.messages).passages())
        self.written: list[Passage] = [one for one in self.passages if one.role == "assistant"]
