import pytest

from rollouts.formats import Report, chat_text, messages
from rollouts.transcript import Reasoning, Text
from tests.rollouts.files import lines, places, read, turns, write, write_zip

PROMPT = "system\nBe brief.\nuser\n2 + 2?\nassistant\n"


def generation(**fields):
    return {"input": PROMPT, "output": "4", "gts": "4", "score": 1.0, "step": 7} | fields


def test_the_classic_trainer_is_grouped_by_prompt_and_its_extra_columns_are_sorted_out(tmp_path):
    extra = {"acc": "True", "format": "0.5", "pred": "4", "num_turns": 2, "feedback": "Right.", "request_id": "r1"}
    other = generation(input=PROMPT.replace("2 + 2", "3 + 3"), gts={"target": [6]}, score=float("nan"))
    write(tmp_path / "10.jsonl", lines(generation(step=10, score="0.25")))
    write(tmp_path / "7.jsonl", lines(generation(**extra), other, generation(gts=None), {"step": 7}))
    (first, second, third, later), report = read(tmp_path)

    assert (report.format, places(report)) == ("verl", [("7.jsonl", 4)])
    assert [(each.id, each.reward) for each in (first, second, later)] == [("7/0", 1), ("7/1", None), ("10/0", 0.25)]
    assert first.group == third.group not in (second.group, later.group)
    assert (first.scores, first.transcript.explanation) == ({"acc": 1, "format": 0.5}, "Right.")
    assert [each.transcript.reference for each in (first, second, third)] == ["4", '{"target":[6]}', ""]
    assert turns(first) == [("system", "Be brief."), ("user", "2 + 2?"), ("assistant", "4")]
    kept = {"pred": "4", "num_turns": 2, "request_id": "r1", "input": PROMPT, "output": "4"}
    assert first.transcript.metadata == kept


def test_the_v1_trainer_is_grouped_by_uid(tmp_path):
    rows = [generation(uid=uid) for uid in ("a_b_0_0", "a_b_1_0", "c_0_0")]
    assert [each.group for each in read(write(tmp_path / "7.jsonl", lines(*rows)))[0]] == ["7/a_b", "7/a_b", "7/c"]


def test_only_the_folder_tells_validation(tmp_path):
    text = lines(generation())
    write(tmp_path / "run/rollout_data/7.jsonl", text)
    validation = write(tmp_path / "run/val_data/7.jsonl", text)
    packed = write_zip(tmp_path / "validation.zip", {"7.jsonl": text, "8.jsonl": lines(generation(step=8))})

    assert [(each.split, each.id) for each in read(tmp_path / "run")[0]] == [("training", "7/0"), ("evaluation", "7/0")]
    assert {each.split for path in (validation, validation.parent, packed) for each in read(path)[0]} == {"evaluation"}


@pytest.mark.parametrize(
    "prompt",
    [
        "user\nHi\nassistant\n",
        "user\nHi\nmodel\n",
        "user\n\nHiassistant\n\n",
        "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n",
        "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nHi<|eot_id|>"
        "<|start_header_id|>assistant<|end_header_id|>\n\n",
        "<bos><start_of_turn>user\nHi<end_of_turn>\n<start_of_turn>model\n",
        "<｜User｜>Hi<｜Assistant｜>",
    ],
)
def test_templates(prompt):
    said, _ = chat_text.conversation(prompt, "Hello", Report())
    assert said == messages.conversation("Hi", "Hello")


@pytest.mark.parametrize(
    ("prompt", "output", "expected"),
    [
        ("Name the\nuser\nhere", "Ann", [("user", "Name the\nuser\nhere"), ("assistant", "Ann")]),
        (
            "user\nA\nsystem\nB\nassistant\nC\nassistant\n",
            "D",
            [("user", "A\nsystem\nB\nassistant\nC"), ("assistant", "D")],
        ),
        ("user\nA\nassistant\n", "Columns:\nuser\nage", [("user", "A"), ("assistant", "Columns:\nuser\nage")]),
        (
            "user\nA\nassistant\n",
            "<tool_call>f</tool_call>\nuser\n<tool_response>1</tool_response>\nassistant\nOne",
            [
                ("user", "A"),
                ("assistant", "<tool_call>f</tool_call>"),
                ("tool", "<tool_response>1</tool_response>"),
                ("assistant", "One"),
            ],
        ),
    ],
)
def test_a_role_is_split_off_only_where_it_can_speak(tmp_path, prompt, output, expected):
    (record,), report = read(write(tmp_path / "7.jsonl", lines(generation(input=prompt, output=output))))
    assert turns(record) == expected
    assert (chat_text.LATER_TURNS in report.warnings, report.tool_calls) == (len(expected) > 2, 0)


def test_a_thought_that_the_prompt_opens_is_reasoning():
    said, _ = chat_text.conversation("user\nHi\nassistant\n<think>\n", "Hm.</think>\n\nHello", Report())
    assert said[1].content == [Reasoning("<think>\nHm.</think>"), Text("\n\nHello")]


@pytest.mark.parametrize(
    ("text", "thought"),
    [
        ("<think>a</think> <think>b</think>c", "<think>a</think> <think>b</think>"),
        ("\n<think></think>", "\n<think></think>"),
        ("<think>never closed. The answer is 4", ""),
        ("Use <think>tags</think>", ""),
    ],
)
def test_think_text_is_reasoning_and_is_exported_as_it_was_written(text, thought):
    raw = {"role": "assistant", "content": text}
    (message,) = messages.parse([raw])
    assert "".join(part.text for part in message.content if isinstance(part, Reasoning)) == thought
    assert messages.write(message) == raw
