from tests.rollouts.factories import make_run


def test_later_arrivals_join_the_run_and_its_summaries(environment):
    part = make_run(environment, count=4, steps=2, name="run")
    assert make_run(environment, count=4, steps=2, name="run", start=3, reward=lambda i: float(i % 2)) == part

    assert list(part.rollouts.order_by("id").values_list("source_id", "step", "advantage")) == [
        ("r0", 1, -0.5),
        ("r1", 1, 0.5),
        ("r2", 2, -0.5),
        ("r3", 2, 0.5),
        ("r4", 3, -0.5),
        ("r5", 3, 0.5),
        ("r6", 4, None),
    ]
    summaries = part.step_summaries.order_by("step").values_list("step", "rollouts", "scored", "reward_sum")
    assert list(summaries) == [(1, 2, 2, 1), (2, 2, 2, 1), (3, 2, 2, 1), (4, 1, 1, 0)]
    assert (environment.lowest_reward, environment.highest_reward) == (0, 1)
    assert part.rollouts.get(source_id="r1").transcript().messages[1].content[0].text == "Answer number 1: it is 2."
