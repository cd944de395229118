import random
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.http import Http404
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEvent
from rollouts import rows, tasks
from rollouts.actions import add_rollouts
from rollouts.copies import store_copy
from rollouts.models import PendingReward, Purpose, Rollout
from rollouts.reward import actions, effect
from rollouts.reward.actions import choose_reward
from rollouts.reward.forms import weight_field
from rollouts.reward.rule import Rule
from scopes.models import Environment
from tests.cast import make_environment, make_researcher
from tests.rollouts.factories import make_record

RECORDS = [
    make_record("a", step=1, group="g", reward=1, advantage=7, scores={"right": 1, "length": 4}),
    make_record("b", step=1, group="g", reward=0, advantage=-7, scores={"right": 0, "length": 2}),
    make_record("c", step=1, group="g", reward=1, advantage=7, scores={"right": 1, "length": None}),
    make_record("d", step=2, scores={"right": 0.5, "length": 0}),
]
AS_IMPORTED = [(1, 7), (0, -7), (1, 7), (None, None)]
WEIGHTS = {"right": 4, "length": -0.5}
WEIGHTED = [(2, 1.5), (-1, -1.5), (None, None), (2, None)]


def add(environment, records=RECORDS, run_name="run"):
    return add_rollouts(actor=None, environment=environment, run_name=run_name, records=records)


def rewards(part):
    return list(part.rollouts.order_by("id").values_list("reward", "advantage"))


def summaries(part):
    return list(part.step_summaries.order_by("step").values_list("step", "rollouts", "scored", "reward_sum"))


@pytest.fixture
def part(environment):
    return add(environment).part


@pytest.fixture
def choose(environment):
    researcher = make_researcher()
    return lambda weights, **rest: choose_reward(actor=researcher, environment=environment, weights=weights, **rest)


def test_weights_rewrite_all_that_follows_from_the_reward_and_can_be_undone(environment, part, choose):
    elsewhere = add(make_environment()).part

    assert choose(WEIGHTS)
    assert (rewards(part), summaries(part)) == (WEIGHTED, [(1, 3, 2, 1), (2, 1, 1, 2)])
    assert (environment.lowest_reward, environment.highest_reward, environment.pass_mark) == (-1, 2, 0.5)
    assert rewards(elsewhere) == AS_IMPORTED

    choose({})
    assert (rewards(part), summaries(part)) == (AS_IMPORTED, [(1, 3, 3, 2), (2, 1, 0, 0)])
    assert (environment.lowest_reward, environment.highest_reward, environment.reward_revision) == (0, 1, 2)


def test_the_direction_turns_advantages_and_passing_but_not_rewards(environment, part, choose):
    choose({"length": 1}, lower_is_better=True, pass_mark=2)

    assert rewards(part) == [(4, -1), (2, 1), (None, None), (0, None)]
    assert [environment.passes(reward) for reward, _ in rewards(part)] == [False, True, None, True]


@pytest.mark.parametrize(("only", "paid"), [(0, True), (1, False)])
def test_a_run_of_one_cost_is_paid_only_if_that_is_low(only, paid):
    assert Environment(lower_is_better=True, lowest_reward=only, highest_reward=only).passes(only) is paid


def test_later_imports_follow_the_choice_and_repeats_add_nothing(environment, part, choose):
    choose(WEIGHTS)
    again, later = add(environment), add(environment, run_name="later")

    assert (again.added, again.problems, again.warnings) == (0, [], [])
    assert (rewards(later.part), summaries(later.part)) == (WEIGHTED, summaries(part))
    assert later.reward_rules == [f"The environment “{environment}” has its own choice: −0.5 × length + 4 × right."]


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_rewriting_and_importing_in_pieces_agree(environment, choose, monkeypatch, lower_is_better):
    monkeypatch.setattr(rows, "BATCH_ROWS", 7)
    rng = random.Random(3)
    values = [None, 0.0, 0.1, -3.7, 5e-324, 1e-3, 123456.789]
    odd_name = "it's 100% {odd}"
    records = [
        make_record(
            str(n),
            step=rng.choice([None, 1]),
            group=rng.choice(["", "a", "b", "c" * 9000]),
            split=rng.choice(["training", "evaluation"]),
            scores={"x": rng.choice(values), odd_name: rng.choice(values)},
        )
        for n in range(120)
    ]
    before = add(environment, records).part
    choose({"x": 1e-12, odd_name: -0.3}, lower_is_better=lower_is_better)
    after = add(environment, records, run_name="after").part

    assert sum(advantage is not None for _, advantage in rewards(before)) > 50
    assert rewards(after) == [(reward, pytest.approx(advantage, abs=1e-9)) for reward, advantage in rewards(before)]


def test_a_large_environment_waits_for_a_worker_and_takes_the_last_choice(environment, part, choose, monkeypatch):
    monkeypatch.setattr(actions, "AT_ONCE", 3)
    assert choose({}, pass_mark=1)  # Nothing has to be rewritten.
    assert (choose({"right": 1}), choose(WEIGHTS)) == (False, False)
    assert (rewards(part), environment.reward_weights, environment.pass_mark) == (AS_IMPORTED, {}, 1)

    assert actions.take_due() == set()
    PendingReward.objects.update(touched_at=timezone.now() - timedelta(minutes=1))
    assert (actions.take_due(), actions.take_due()) == ({environment.pk}, set())
    for _ in range(2):
        tasks.apply_reward(environment.pk)

    environment.refresh_from_db()
    assert (rewards(part), environment.reward_revision, environment.chosen_pass_mark) == (WEIGHTED, 1, None)


def test_only_a_cleared_researcher_chooses_and_the_trail_names_no_score(environment, part, choose):
    with pytest.raises(Http404):
        choose_reward(actor=make_researcher(0), environment=environment, weights=WEIGHTS)
    for weights, pass_mark in [({"missing": 1}, None), ({"right": float("nan")}, None), ({}, float("inf"))]:
        with pytest.raises(ValidationError):
            choose(weights, pass_mark=pass_mark)
    for _ in range(2):
        choose(WEIGHTS, pass_mark=1)

    events = AuditEvent.objects.filter(kind__regex="reward|pass_mark").order_by("id")
    assert list(events.values_list("kind", "details")) == [
        ("environment.reward_chosen", {"weights": [-0.5, 4], "lower_is_better": False}),
        ("environment.pass_mark_changed", {"before": None, "after": 1}),
    ]
    assert environment.reward_revision == 1


def test_ranges_and_effect_cover_every_run(environment, part):
    add(environment, [make_record("e", reward=0, scores={"length": 9})], run_name="other")

    assert effect.score_ranges(environment) == {"length": (4, 0, 9), "right": (4, 0, 1)}
    assert effect.effect_of(environment, Rule(WEIGHTS), None) == effect.Effect(
        rollouts=5,
        now=effect.Outcome(scored=4, mean=0.5, low=0, high=1, pass_mark=0.5, paid=2),
        then=effect.Outcome(scored=3, mean=1, low=-1, high=2, pass_mark=0.5, paid=2),
        newly_paid=1,
        no_longer_paid=1,
        lose_reward=2,
    )


def test_the_page_shows_the_effect_first_and_saves_only_when_asked(client, environment, part):
    client.force_login(make_researcher())
    url = reverse("environment-reward", args=[environment.public_id])
    for origin in (reverse("import", args=[part.imports.get().public_id]), url.replace("reward", "settings")):
        assert url in client.get(origin).text
    answers = {"source": "scores", "direction": "higher", **{weight_field(k): v for k, v in WEIGHTS.items()}}

    assert "1 that has a reward now would have none." in client.post(url, answers | {"preview": ""}).text
    assert "After saving" in client.post(url, answers | {"save": ""}, headers={"HX-Request": "true"}).text
    assert "Give at least one score a weight" in client.post(url, {"source": "scores", "direction": "lower"}).text
    assert "Enter a number" in client.post(url, answers | {weight_field("right"): "0,5", "save": ""}).text
    assert rewards(part) == AS_IMPORTED

    saved = client.post(url, answers | {"save": ""}, follow=True)
    assert "The reward is <strong>−0.5 × length + 4 × right</strong>" in saved.text
    assert list(Rollout.objects.order_by("id").values_list("reward", "advantage")) == WEIGHTED


def test_planted_canaries_are_not_counted_among_the_rollouts(environment, part, choose):
    source = part.rollouts.first()
    store_copy(source, source.transcript(), Purpose.PLANTED, source_id="copy")
    choose(weights=WEIGHTS)
    assert effect.count_rollouts(environment) == len(RECORDS)
