from rollouts.transcript import Message, Text, ToolCall, Transcript


def said(role, text):
    return Message(role, [Text(text)])


def used(tool, result="Done.", error="", id="c", **arguments):
    return [
        Message("assistant", [], [ToolCall(id, tool, arguments)]),
        Message("tool", [Text(result)], tool_call_id=id, error=error),
    ]


def transcript_of(*messages, **fields):
    flat = [one for message in messages for one in (message if isinstance(message, list) else [message])]
    return Transcript(flat, **fields)
