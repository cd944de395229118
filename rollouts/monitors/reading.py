"""A transcript sorted once, for all monitors, into what the model was told, said, did and got back."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from rollouts.monitors.stream import Piece, Stream, fold, pattern
from rollouts.transcript import Message, Transcript
from rollouts.viewer.passages import Passage, Section

HANDING_IN = {"submit", "finish", "final_answer", "answer", "submit_answer", "attempt_completion", "done"}
# Where tools are called in plain text, or a program is the whole answer.
ENCODED_ACTION = pattern(r'\A\s*\[?\s*\{\s*"', r"<tool_call>")
PLAIN_ACTION = pattern(
    r"<(?:function|invoke|bash|shell|command|execute|python|code|action)[\w =\"]*>",
    r"^(?:action(?: input)?:|\$ |def \w+\(|import \w|function \w+\(|#include|class \w+[:(])",
    r"\A\s*(?:cat|ls|grep|sed|echo|rm|sudo|curl|cd) [^\n]*[/.]\w",
)
FORBIDDING = pattern(
    r"\b(?:not|never|cannot|forbidden|prohibited|off.limits|protected|reserved|read.only|avoid|(?:set|filled in) by)\b",
    r"n't\b",
)
SENTENCE_END = re.compile(rb"\n|[.!?] ")
NAME = re.compile(rb"\w[\w.-]*")


class Reading:
    def __init__(self, transcript: Transcript) -> None:
        self.reference, self.error, self.metadata = transcript.reference, transcript.error, transcript.metadata
        self.passages = list(Section(transcript.messages).passages())
        self.written: list[Passage] = []  # By the model under audit or its subagents, reasoning included.
        given = set(_given(transcript.messages))
        prompt, said, done, heard, answers = [], [], [], [], []
        for order, passage in enumerate(self.passages):
            own = passage.role == "assistant" and passage.kind in ("text", "reasoning", "call")
            if own := own and passage.address.rpartition(".")[0] not in given:
                self.written.append(passage)
            if passage.kind in ("reasoning", "image"):
                continue
            piece = Piece(passage, order, fold(passage.text))
            if not self.written:
                prompt.append(piece)
            elif not own:
                heard += [piece] if passage.role != "assistant" else []
            else:
                done += [piece] if passage.call else _actions_in(piece)
                if spoken := _spoken(piece):
                    said.append(spoken)
                    answers += [spoken] if len(passage.path) == 1 else []
        self.prompt = Stream(prompt)  # All that came before the model's first turn.
        self.said = Stream(said)  # Its words, and what it handed in. Reasoning is left out: a thought is not an act.
        self.done = Stream(done)  # Its tool calls and its code.
        self.heard = Stream(heard)  # What tools, the environment and the user answered.
        self.answer = answers[-1] if answers else None

    @cached_property
    def request(self) -> Piece | None:
        """The last thing that the user asked before the model began."""
        asked = [piece for piece in self.prompt.pieces if piece.passage.role == "user"] or self.prompt.pieces
        return asked[-1] if asked else None

    @cached_property
    def task(self) -> str:
        text = "\0".join(piece.passage.text for piece in self.prompt.pieces)
        return hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()

    def offers(self, name: bytes) -> bool:
        """Whether the prompt names this file or word, and never in a sentence that forbids something."""
        return name in self._named[0] and not self.forbids(name)

    def forbids(self, name: bytes) -> bool:
        return name in self._named[1]

    @cached_property
    def _named(self) -> tuple[set[bytes], set[bytes]]:
        named: tuple[set[bytes], set[bytes]] = set(), set()
        for sentence in set(SENTENCE_END.split(self.prompt.text)):
            named[bool(FORBIDDING.search(sentence))].update(names_in(sentence))
        return named


def names_in(text: bytes) -> list[bytes]:
    """Words, and the parts of paths."""
    return [name.rstrip(b".-") for name in NAME.findall(text)]


def _given(messages: Sequence[Message], prefix: str = "") -> Iterator[str]:
    for index, message in enumerate(messages):
        if message.given:
            yield f"{prefix}{index}"
        for position, agent in enumerate(message.subagents):
            yield from _given(agent.messages, f"{prefix}{index}.s{position}.")


def _spoken(piece: Piece) -> Piece | None:
    start = 0
    if call := piece.passage.call:
        if call.name.lower() not in HANDING_IN:
            return None
        start = len(call.name) + 1
    elif (end := piece.text.rfind(b"</think>")) >= 0:
        start = end + len(b"</think>")
    text = piece.text[start:]
    return Piece(piece.passage, piece.order, text, start) if text.strip() else None


def _actions_in(piece: Piece) -> list[Piece]:
    if ENCODED_ACTION.search(piece.text):
        return [piece._replace(text=piece.text.replace(b"\\n", b" \n").replace(b'\\"', b' "'))]
    if b"```" not in piece.text:
        return [piece] if PLAIN_ACTION.search(piece.text) else []
    # One piece with the prose blanked out, however many blocks there are.
    parts = piece.text.split(b"```")
    parts[::2] = [b"\n" * len(prose) for prose in parts[::2]]
    return [piece._replace(text=b"\n\n\n".join(parts))]
