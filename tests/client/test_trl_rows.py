import math

from auditplatform_client.trl_rows import Sample, rollouts_of

EXAMPLE = [{"role": role, "content": "1"} for role in ("user", "assistant", "user")]


def convert(*scores, completion="2", batch=1):
    samples = [Sample(EXAMPLE, completion, 1, 0.5, each, {"answer": 2, "topic": "sums"}, {}) for each in scores]
    names = ["<lambda>", "<lambda>"]
    return rollouts_of(samples, names=names, weights=[1, 0.5], group_size=2, step=7, split="training", batch=batch)


def test_rewards_are_weighted_and_a_function_that_does_not_apply_is_no_zero():
    rollouts = convert([1, 1], [math.nan, 1], [math.nan, math.nan], [0, 0])
    assert [each["reward"] for each in rollouts] == [1.5, 0.5, None, 0]
    assert rollouts[1]["scores"] == {"<lambda>": None, "<lambda> (2)": 1}
    assert [each["group"] == rollouts[0]["group"] for each in rollouts] == [True, True, False, False]
    assert [turn.get("given") for turn in rollouts[0]["messages"]] == [None, True, None, None]
    assert (rollouts[0]["reference"], rollouts[0]["metadata"]) == (2, {"topic": "sums"})


def test_a_repeated_step_keeps_its_ids_only_if_it_gave_the_same_rollouts():
    [first], [same], [other], [later] = (convert([1, 1], **how) for how in ({}, {}, {"completion": "3"}, {"batch": 2}))
    assert first == same
    assert len({each["id"] for each in (first, other, later)}) == 3
    assert len({each["group"] for each in (first, other, later)}) == 3
