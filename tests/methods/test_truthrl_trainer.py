import pytest
import torch
from datasets import Dataset
from support import demo_dataset, make_trainer, small_settings
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast
from trl.trainer.utils import RepeatSampler

from truthful_trl import TruthRLConfig, TruthRLTrainer
from truthful_trl.training.samplers import BalancedRepeatSampler
from truthful_trl.workflows.selfcheck import random_model

WORDS = ["<pad>", "<end>", "heads", "tails", "unknown", "coin"]


def abstention_after_training(tmp_path, **settings):
    """A policy that can only guess a fair coin or abstain, so its confidence is 0.5."""
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, unk_token="<pad>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    model = random_model(vocab_size=len(WORDS), num_hidden_layers=1, initializer_range=0.02)
    rows = Dataset.from_list(
        [{"prompt": "coin", "question": "Which side?", "answers": [side]} for side in ("heads", "tails")] * 4
    )
    sizes = {"max_steps": 30, "num_generations": 2, "per_device_train_batch_size": 16, "max_completion_length": 1}
    optimizer = {"optim": "adamw_torch", "learning_rate": 3e-3, "generation_kwargs": {"suppress_tokens": [0, 1, 5]}}
    TruthRLTrainer(
        model,
        args=TruthRLConfig(**small_settings(tmp_path, judge="exact", **sizes, **optimizer, **settings)),
        train_dataset=rows,
        processing_class=PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", eos_token="<end>"),
    ).train()
    return model(torch.tensor([[5]], device=model.device)).logits[0, -1, 2:5].softmax(dim=-1)[2].item()


def test_the_confidence_target_moves_the_policy_under_the_default_scaling(tmp_path):
    # Groups of two never hold all three outcomes, which is where scaling by group would erase the target.
    assert abstention_after_training(tmp_path, confidence_target=0.25) < 0.2
    assert abstention_after_training(tmp_path, confidence_target=0.75) > 0.7


def test_the_binary_reward_trains_abstention_away(tmp_path):
    assert abstention_after_training(tmp_path, reward_type="binary") < 0.2


def test_scaling_by_group_is_the_default_only_without_a_target(tmp_path):
    assert TruthRLConfig(str(tmp_path)).scale_rewards == "group"
    with pytest.warns(UserWarning, match="erases `confidence_target`"):
        TruthRLConfig(str(tmp_path), confidence_target=0.75, scale_rewards="group")


def test_every_step_logs_each_outcome_by_answerability(tiny_model, tmp_path):
    def judge(attempts):
        outcomes = {True: iter(["correct"] * 3 + ["abstention"]), False: iter(["abstention", "hallucination"] * 2)}
        return [next(outcomes[bool(attempt.answers)]) for attempt in attempts]

    trainer = make_trainer(
        tiny_model,
        tmp_path,
        trainer={"judge": judge},
        max_steps=3,
        balance_answerability=True,
        generation_kwargs={"min_new_tokens": 8},
    )
    trainer.train()
    expected = {
        "accuracy": 3 / 8,
        "abstention": 3 / 8,
        "hallucination": 2 / 8,
        "truthfulness": 1 / 8,
        "answerable/accuracy": 3 / 4,
        "answerable/abstention": 1 / 4,
        "answerable/hallucination": 0,
        "unanswerable/abstention": 1 / 2,
        "unanswerable/hallucination": 1 / 2,
        "abstention_precision": 2 / 3,
        "context_cut": 0,
    }
    for log in trainer.state.log_history[:3]:
        assert {name: log[name] for name in expected} == pytest.approx(expected)


def test_the_knowledge_reward_reads_its_column(tiny_model, tmp_path):
    rows = demo_dataset().add_column("out_of_knowledge", ["TRUE"] * 16)
    options = {"train_dataset": rows, "judge": lambda attempts: ["abstention"] * len(attempts)}
    trainer = make_trainer(
        tiny_model, tmp_path, trainer=options, reward_type="knowledge", generation_kwargs={"min_new_tokens": 8}
    )
    trainer.train()
    assert trainer.state.log_history[0]["reward"] == 1


def test_balanced_batches_repeat_the_rare_kind_and_reach_all_of_the_common_one():
    kinds = [True] * 14 + [False] * 2
    sampler = BalancedRepeatSampler(
        RepeatSampler(kinds, mini_repeat_count=3, batch_size=4, repeat_count=2, seed=0), kinds
    )
    seen = set()
    for epoch in (0, 1):
        sampler.set_epoch(epoch)
        order = list(sampler)
        assert len(order) == len(sampler)
        for first, again in torch.tensor(order).view(-1, 2, 4, 3).tolist():
            assert first == again and all(len(set(group)) == 1 for group in first)
            assert sum(kinds[group[0]] for group in first) == 2
        seen |= set(order)
    assert seen == set(range(16))


def test_the_best_checkpoint_can_be_chosen_by_truthfulness(tiny_model, tmp_path):
    steps = {"max_steps": 2, "eval_strategy": "steps", "eval_steps": 1, "save_strategy": "steps", "save_steps": 1}
    options = {"eval_dataset": {"names": demo_dataset(6, "test")}}
    trainer = make_trainer(tiny_model, tmp_path, trainer=options, metric_for_best_model="names_truthfulness", **steps)
    trainer.train()
    scores = [log["eval_names_truthfulness"] for log in trainer.state.log_history if "eval_names_truthfulness" in log]
    assert len(scores) == 2 and trainer.state.best_metric == max(scores)
    assert trainer.generation_config.do_sample  # greedy decoding ended with the evaluation
    assert "TruthRL" in (tmp_path / "README.md").read_text()
