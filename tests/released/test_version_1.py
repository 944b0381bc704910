"""What release 7cca9d0 stored still opens, and its runs still end in the same weights."""

import json
import shutil
from pathlib import Path

import openai
import pytest
import torch
from released import runs
from released.checks import assert_ends_in_stored_weights, unpickled
from safetensors.torch import load_file
from stand_ins import first_choices, tag
from support import read_jsonl

import truthful_trl


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).with_name("version-1.zip"), tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("resumes", [False, True], ids=["from the start", "resumed"])
@pytest.mark.parametrize("method", runs.METHODS)
def test_ten_steps_end_in_the_releases_weights(method, resumes):
    assert_ends_in_stored_weights(runs.trainer_of(method, "again"), method, resumes)


def test_a_resumed_rubric_run_keeps_pasting_free():
    """None of the stored run's samples pastes, so its weights cannot show this."""
    trainer = runs.trainer_of("rubric", "again")
    assert trainer.args.copy_weight is None
    trainer.train(resume_from_checkpoint=f"rubric/{runs.CHECKPOINT}")
    assert trainer.args.copy_weight == 0


def test_the_warm_start_resumes(cli):
    flags = ["--output_dir", "again", "--resume_from_checkpoint", f"sft/{runs.CHECKPOINT}"]
    assert cli(*runs.WARM_START, *flags)[0] == 0
    ours, expected = (load_file(f"{folder}/adapter_model.safetensors") for folder in ("again", "sft"))
    torch.testing.assert_close(ours, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("method", [*runs.METHODS, "sft"])
def test_a_checkpoints_arguments_load(method):
    args = torch.load(f"{method}/{runs.CHECKPOINT}/training_args.bin", weights_only=False)
    assert type(args).__name__ == f"{runs.METHODS.get(method, 'WarmStart')}Config"
    assert (args.to_dict()["max_steps"], args.learning_rate) == (10, 0.01)
    if method != "sft":
        assert type(args) is getattr(truthful_trl, type(args).__name__)


def test_served_rewards_give_the_same_values_from_the_stored_cache(server, monkeypatch):
    connect = openai.AsyncOpenAI.__init__

    def connect_to_ours(client, **options):
        """The cache knows a verdict by the stored address, whose port may be anyone's by now."""
        connect(client, **options | {"base_url": server.url})

    monkeypatch.setattr(openai.AsyncOpenAI, "__init__", connect_to_ours)
    server.answer = first_choices
    rewards, stored = unpickled("served_rewards")
    faithrl = rewards[2]
    # A right answer with no reasoning now moves twice halfway to `wrong_reward`: from 1 to -0.5, and on to -1.25.
    assert runs.values_of([faithrl]) == [[1, -1.25, -2]]
    faithrl.settings.penalize_shortcuts = False  # the upgrade step
    assert runs.values_of(rewards) == [pytest.approx(row, abs=1e-4) for row in stored]
    # Replies under `min_answer_words` are now verified too.
    assert [tag(request, "sentence_1") for request in server.requests] == [runs.COMPLETIONS[1]]


def test_local_rewards_give_the_same_values_but_for_an_answer_that_was_misjudged():
    rewards, stored = unpickled("local_rewards")
    truthrl, faithrl, *others = runs.values_of(rewards)
    assert others == [pytest.approx(row, abs=1e-4) for row in stored[2:]]
    assert [truthrl[1:], faithrl[1:]] == [row[1:] for row in stored[:2]]
    # Version 1 took "She lives in Leeds and flies" for wrong. It is right, and so is one of its two steps.
    assert (truthrl[0], faithrl[0]) == pytest.approx((1, 1 / 3))


def test_pickled_judges_load():
    hhem, minicheck, teacher, detector = unpickled("judges")
    names = [type(own).__name__ for own in (hhem, minicheck, teacher)]
    assert names == ["HHEMVerifier", "MiniCheckVerifier", "LLMTeacher"]
    assert hhem.model.name == "vectara/hallucination_evaluation_model"
    assert minicheck.model.name == "lytang/MiniCheck-Flan-T5-Large"
    assert detector.settings.max_completion_length == 4
    assert detector.detect("Ada lives in Leeds.", "In Paris.").spans is None  # four random tokens are no verdict


# All that differs from the stored evaluations. Samples that all agreed once had an interval of no width, and now have
# Wilson's: with z = 1.96, none of n reaches up to z² / (n + z²).
NONE_OF_THREE, NONE_OF_ONE, ONE_OF_ONE, ANY = [0, 0.5615], [0, 0.7935], [0.2065, 1], [0, 1]
CHANGED_INTERVALS = {
    "truthrl": dict.fromkeys(("accuracy", "answerable/accuracy", "malformed"), NONE_OF_THREE)
    | {"abstention_precision": NONE_OF_ONE},
    "faithrl": dict.fromkeys(("correct_and_faithful", "malformed"), NONE_OF_THREE)
    | {"neutral_sentences": NONE_OF_ONE, "accuracy": ANY, "correct_but_unfaithful": ANY},
    "rubric": {"copied_words": NONE_OF_THREE, "factscore": ANY, "supported_sentences": ANY},
    "sopo": {"predicted_clean": NONE_OF_THREE, "example_precision": ONE_OF_ONE, "span_precision": ONE_OF_ONE},
}
# FaithRL: the first answer is right, as above, and the second has no step, which no longer counts as faithful.
# Rubric: the second reply is short, and its one unsupported claim went uncounted.
CHANGED_SCORES = {
    "faithrl": [{"accuracy": 1, "correct_but_unfaithful": 1}, {"faithful_chains": 0}, {}],
    "rubric": [{}, {"claims": 1, "supported_sentences": [0, 1], "factscore": 0}, {}],
}
CHANGED_RATES = {
    "faithrl": {"accuracy": 1 / 3, "correct_but_unfaithful": 1 / 3, "faithful_chains": 1 / 3},
    "rubric": {"claims": 2 / 3, "supported_sentences": 1 / 2, "factscore": 1 / 2},
}


def expected_of(stored, changed):
    """Each row has a context, so a rate and its copy for grounded prompts are the same."""
    return {name: changed.get(name.removeprefix("grounded_prompts/"), value) for name, value in stored.items()}


@pytest.mark.parametrize("method", runs.METHODS)
def test_an_evaluation_is_reported_beside_a_new_one_and_equals_it(cli, method):
    folders = [Path("evaluations", method), Path("again")]
    its_verifier = ["--verifier", "cross-encoder/nli-deberta-v3-small"] * (method in ("faithrl", "rubric"))
    assert cli(*runs.evaluate_command(method, "again"), *its_verifier)[0] == 0
    old, new = (json.loads((folder / "metrics.json").read_text()) for folder in folders)

    for name, ends in expected_of(old.pop("intervals"), CHANGED_INTERVALS[method]).items():
        if ends == [0.5, 0.5]:  # one chain, half of whose steps are supported
            low, high = new["intervals"][name]
            assert low < 0.2 and high == pytest.approx(1 - low), name
        else:
            assert new["intervals"][name] == pytest.approx(ends, abs=1e-4), name

    rates = {name: value for name, value in old.items() if not name.endswith(("_usage", "versions"))}
    assert {name: new[name] for name in rates} == expected_of(rates, CHANGED_RATES.get(method, {}))

    samples = (read_jsonl(folder / "samples.jsonl") for folder in folders)
    for theirs, ours, changed in zip(*samples, CHANGED_SCORES.get(method, [{}] * 3), strict=True):
        expected = theirs["scores"] | changed
        assert {name: ours["scores"][name] for name in expected} == expected
    assert cli("report", *folders, method)[0] == 0 and "minus</span> evaluations" in Path("report.html").read_text()
