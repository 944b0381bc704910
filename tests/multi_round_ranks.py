"""Run on two ranks by test_multi_round_ranks.py. Each rank has six rows, in groups of four, so one group is split."""

import gc
import sys
from pathlib import Path

import torch
from accelerate import PartialState
from stand_ins import QUESTION, SPAN_ROW, Lookup, dataset, quoting
from support import cuts, keep_rollouts, script, small_settings, update_of, weights
from vllm_stand_in import assert_sampling_logprobs_are_the_trainers, vllm_server

from truthful_trl import FaithRLConfig, FaithRLTrainer, SOPOConfig, SOPOTrainer
from truthful_trl.judges import ExactJudge
from truthful_trl.text.quotes import Detection


def settings(folder, ranks=2, **others):
    sizes = {"per_device_train_batch_size": 4 // ranks, "gradient_accumulation_steps": 3, "max_completion_length": 120}
    return small_settings(folder, **sizes | {"system_prompt": "", "shuffle_dataset": False} | others)


def faithrl(model, folder, ranks=2):
    """Only the first three of the six originals, which are the first rank's, have a sentence to cut at."""
    config = FaithRLConfig(**settings(folder, ranks))
    rows = dataset(*[QUESTION] * 3)
    trainer = FaithRLTrainer(model, args=config, train_dataset=rows, judge=ExactJudge(), verifier=Lookup())

    def reply(text, row):
        pair = row + 3 * trainer.accelerator.process_index
        if len(calls) == 1:
            return f"<think>\nAda lives in Leeds.{' Ada is a nurse.' * (pair < 3)}</think>Leeds"
        return f"{'<think>' * (pair >= 3)}{' Bo is a cook.' * pair}</think>{'York' if pair % 2 else 'Leeds'}"

    calls = script(trainer, reply)
    return trainer


def main(model, folder, teacher_url, teacher_model):
    trainer = faithrl(model, folder)
    rank = trainer.accelerator.process_index
    keep_rollouts(trainer)
    results = {"faithrl": update_of(trainer), "cuts": cuts(trainer), "faithrl_logs": trainer.state.log_history[0]}

    # Sampling from a server is collective, so the rank that is done after one turn must keep calling.
    with vllm_server(model):
        config = SOPOConfig(
            **settings(folder, use_vllm=True, vllm_mode="server", max_completion_length=5, max_steps=2),
            hint_probability=1.0,
            max_turns=3,
        )
        lengths = lambda completion_ids, **kwargs: [sum(ids) % 7 / 7 for ids in completion_ids]  # noqa: E731
        trainer = SOPOTrainer(model, lengths, config, dataset(*[SPAN_ROW] * 3))
        trainer._reward.read = lambda turn, response: Detection(None if rank else ())
        results["served"] = update_of(trainer)
        trainer.model.train()
        keep_rollouts(trainer)
        batch = trainer._generate_and_score_completions([trainer.train_dataset[0] for _ in range(6)])
        assert_sampling_logprobs_are_the_trainers(trainer, batch)
        results["turns"] = [len(rollout.turns) for rollout in trainer.latest_rollouts]

    teacher = {"teacher_base_url": teacher_url, "teacher_model": teacher_model, "teacher_max_tokens": 200}
    config = SOPOConfig(
        **settings(folder), **teacher, teacher_temperature=0.0, hint_probability=1.0, judge_timeout=200
    )
    trainer = SOPOTrainer(model, args=config, train_dataset=dataset(*[SPAN_ROW] * 3))
    calls = script(trainer, lambda text, row: quoting("pilot" if (rank, row, len(calls)) == (0, 0, 1) else "Paris"))
    trainer.train()
    results |= {"taught": weights(trainer), "calls": calls, "taught_logs": trainer.state.log_history[0]}
    torch.save(results, Path(folder, f"results-{rank}.pt"))


if __name__ == "__main__":
    main(*sys.argv[1:])
    gc.collect()
    PartialState().destroy_process_group()
