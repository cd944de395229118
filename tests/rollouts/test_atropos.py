from tests.rollouts.files import lines, places, read, turns, write


def group(**fields):
    said = [
        [{"role": "environment", "content": "Go"}, {"role": "agent", "content": move, "reward": 1}] for move in "UD"
    ]
    return {"tokens": [[1, 2, 3]] * 2, "masks": [[-100, 2, 3]] * 2, "scores": [1.0, -1.0], "messages": said} | fields


def test_a_line_is_a_group(tmp_path):
    texts = ["<|im_start|>user\nGo<|im_end|>\n<|im_start|>assistant\nU", "Just this"]
    rows = [
        group(advantages=[[0, 0.5, 0.5], [0, -0.5, -0.5]]),
        group(scores=[1]),
        group(messages=None),
        group(messages=texts),
    ]
    (first, second, split, plain), report = read(write(tmp_path / "g.jsonl", lines(*rows)))

    assert (report.format, places(report)) == ("atropos", [("g.jsonl", 2), ("g.jsonl", 3)])
    assert [(each.id, each.group, each.reward, each.advantage, each.tokens) for each in (first, second, plain)] == [
        ("g.jsonl/0/0", "g.jsonl/0", 1, 0.5, 2),
        ("g.jsonl/0/1", "g.jsonl/0", -1, -0.5, 2),
        ("g.jsonl/3/1", "g.jsonl/3", -1, None, 2),
    ]
    assert turns(first) == turns(split) == [("user", "Go"), ("assistant", "U")]
    assert (turns(plain), first.transcript.metadata) == ([("assistant", "Just this")], {"turn_rewards": [None, 1]})


def test_megabytes_of_tokens_before_the_messages(tmp_path):
    records, report = read(write(tmp_path / "g.jsonl", lines(group(tokens=[[100_000] * 80_000] * 2))))
    assert (report.format, len(records)) == ("atropos", 2)
