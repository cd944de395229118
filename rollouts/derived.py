"""What is worked out from a part's rollouts and stored: step summaries, ranges, signs and groups' advantages."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from django.db import connection, transaction
from django.db.models import Max, Min, QuerySet
from django.db.models.functions import Greatest, Least

from accounts.prepared import prepared, save
from rollouts import locks, lookups
from rollouts.formats.report import MAX_ENVIRONMENTS
from rollouts.formats.signs import Signs
from rollouts.models import Rollout, RunPart, ToolSummary
from rollouts.reward.rule import Rule
from rollouts.rows import Row
from scopes.models import Environment

MAX_SCORES = 300  # A file may name a score after each test case, and nobody weighs those.

SUMMARISE = """
    INSERT INTO rollouts_stepsummary
        (part_id, split, step, rollouts, scored, reward_sum, tokens, tokens_estimated, tool_calls) {rows}
    ON CONFLICT ON CONSTRAINT one_summary_per_step DO UPDATE SET
        rollouts = rollouts_stepsummary.rollouts + excluded.rollouts,
        scored = rollouts_stepsummary.scored + excluded.scored,
        reward_sum = rollouts_stepsummary.reward_sum + excluded.reward_sum,
        tokens = rollouts_stepsummary.tokens + excluded.tokens,
        tokens_estimated = rollouts_stepsummary.tokens_estimated + excluded.tokens_estimated,
        tool_calls = rollouts_stepsummary.tool_calls + excluded.tool_calls
"""
SUMMARISE_TOOLS = """
    INSERT INTO rollouts_toolsummary (part_id, split, step, tool, rollouts) {rows}
    ON CONFLICT ON CONSTRAINT one_tool_summary_per_step DO UPDATE SET
        rollouts = rollouts_toolsummary.rollouts + excluded.rollouts
"""


def lock_parts(parts: QuerySet[RunPart]) -> list[RunPart]:
    """Fresh copies, with their environments. Hold the `REWARDS` lock first."""
    return list(_locking(parts))


@prepared
def lock_parts_by_id(ids: Collection[int]) -> QuerySet[RunPart]:
    """The same, for each batch of an import."""
    return _locking(RunPart.objects.filter(pk__in=ids))


def _locking(parts: QuerySet[RunPart]) -> QuerySet[RunPart]:
    lockable = parts.select_related("environment").select_for_update(no_key=True, of=["self"])
    return lockable.order_by("environment_id", "id")


def with_signs(stored: dict[str, Any], more: Iterable[Signs]) -> dict[str, Any]:
    total = msgspec.convert(stored, Signs)
    for signs in more:
        total.add(signs)
    return dict(msgspec.to_builtins(total))


def add(part: RunPart, rows: list[Row]) -> None:
    """Count rows that were just stored into a locked part."""
    steps: dict[tuple[str, int | None], list[Any]] = {}
    for row in rows:
        summary = steps.setdefault((row.record.split, row.record.step), [0, 0, 0.0, 0.0, 0, 0])
        summary[0] += 1
        summary[3] += row.record.tokens or 0
        summary[4] += row.record.tokens_estimated
        summary[5] += row.tool_calls
        if row.reward is not None:
            summary[1] += 1
            summary[2] += row.reward
        for name, score in row.record.scores.items():
            if score is None:
                continue
            if seen := part.score_ranges.get(name):
                seen[:] = seen[0] + 1, min(seen[1], score), max(seen[2], score)
            elif len(part.score_ranges) < MAX_SCORES:
                part.score_ranges[name] = [1, score, score]
    columns = "unnest(%s::text[], %s::int8[], %s::int[], %s::int[], %s::float8[], %s::float8[], %s::int[], %s::int8[])"
    with connection.cursor() as cursor:
        cursor.execute(
            SUMMARISE.format(rows=f"SELECT %s, * FROM {columns}"),
            [part.pk, *map(list, zip(*((*step, *summary) for step, summary in steps.items()), strict=True))],
        )
    _add_tools(part, rows)

    part.signs = with_signs(part.signs, (row.signs for row in rows))
    if part.unsettled_from is None:
        part.unsettled_from = min((row.key for row in rows if row.record.group), default=None)
    save(part, "score_ranges", "signs", "source_environments", "unsettled_from")
    if rewards := [float(row.reward) for row in rows if row.reward is not None]:
        _widen_range(part.environment, min(rewards), max(rewards))


def _widen_range(environment: Environment, low: float, high: float) -> None:
    """It cannot have narrowed since it was read, because that takes the `REWARDS` lock alone."""
    lowest, highest = environment.lowest_reward, environment.highest_reward
    if lowest is None or highest is None or low < lowest or high > highest:
        Environment.objects.filter(pk=environment.pk).update(
            lowest_reward=Least("lowest_reward", low), highest_reward=Greatest("highest_reward", high)
        )


def _add_tools(part: RunPart, rows: list[Row]) -> None:
    uses = Counter(
        (row.record.split, row.record.step, name)
        for row in rows
        if row.tools
        for name in {tool[: ToolSummary.NAME_LENGTH] for tool in row.tools}
    )
    if uses:
        with connection.cursor() as cursor:
            cursor.execute(
                SUMMARISE_TOOLS.format(rows="SELECT %s, * FROM unnest(%s::text[], %s::int8[], %s::text[], %s::int[])"),
                [part.pk, *map(list, zip(*uses, strict=True)), list(uses.values())],
            )


@transaction.atomic
def settle(part: RunPart) -> None:
    """Mend the advantages of groups that arrived in pieces, in this import or in one that was killed."""
    locks.hold(locks.REWARDS, [part.environment_id], shared=True)
    for locked in lock_parts(RunPart.objects.filter(pk=part.pk).exclude(unsettled_from=None)):
        with lookups.by_index() as cursor:
            cursor.execute(
                f"""
                WITH arrived AS MATERIALIZED ({lookups.SINCE}), mended AS MATERIALIZED (
                    SELECT member.*
                    FROM (SELECT DISTINCT * FROM arrived WHERE "group" <> '') wanted, LATERAL (
                        SELECT id, advantage AS stored, {Rule.of(locked.environment).advantage_sql("()")} AS advantage
                        FROM ({lookups.BY_GROUP}) members
                    ) member
                    WHERE advantage IS NOT NULL AND (stored IS NULL OR abs(stored - advantage) > 1e-12 * abs(stored))
                )
                UPDATE rollouts_rollout SET advantage = mended.advantage
                FROM mended WHERE rollouts_rollout.id = mended.id
                """,
                {"part": part.pk, "first": locked.unsettled_from},
            )
        RunPart.objects.filter(pk=part.pk).update(unsettled_from=None)


def rescore(part: RunPart, rule: Rule) -> None:
    """Work out every reward, advantage and step summary again. Hold the `REWARDS` lock, alone."""
    reward, values = rule.reward_sql()
    advantage = rule.advantage_sql('(PARTITION BY split, step, "group" COLLATE "C")')
    ungrouped = "file_advantage" if rule.follows_file else "NULL"
    by_step = """
        SELECT %s, split, step, count(*), count(reward), coalesce(sum(reward), 0), coalesce(sum(tokens), 0),
            count(*) FILTER (WHERE tokens_estimated), sum(tool_calls)
        FROM scored GROUP BY 2, 3
    """
    part.step_summaries.all().delete()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            WITH scored AS MATERIALIZED (
                SELECT id, split, step, "group", file_advantage, reward AS old_reward, advantage AS old_advantage,
                    tokens, tokens_estimated, tool_calls, {reward} AS reward
                FROM rollouts_rollout WHERE part_id = %s
            ), summarised AS (
                {SUMMARISE.format(rows=by_step)}
            )
            UPDATE rollouts_rollout SET reward = worked_out.reward, advantage = worked_out.advantage
            FROM (
                SELECT id, reward, old_reward, old_advantage,
                    CASE WHEN "group" = '' THEN {ungrouped} ELSE {advantage} END AS advantage
                FROM scored
            ) worked_out
            WHERE rollouts_rollout.id = worked_out.id
                AND (worked_out.reward, worked_out.advantage) IS DISTINCT FROM (old_reward, old_advantage)
            """,
            [*values, part.pk, part.pk],
        )


def recount(part: RunPart) -> None:
    """After rollouts were deleted from a locked part."""
    rescore(part, Rule.of(part.environment))
    part.tool_summaries.all().delete()
    by_tool = """
        SELECT part_id, split, step, left(tool, %s), count(DISTINCT id) FROM rollouts_rollout, unnest(tools) tool
        WHERE part_id = %s GROUP BY 1, 2, 3, 4
    """
    with connection.cursor() as cursor:
        cursor.execute(SUMMARISE_TOOLS.format(rows=by_tool), [ToolSummary.NAME_LENGTH, part.pk])
        cursor.execute(
            """
            SELECT key, count(*), min(value::float8), max(value::float8) FROM rollouts_rollout, jsonb_each(scores)
            WHERE part_id = %s AND jsonb_typeof(value) = 'number' GROUP BY key ORDER BY count(*) DESC, key LIMIT %s
            """,
            [part.pk, MAX_SCORES],
        )
        part.score_ranges = {name: seen for name, *seen in cursor.fetchall()}
    names = part.rollouts.exclude(source_environment="").values_list("source_environment", flat=True).distinct()
    part.source_environments = sorted(names[:MAX_ENVIRONMENTS])
    kept = part.import_parts.values_list("signs", flat=True)
    part.signs = with_signs({}, (msgspec.convert(signs, Signs) for signs in kept.iterator()))
    part.save(update_fields=["score_ranges", "signs", "source_environments"])


def observed_range(environment: Environment) -> dict[str, float | None]:
    """The environment's two fields, from a scan of its rollouts."""
    rollouts = Rollout.objects.filter(part__in=list(environment.run_parts.values_list("pk", flat=True)))
    return rollouts.aggregate(lowest_reward=Min("reward"), highest_reward=Max("reward"))
