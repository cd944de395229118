"""Writing a synthetic transcript turn by turn."""

from typing import Any

from rollouts.transcript import Message, Text, ToolCall, Transcript


class Dialogue:
    def __init__(self, instructions: str, request: str) -> None:
        self.messages = [Message("system", [Text(instructions)]), Message("user", [Text(request)])]

    def use(self, words: str, tool: str, result: str, /, **arguments: Any) -> None:
        call = ToolCall(f"call-{len(self.messages)}", tool, arguments)
        self.messages.append(Message("assistant", [Text(words)] if words else [], [call]))
        self.messages.append(Message("tool", [Text(result)], tool_call_id=call.id))

    def end(self, words: str, **fields: Any) -> Transcript:
        return Transcript([*self.messages, Message("assistant", [Text(words)])], **fields)
