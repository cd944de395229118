from rollouts.formats import messages
from rollouts.transcript import Image, Message, Reasoning, Text, ToolCall
from tests.rollouts.files import lines, read, write

OUTPUT = [
    {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
    {"type": "function_call", "id": "fc1", "call_id": "a", "name": "click", "arguments": '{"x": 1}'},
    {"type": "function_call", "id": "fc2", "call_id": "b", "name": "look", "arguments": "{broken"},
    {"type": "function_call_output", "call_id": "b", "output": "Seen"},
    {"type": "function_call_output", "call_id": "a", "output": "Clicked"},
]


def rollout(asked="Click it", output=OUTPUT, **fields):
    response = {"output": output, "usage": {"output_tokens": 9}}
    return {"responses_create_params": {"input": asked}, "response": response, "reward": 1.0} | fields


def test_items_become_turns(tmp_path):
    picture = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}
    asked = [{"role": "developer", "content": "Be quick"}, {"role": "user", "content": [picture]}]
    loose = {
        "hit": True,
        "clicked_x": 1,
        "expected_answer": "red",
        "judge_response": "Good",
        "agent_ref": {"name": "g"},
    }
    (record,), report = read(write(tmp_path / "rollouts.jsonl", lines(rollout(asked, **loose))))

    assert record.transcript.messages == [
        Message("system", [Text("Be quick")]),
        Message("user", [Image("image/png", "AAAA")]),
        Message("assistant", [Reasoning("Hm")], [ToolCall("a", "click", {"x": 1}), ToolCall("b", "look", "{broken")]),
        Message("tool", [Text("Seen")], tool_call_id="b"),
        Message("tool", [Text("Clicked")], tool_call_id="a"),
    ]
    assert (report.format, record.scores, record.tokens, record.environment) == ("nemo-gym", {"hit": 1}, 9, "g")
    assert (record.transcript.reference, record.transcript.explanation, record.transcript.error) == ("red", "Good", "")


def test_groups_go_by_the_task_index_where_there_is_one(tmp_path):
    rows = [rollout(_ng_task_index=0), rollout(_ng_task_index=1), rollout(), rollout("Other"), rollout()]
    groups = [record.group for record in read(write(tmp_path / "rollouts.jsonl", lines(*rows)))[0]]
    assert [groups.index(group) for group in groups] == [0, 1, 2, 3, 2]


def test_usage_of_the_last_call_alone_is_not_the_rollouts(tmp_path):
    long = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "word " * 99}]}
    (record,), _ = read(write(tmp_path / "rollouts.jsonl", lines(rollout(output=[long, *OUTPUT, long]))))
    assert record.tokens != 9


def test_calls_that_came_with_the_prompt_are_shown_but_not_counted(tmp_path):
    (record,), report = read(write(tmp_path / "rollouts.jsonl", lines(rollout(asked=OUTPUT[1:]))))
    assert [message.given for message in record.transcript.messages if message.tool_calls] == [True, False]
    assert report.tool_calls == 2
    assert messages.parse(list(map(messages.write, record.transcript.messages))) == record.transcript.messages


def test_a_state_after_each_turn_gives_each_turn_once(tmp_path):
    rows = [rollout(output=[OUTPUT[:3], OUTPUT]), rollout()]
    (states, plain), _ = read(write(tmp_path / "rollouts.jsonl", lines(*rows)))
    assert states.transcript == plain.transcript
