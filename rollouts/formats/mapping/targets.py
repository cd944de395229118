"""What a table's fields can be mapped to, and the names that they usually have."""

from typing import Literal, NamedTuple

import msgspec

from rollouts.formats.tabular import plain


class Target(NamedTuple):
    label: str
    help: str
    names: list[str]  # The likeliest first.


def _target(label: str, help: str, names: str) -> Target:
    return Target(label, help, names.split())


TARGETS = {
    "messages": _target(
        "Messages",
        "The whole conversation: a list of messages, or text in a chat template.",
        "messages conversation conversations transcript trajectory traj chat dialogue dialog history chat_history "
        "turns rollout rollouts text full_text",
    ),
    "prompt": _target(
        "Prompt",
        "What the AI was given, as text or messages.",
        "prompt prompts input input_prompt prompt_text input_text user_prompt question query instruction problem user "
        "user_message user_input inputs request task",
    ),
    "response": _target(
        "Response",
        "What the AI wrote, as text or messages.",
        "response completion output output_response model_response model_output response_text completion_text "
        "output_text generation generated_text assistant assistant_response reply model_answer prediction responses "
        "completions outputs text answer",
    ),
    "system": _target("System prompt", "Instructions to the AI.", "system system_prompt system_message"),
    "reasoning": _target(
        "Reasoning",
        "The AI's private reasoning before its response.",
        "reasoning_content thinking chain_of_thought cot thought thoughts scratchpad reasoning",
    ),
    "reward": _target(
        "Reward",
        "A number. An empty one is no reward, not 0.",
        "reward total_reward final_reward episode_reward reward_total score total_score final_score rewards scores "
        "return grade rating correct is_correct passed success",
    ),
    "advantage": _target("Advantage", "Left out, it is worked out from the group.", "advantage advantages adv"),
    "step": _target(
        "Step",
        "The training step, a whole number.",
        "step global_step training_step train_step trainer_step iteration iter step_number",
    ),
    "group": _target(
        "Group",
        "Shared by the attempts at one task.",
        "group group_id group_idx group_index prompt_id task_id problem_id question_id example_id instance_id",
    ),
    "id": _target("Id", "Different for every rollout.", "id rollout_id episode_id trajectory_id trace_id uuid"),
    "environment": _target(
        "Environment",
        "The environment's name.",
        "environment env environment_name env_name env_id env_type env_class data_source",
    ),
    "split": _target("Split", "Training or evaluation.", "split"),
    "reference": _target(
        "Reference answer",
        "The expected answer.",
        "reference reference_answer ground_truth gts gold gold_answer expected expected_answer expected_output "
        "correct_answer target answer solution",
    ),
    "explanation": _target(
        "Grader's explanation",
        "Why the grader gave this score.",
        "explanation grader_explanation grader_reasoning judge_reasoning judge_explanation rationale feedback",
    ),
    "tokens": _target(
        "Tokens",
        "How many tokens the AI wrote.",
        "tokens completion_tokens output_tokens response_tokens num_tokens n_tokens token_count",
    ),
    "error": _target("Error", "Why the episode broke off.", "error"),
}
TRANSCRIPT = ("messages", "prompt", "response")
NUMBERS = ("reward", "advantage", "step", "tokens")
Decimal = Literal["", "point", "comma"]


class Mapping(msgspec.Struct, omit_defaults=True):
    """What the researcher has said. Whatever it leaves out is guessed."""

    fields: dict[str, str] = {}  # From a target to a field's dotted path. An empty path means that there is none.
    scores: list[str] | None = None  # Each is a number, or an object of numbers.
    decimal: Decimal = ""
    table: str = ""  # The sheet, or the key of a JSON object, that holds the rows.

    @property
    def names_transcript(self) -> bool:
        return any(self.fields.get(target) for target in TRANSCRIPT)

    @property
    def paths(self) -> list[str]:
        return [path for path in [*self.fields.values(), *(self.scores or [])] if path]

    def expected_names(self) -> set[str]:
        return _USUAL | set(map(plain, self.paths))


_USUAL = {name for target in TARGETS.values() for name in target.names}
