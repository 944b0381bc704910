import torch
from support import demo_dataset, lora, make_trainer

from truthful_trl.workflows.quickstart.closed_book import capital_rows, replay_rows
from truthful_trl.workflows.quickstart.rehearsal import Rehearsal


def test_rehearsal_keeps_the_answers_to_other_questions(tiny_model, tmp_path):
    def drift(rehearses):
        torch.manual_seed(0)
        options = {"peft_config": lora(), "train_dataset": demo_dataset()}
        trainer = make_trainer(
            tiny_model, tmp_path, trainer=options, max_steps=12, optim="adamw_torch", learning_rate=3e-3
        )
        rows = replay_rows()[:4]
        prompts = [torch.tensor([trainer.prompts.encode(trainer.prompts.build(row)[0])]) for row in rows]
        before = torch.cat([trainer.model(ids).logits[:, -1] for ids in prompts]).log_softmax(-1)
        if rehearses:
            Rehearsal(tiny_model, rows).join(trainer)
        trainer.train()
        after = torch.cat([trainer.model(ids).logits[:, -1] for ids in prompts]).log_softmax(-1)
        return (before.exp() * (before - after)).sum().item()

    assert drift(True) < drift(False) / 3


def test_no_rehearsed_question_gives_a_capital_away():
    text = " ".join(row["question"] for row in replay_rows())
    rows = capital_rows()
    names = [name for row in rows for name in (row["question"].split(" of ")[1][:-1], *row["answers"])]
    assert "capital" not in text and [name for name in names if f" {name}?" in text] == []
