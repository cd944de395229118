"""Keys in another case, such as `Reward`, `TASK_ID` or `toolCalls`, put back into the spelling that readers ask for."""

from functools import lru_cache
from typing import Any

from rollouts.formats import limits

# Only keys that a reader asks for. Any other, such as the name of a score, stays as it was written.
KNOWN = """
    id environment split step group reward scores advantage tokens tokens_estimated system messages error reference
    explanation metadata role content type text name function arguments tool_calls tool_call_id tool_call_ids
    tool_use_id is_error reasoning reasoning_content thinking redacted summary subagents image image_url url source
    media_type data input output score gts uid request_id prompt completion answer example_id metrics task_id trial
    traj info task actions outputs reward_info version status eval run_id created model samples epoch target uuid value
    events event attachments model_usage output_tokens usage choices message limit response responses_create_params
    call_id reward_components schema_version session_id agent steps observation results source_call_id function_name
    final_metrics trajectory trajectory_format history instance_id exit_status submission traces nodes rewards masks
    task_name trial_name agent_info agent_result verifier_result exception_info step_results continued_trajectory_ref
    subagent_trajectories subagent_trajectory_ref is_copied_context completion_tokens total_completion_tokens
    resolved resolved_ids model_stats is_demo action thought _ng_task_index agent_ref env run work parent sampled
    weight errors calls group_id token_usage stop_condition is_truncated advantages
"""
# What a model or a user put here is evidence, and is not touched.
OPAQUE = {"arguments", "args", "kwargs", "metadata", "attachments"}
# The keys just under these are names that someone chose.
NAMED = {"scores", "rewards", "metrics", "reward_components", "model_usage"}
_SEPARATORS = str.maketrans("", "", " _-")
_USUAL = {name.translate(_SEPARATORS): name for name in KNOWN.split()}


@lru_cache(maxsize=4096)
def key(written: str) -> str:
    usual = _USUAL.get(written.strip().lower().translate(_SEPARATORS), written)
    return usual if usual.startswith("_") == written.startswith("_") else written  # A database's `_id` is not `id`.


def row(value: Any) -> Any:
    """Only a row whose own keys are spelled another way is searched for more, so that others cost nearly nothing."""
    if type(value) is dict:
        for written in value:
            if key(written) != written and key(written) not in value:
                return _respelled(value, limits.NESTING)
    return value


def _respelled(value: Any, depth: int, named: bool = False) -> Any:
    if depth and isinstance(value, list):
        return [_respelled(item, depth - 1) for item in value]
    if not depth or not isinstance(value, dict):
        return value
    result = {}
    for written, item in value.items():
        name = written if named or key(written) in value or key(written) in result else key(written)
        opaque = name in OPAQUE or (name == "input" and isinstance(item, dict))
        result[name] = item if opaque else _respelled(item, depth - 1, name in NAMED)
    return result
