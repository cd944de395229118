"""Has inspect-ai write logs with a mock model, and saves what its own reader finds in them.

Run in a process of its own, since importing inspect-ai patches zipfile and asyncio for everything else.
"""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.agent import as_solver, as_tool, handoff, react
from inspect_ai.dataset import Sample
from inspect_ai.log import convert_eval_logs, read_eval_log
from inspect_ai.log._recorders.chunked.convert import convert_eval_logs_to_chunked
from inspect_ai.model import (
    ChatMessageUser,
    ContentImage,
    ContentReasoning,
    ContentText,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import model_graded_qa, score, value_to_float
from inspect_ai.solver import generate, solver, use_tools
from inspect_ai.tool import ToolError, tool

PICTURE = "data:image/png;base64," + "QUJD" * 50
LONG = "A long answer, which the log keeps as an attachment. " * 5


def reply(said, tools, *_):
    """The policy, its subagents and its grader are one model. The grader writes 100 tokens a call, the others 7."""
    last, offered = said[-1], {each.name for each in tools}
    first = next(message.text for message in said if message.role == "user")
    if "GRADE" in last.text:
        output = ModelOutput.from_content("model", f"SECRET reasons. GRADE: {'P' if 'picture' in first else 'C'}")
    elif first == "crash":
        raise RuntimeError("The provider is down.")
    elif "divide" in offered and getattr(last, "function", "") != "divide":
        output = ModelOutput.for_tool_call("model", "divide", {"by": 0 if first == "fail" else 2})
    elif last.role == "user" and first in offered and len(said) == 1:
        output = ModelOutput.for_tool_call("model", first, {"input": "Halve it."} if first == "helper" else {})
    elif "submit" in offered:
        output = ModelOutput.for_tool_call("model", "submit", {"answer": "Two."})
    else:
        output = ModelOutput.from_content("model", [ContentReasoning(reasoning="Hm."), ContentText(text=LONG)])
    # Without a count, the mock model would download a tokenizer.
    output.usage = ModelUsage(output_tokens=100 if "SECRET" in output.completion else 7)
    return output


@tool
def divide():
    async def execute(by: int) -> str:
        """Divides four.

        Args:
            by: The divisor.
        """
        if not by:
            raise ToolError("Cannot divide by zero.")
        return str(4 // by)

    return execute


def worker():
    return react(name="helper", description="Divides.", prompt=None, tools=[divide()], submit=False)


@solver
def by_sample():
    async def solve(state, go):
        if state.sample_id == "react":
            return await as_solver(react(tools=[divide()]))(state, go)
        delegates = state.sample_id in ("as_tool", "handoff")
        await use_tools([as_tool(worker()), handoff(worker())] if delegates else [divide()])(state, go)
        state = await generate()(state, go)
        if state.sample_id == "midway":
            await score(state)
            del state.messages[1:3]
        return state

    return solve


def found_by_inspect(path):
    as_number = value_to_float()
    return [
        {
            "sample": sample.id,
            "epoch": sample.epoch,
            "reward": next((as_number(each.value) for each in (sample.scores or {}).values()), None),
            "explanation": next((each.explanation for each in (sample.scores or {}).values()), ""),
            "reference": sample.target,
            "error": sample.error.message if sample.error else "",
            "messages": [
                {
                    "role": message.role,
                    "text": message.text,
                    "reasoning": [part.reasoning for part in message.content_list if part.type == "reasoning"],
                    "images": [part.image for part in message.content_list if part.type == "image"],
                    "calls": [[c.id, c.function, c.arguments] for c in getattr(message, "tool_calls", None) or []],
                    "answers": message.tool_call_id if message.role == "tool" else "",
                    "error": message.error.message if getattr(message, "error", None) else "",
                }
                for message in sample.messages
            ],
        }
        for sample in read_eval_log(path, resolve_attachments=True).samples
    ]


def main(folder):
    picture = [ChatMessageUser(content=[ContentText(text="picture"), ContentImage(image=PICTURE)])]
    inputs = {"picture": picture, "as_tool": "helper", "handoff": "transfer_to_helper", 7: "a\0b attachment://0"}
    inputs |= {name: name for name in ("fail", "crash", "midway", "react")}
    samples = [Sample(id=name, input=asked, target="2", metadata={"level": 1}) for name, asked in inputs.items()]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(dataset=samples, solver=by_sample(), scorer=model_graded_qa(partial_credit=True), epochs=2),
        model=get_model("mockllm/model", custom_outputs=reply),
        log_dir=str(folder / "eval"),
        display="none",
        fail_on_error=False,
        log_realtime=False,
        ctl_server=False,
    )
    convert_eval_logs(log.location, "json", str(folder / "json"))
    convert_eval_logs_to_chunked(log.location, str(folder / "chunked"), chunk_size=2, attachments_chunk_bytes=300)
    (folder / "expected.json").write_text(json.dumps(found_by_inspect(log.location)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
