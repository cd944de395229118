"""Real GRPO steps on a tiny, randomly initialised model. `test_trl.py` runs it in a Python that has TRL."""

import os
import sys

from datasets import Dataset
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed
from trl import GRPOConfig, GRPOTrainer

from auditplatform_client import Client
from auditplatform_client.trl import audit

WORDS = ["<end>", "<unknown>", "say", "one", "two", "three", "four"]


def correct(completions, answer, **_):
    return [float(wanted in said[0]["content"]) for said, wanted in zip(completions, answer, strict=True)]


def brief(completion_ids, **_):
    return [1 - len(ids) / 8 for ids in completion_ids]


def main(folder, environment, *resume):
    set_seed(1)
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unknown>"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="<end>", pad_token="<end>")
    tokenizer.chat_template = "{% for message in messages %}{{ message.content }} {% endfor %}"
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(WORDS), eos_token_id=0, pad_token_id=0, **sizes))
    tasks = [{"prompt": [{"role": "user", "content": f"say {word}"}], "answer": word} for word in WORDS[3:]]
    settings = GRPOConfig(
        folder,
        max_steps=20,
        # Three groups of four, so that with two processes the middle group is split between them.
        per_device_train_batch_size=6 // int(os.getenv("WORLD_SIZE", "1")),
        gradient_accumulation_steps=2,
        num_generations=4,
        per_device_eval_batch_size=2,
        num_generations_eval=2,
        max_completion_length=8,
        reward_weights=[1, 0.25],
        scale_rewards="none",
        log_completions=True,
        num_completions_to_print=1,
        logging_steps=1,
        save_steps=3,
        use_cpu=True,
        bf16=False,
        gradient_checkpointing=False,
        report_to="none",
    )
    trainer = GRPOTrainer(
        model, [correct, brief], settings, train_dataset=Dataset.from_list(tasks), processing_class=tokenizer
    )
    with Client(run="tiny", environment=environment, poll_seconds=0.2) as client:
        audit(trainer, client)
        trainer.train(resume_from_checkpoint=bool(resume))
        trainer.log_completions = False  # Or the evaluation would overwrite the last step's log.
        trainer.evaluate(Dataset.from_list(tasks))


if __name__ == "__main__":
    main(*sys.argv[1:])
