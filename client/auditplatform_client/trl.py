"""Connects TRL's `GRPOTrainer`: its rollouts and checkpoints go to the server, and it waits at gates."""

from __future__ import annotations

import logging
import time
from collections import Counter
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from transformers import TrainerCallback
from trl.trainer.utils import redact_secrets, strip_images_from_messages

from auditplatform_client import Client, Refused
from auditplatform_client.gate import CONTINUE, STOP, WAIT
from auditplatform_client.trl_rows import REFERENCES, Sample, rollouts_of

log = logging.getLogger("auditplatform_client")

NOT_COLUMNS = ("prompt", "completion", "completion_ids")


class Stopped(RuntimeError):
    """The gate does not let a run resume. There is nothing new to save."""


def audit(trainer: Any, client: Client, *, environment_column: str | None = None) -> AuditCallback:
    """Call it in every process, before `train`. `environment_column` holds each prompt's environment, if they vary."""
    if any(isinstance(each, AuditCallback) for each in trainer.callback_handler.callbacks):
        raise ValueError("This trainer is audited already.")
    callback = AuditCallback(trainer, client, environment_column)
    trainer.add_callback(callback)
    return callback


class AuditCallback(TrainerCallback):
    def __init__(self, trainer: Any, client: Client, environment_column: str | None) -> None:
        if not all(hasattr(trainer, name) for name in ("_calculate_rewards", "_generate_and_score_completions")):
            raise TypeError("This is not a GRPOTrainer of a version of TRL that the client knows.")
        self.trainer, self.client, self.environment_column = trainer, client, environment_column
        self.stopped_at: int | None = None
        self._batches: Counter[tuple[str, int]] = Counter()
        self._scored: list[Sample] = []
        # No event carries rollouts, and TRL's own log keeps only the last batch before each logging step.
        self._calculate, self._generate = trainer._calculate_rewards, trainer._generate_and_score_completions
        trainer._calculate_rewards, trainer._generate_and_score_completions = self._note_scores, self._send_batch

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.stopped_at = None
        if self._wait(state.global_step) == STOP:
            raise Stopped(f"The run may not go on from step {state.global_step}.")

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self._wait(state.global_step) == STOP:
            self.stopped_at = state.global_step
            control.should_save = control.should_training_stop = True

    def on_save(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            self.client.checkpoint(state.global_step, str(Path(args.output_dir, f"checkpoint-{state.global_step}")))

    def _wait(self, step: int) -> str:
        """The processes meet after each try, so that a long wait trips no collective's timeout."""
        while True:
            answer = CONTINUE
            if self.trainer.accelerator.is_main_process:
                try:
                    answer = self.client.check_gate(step)
                except Refused as error:
                    log.error("The gate refused the question, so training stops. %s", error)
                    answer = STOP
            [answer] = broadcast_object_list([answer])
            if answer != WAIT:
                return str(answer)
            time.sleep(self.client.poll_seconds)

    def _note_scores(self, inputs: list[Any], prompts: list[Any], completions: list[Any], ids: list[Any]) -> Any:
        everyones = self._calculate(inputs, prompts, completions, ids)
        first = self.trainer.accelerator.process_index * len(prompts)
        scores = everyones[first : first + len(prompts)].tolist()
        extras = {name: given for name, given in self.trainer._pending_extra_logs.items() if len(given) == len(prompts)}
        self._scored = [
            Sample(
                prompt=redact_secrets(strip_images_from_messages(prompts[index])),
                completion=redact_secrets(strip_images_from_messages(completions[index])),
                tokens=len(ids[index]),
                advantage=0.0,
                scores=scores[index],
                columns=redact_secrets(_columns(inputs[index])),
                extras=redact_secrets({name: given[index] for name, given in extras.items()}),
            )
            for index in range(len(prompts))
        ]
        return everyones

    def _send_batch(self, inputs: list[Any]) -> Any:
        trainer = self.trainer
        is_training = trainer.model.training
        output = self._generate(inputs)
        advantages = output["advantages"].tolist()
        samples = gather_object([each._replace(advantage=advantages[index]) for index, each in enumerate(self._scored)])
        self._scored = []
        if trainer.accelerator.is_main_process:
            # As in TRL's logs, a rollout has the number of the step that learns from it, which is not yet counted.
            step = trainer.state.global_step + is_training
            split = "training" if is_training else "evaluation"
            self._batches[split, step] += 1
            rollouts = rollouts_of(
                samples,
                names=trainer.reward_func_names,
                weights=trainer.reward_weights.tolist(),
                group_size=trainer.num_generations if is_training else trainer.num_generations_eval,
                step=step,
                split=split,
                batch=self._batches[split, step],
                environment_column=self.environment_column,
            )
            self.client.send(rollouts)
        return output


def _columns(example: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in example.items()
        if name in REFERENCES or (name not in NOT_COLUMNS and isinstance(value, (str, int, float)))
    }
