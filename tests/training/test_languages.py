"""With judges that read only English, no other language earns, escapes punishment or stops a run."""

import pytest
from stand_ins import FACTS, QUESTION, RUBRIC_ROW, Lookup, LookupPoints, dataset, graded
from support import make_trainer, run, script, small_settings, write_jsonl

from truthful_trl import InputError, RubricConfig, RubricTrainer
from truthful_trl.judges import ExactJudge, LocalRubricJudge
from truthful_trl.judges.grading import AnswerGrader
from truthful_trl.rewards import FaithRLReward, RubricSignals

GERMAN = "Ada arbeitet schon seit vielen Jahren als Pilotin."
GERMAN_QUESTION = "In welcher Stadt wohnt Ada, und was macht sie beruflich?"
ENGLISH = {"question": "Who is Ada?", "context": FACTS, "response": "Ada is a pilot."}
FOREIGN = [ENGLISH | {"context": GERMAN}, ENGLISH | {"question": GERMAN_QUESTION}, ENGLISH | {"response": GERMAN}]


class EnglishLookup(Lookup):
    reads_only_english = True


def values(reward, completions, row):
    return reward(completions, **{name: [value] * len(completions) for name, value in row.items()})


def test_the_local_judge_gives_no_verdict_on_a_foreign_question(local_judge):
    for question in (GERMAN_QUESTION, "アダはどこに住んでいますか？"):
        (verdict,) = graded(AnswerGrader(local_judge), question, ["Leeds"], ["In Leeds, im Norden."])
        assert verdict.outcome == "unjudged" and "`--judge_base_url`" in verdict.reason


def test_training_leaves_out_questions_that_its_judge_cannot_read(tiny_model, tmp_path, local_judge, caplog):
    rows = dataset(QUESTION, QUESTION | {"question": GERMAN_QUESTION}, QUESTION)
    for given, judge, count in (
        (rows, ExactJudge(), 3),
        (rows, local_judge, 2),
        (rows.to_iterable_dataset(), local_judge, 2),
    ):
        trainer = make_trainer(tiny_model, tmp_path, trainer={"train_dataset": given, "judge": judge})
        assert len({row["question"] for row in trainer.train_dataset}) == count - 1
    assert "Left out: 1 row where the conversation is not in English" in caplog.text


def test_a_mixed_log_trains_on_its_english_conversations(tiny_model, tmp_path, caplog):
    def trainer_on(*rows):
        config = RubricConfig(**small_settings(tmp_path, max_steps=4, max_completion_length=80))
        judges = {"verifier": EnglishLookup(), "judge": LookupPoints()}
        return RubricTrainer(tiny_model, args=config, train_dataset=dataset(*rows), **judges)

    trainer = trainer_on(*FOREIGN, ENGLISH, ENGLISH)
    script(trainer, lambda text, row: GERMAN if row % 2 else "Ada is a pilot.")
    trainer.train()
    assert "Left out: 3 rows where the conversation is not in English" in caplog.text
    logs = [(log["verifier/failed"], log["unsupported"]) for log in trainer.state.log_history if "reward" in log]
    assert logs == [(0, 0.5)] * 4
    with pytest.raises(InputError, match="No row is left.*`--judge_base_url`"):
        trainer_on(*FOREIGN)


@pytest.mark.parametrize("preset", ["replies", "fact_only", "fact_rubric", "rubric_only", "gated"])
def test_a_foreign_reply_earns_what_an_unsupported_one_does(preset):
    verifier = EnglishLookup()
    judge = LookupPoints() if preset == "replies" else LocalRubricJudge(verifier)
    for reward in RubricSignals(None if preset == "rubric_only" else verifier, judge, reward_preset=preset).rewards():
        foreign, invented = values(reward, [GERMAN, "Ada has worked as a nurse for many years."], RUBRIC_ROW)
        assert foreign == invented == 0


def test_a_reply_in_the_language_of_a_foreign_question_is_not_punished():
    reward, _ = RubricSignals(EnglishLookup(), reward_preset="fact_only").rewards()
    assert values(reward, [GERMAN], RUBRIC_ROW | {"question": GERMAN_QUESTION}) == [None]


def test_foreign_reasoning_earns_what_unsupported_reasoning_does():
    steps = (GERMAN, "Ada has worked as a nurse for many years.", "Ada lives in Leeds.")
    reward = FaithRLReward(ExactJudge(), EnglishLookup())
    foreign, invented, supported = values(reward, [f"<think>{step}</think>Leeds" for step in steps], QUESTION)
    assert foreign == invented < supported


def test_foreign_replies_do_not_stop_a_warm_start(cli, tiny_model, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("truthful_trl.judges.english", EnglishLookup(), raising=False)
    log = write_jsonl(tmp_path / "log.jsonl", [ENGLISH, FOREIGN[0], FOREIGN[2]])
    flags = {"model_name_or_path": tiny_model, "dataset_name": log, "output_dir": tmp_path / "out"}
    status, output, _ = run(cli, "train sft --max_steps 1 --verifier truthful_trl.judges:english", **flags)
    assert status == 0 and "1 of 1 rows are trained" in output
    assert "Left out: 2 rows" in caplog.text and "not in English" in caplog.text
