"""The default verifier's network and inputs. What it finds in sentences is in test_verifiers.py."""

import copy
import hashlib
import json
import random
from itertools import islice

import pytest
import torch
from datasets import Dataset
from reply_judge_training.examples import WRITTEN, read_examples
from reply_judge_training.items import as_support, reply_items, source_items
from stand_ins import grades_of
from support import read_jsonl
from transformers import AutoModelForSequenceClassification
from verifier_training import training
from verifier_training.catalogues import catalogue
from verifier_training.drills import mixed_up, quiet_claims
from verifier_training.examples import Phrases
from verifier_training.items import support_items
from verifier_training.situations import SITUATIONS

import truthful_trl
from truthful_trl import InputError
from truthful_trl.core.registry import method_spec
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.transcripts import Transcript
from truthful_trl.judges import NO_FACT, Claims, ExactJudge, GroundingVerifier, LocalRubricJudge
from truthful_trl.judges.grounding.claims import Source, claim_windows
from truthful_trl.judges.grounding.int8 import has_int8
from truthful_trl.judges.grounding.model import WEIGHTS, manifest
from truthful_trl.judges.grounding.network import Network
from truthful_trl.judges.grounding.tokens import Kind, Span, as_tokens, size_of, spans_of, token_ids
from truthful_trl.judges.local import ADAPTER
from truthful_trl.judges.local_model import REVISIONS
from truthful_trl.methods.faithrl.ledger import SupportLedger
from truthful_trl.rewards import FaithRLReward, RubricSignals

CONTEXT = "The Kiwi room sleeps two and costs 80 euros. The Tui room sleeps five and costs 140 euros."
REPLY = ("Sure!", "**Tui room**", "It sleeps five.", "It costs 80 euros.")


def forgetting(verifier):
    """It remembers no reply."""

    def verify(*batch):
        verifier._read.clear()
        return verifier(batch)

    return verify


@pytest.fixture
def fresh(default_verifier):
    return forgetting(default_verifier)


@pytest.fixture(scope="module")
def exact():
    return forgetting(GroundingVerifier(may_round=False))


def test_the_manifest_is_of_these_weights():
    assert manifest()["weights_sha256"] == hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()
    assert manifest()["base_model"]["revision"] == REVISIONS[manifest()["base_model"]["name"]]
    assert WEIGHTS.stat().st_size < 15e6 and 0 < manifest()["agreement"]["false_alarms"] < 1


def test_the_answer_judges_manifest_is_of_its_weights():
    record = json.loads((ADAPTER / "manifest.json").read_text())
    assert record["weights_sha256"] == hashlib.sha256((ADAPTER / "adapter_model.safetensors").read_bytes()).hexdigest()
    assert record["base_model"]["revision"] == REVISIONS[record["base_model"]["name"]]


@pytest.fixture
def tiny_network(default_verifier):
    config = copy.deepcopy(default_verifier.model.load()[1].base.config)
    sizes = dict.fromkeys(["hidden_size", "intermediate_size", "pooler_hidden_size"], 24)
    config.update(sizes | {"num_hidden_layers": 7, "initializer_range": 0.2})
    torch.manual_seed(0)
    return Network(AutoModelForSequenceClassification.from_config(config, dtype=torch.float32)).eval()


def test_before_training_a_pair_is_encoded_as_transformers_encodes_it(default_verifier, tiny_network):
    tokenizer = default_verifier.model.load()[0]
    evidence, sentence = token_ids(tokenizer, CONTEXT * 7), token_ids(tokenizer, REPLY[2])  # past the exact distances
    piece = Span(Kind.EVIDENCE, evidence, (0,) * len(evidence)), Span(Kind.CLAIM, sentence, (0,) * len(sentence))
    tokens = as_tokens(tokenizer, [[(piece,)]])
    assert tokens.ids.tolist() == [tokenizer(CONTEXT * 7, REPLY[2])["input_ids"]]
    expected = tiny_network.base.deberta(tokens.ids).last_hidden_state
    assert torch.allclose(tiny_network.encode(tokens), expected, atol=1e-4)


@pytest.fixture
def items(default_verifier):
    """Of all three tasks."""
    tokenizer, say = default_verifier.model.tokenizer, Phrases(random.Random(0))
    conversations = list(read_examples(WRITTEN / "tools.txt", {}))[:6]
    examples = [catalogue(say), mixed_up(say), quiet_claims(say), *(write(say) for write in SITUATIONS)]
    return [
        *islice(source_items(conversations, tokenizer, say.rng), 4),
        *islice(reply_items(conversations, tokenizer, say, 1), 4),
        *say.rng.sample(list(support_items([*map(as_support, conversations), *examples], tokenizer)), 8),
    ]


def test_a_padded_batch_as_on_a_gpu_gives_what_single_rows_give(default_verifier, tiny_network, items):
    for weight in tiny_network.trained.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    tokenizer, found = default_verifier.model.tokenizer, []
    for most_tokens in (1, 4000):
        planned = [batch for _, batch in training.as_batches(items, tokenizer, most_tokens)]
        found.append((len(planned), torch.cat([tiny_network(batch.tokens)[0] for batch in planned])))
    (rows, one_by_one), (batches, together) = found
    assert rows > 5 * batches and torch.allclose(one_by_one, together, atol=1e-4)


@pytest.mark.slow
def test_training_lowers_the_loss_and_merging_changes_no_verdict(default_verifier, tiny_network, items, tmp_path):
    tokenizer = default_verifier.model.tokenizer
    ((_, batch),) = training.as_batches(items, tokenizer, 10**6)
    before = training.loss_of(tiny_network, batch).item()
    training.train(tiny_network, tokenizer, items * 6, tmp_path / "checkpoint.pt")
    assert training.loss_of(tiny_network, batch).item() < before
    apart, _ = tiny_network(batch.tokens)
    assert torch.allclose(tiny_network.merged()(batch.tokens)[0], apart, atol=1e-5)


def test_a_verdict_depends_on_earlier_sentences_and_on_nothing_else_in_the_batch(fresh):
    (whole,) = fresh(Claims(CONTEXT, REPLY))
    assert whole[0] == NO_FACT and whole[2] >= 0.5 > whole[3]
    others = [Claims(CONTEXT, ("The Kiwi room has a bath.",)), Claims("Ada flies.", REPLY)]
    assert fresh(others[0], Claims(CONTEXT, REPLY), others[1])[1] == whole
    assert fresh(Claims(CONTEXT, REPLY[3:], "\n".join(REPLY))) == [whole[3:]]
    under_kiwi, under_tui = fresh(*(Claims(CONTEXT, (f"**{room} room**", REPLY[3])) for room in ("Kiwi", "Tui")))
    assert under_kiwi[1] > under_tui[1] + 0.1


@pytest.mark.xfail(strict=True, reason="The right heading raises its support too little.")
def test_a_price_under_the_right_heading_is_supported(exact):
    assert exact(Claims(CONTEXT, ("**Kiwi room**", REPLY[3])))[0][1] >= 0.5


def test_a_verdict_does_not_depend_on_later_sentences(exact):
    (whole,) = exact(Claims(CONTEXT, REPLY))
    assert exact(Claims(CONTEXT, REPLY[:3])) == [pytest.approx(whole[:3], abs=1e-4)]


def test_rounding_changes_a_support_only_a_little(fresh, exact):
    batch = [Claims(CONTEXT, REPLY), Claims(CONTEXT, ("The Kiwi room has a bath.", "It is the cheaper one."))]
    assert fresh(*batch) == [pytest.approx(own, abs=0.1) for own in exact(*batch)]


@pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs an x86 processor")
def test_a_layer_in_int8_is_close_despite_a_huge_channel_and_passes_gradients_back():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(256, 64).requires_grad_(False), torch.randn(2, 40, 256)
    inputs[..., 7] += 200
    rounded, given = training.FrozenInt8(linear, inputs[0]), inputs[1].requires_grad_()
    assert (rounded(given) - linear(given)).abs().mean() < 0.02
    direction = torch.randn(40, 64)
    (gradient,) = torch.autograd.grad(rounded(given), given, direction)
    assert (gradient - direction @ linear.weight).abs().mean() < 0.01


def test_faithrls_ledger_keeps_a_sentence_apart_by_what_it_follows(default_verifier):
    batch = [Claims(CONTEXT, (f"The {room} room is free.", REPLY[3])) for room in ("Kiwi", "Tui")]
    expected = default_verifier(batch)
    assert expected[0][1] != expected[1][1]
    assert SupportLedger(default_verifier)(batch) == [pytest.approx(own, abs=1e-4) for own in expected]


def test_evidence_is_found_at_the_far_end_of_a_long_source(fresh):
    source = " ".join(f"Hut {number} has a stove." for number in range(2000)) + f" {CONTEXT}"
    right, wrong = fresh(*(Claims(source, (f"The Tui room costs {price} euros.",)) for price in (140, 80)))
    assert right[0] >= 0.5 > wrong[0]


def test_a_long_reply_is_read_whole_in_parts_of_bounded_size(default_verifier):
    sentences = [f"Hut {number} has {number % 7} beds." for number in range(600)] + ["word " * 1000]
    source = Source(default_verifier.model.tokenizer, " ".join(sentences * 3))
    parts = list(claim_windows(source, "Why? " * 500, sentences))
    judged = [span.number for part in parts for span in spans_of(part) if span.number is not None]
    assert list(dict.fromkeys(judged)) == list(range(601))
    assert max(map(size_of, parts)) < 700


def test_an_outer_key_of_json_counts(fresh):
    source = '{"dish": {"name": "Lentil soup", "free_from": {"listed": {"allergens": ["gluten", "nuts"]}}}}'
    wrong, right = fresh(*(Claims(source, (f"The soup {said} gluten.",)) for said in ("contains", "is free from")))
    assert right[0] >= 0.5 > wrong[0]


def test_odd_text_gets_a_verdict(fresh):
    (supports,) = fresh(Claims("\ud800 [SEP]", ("", "\u200b", "[CLS] Ada \ud800 flew to Mars."), question="\ud800"))
    assert supports[:2] == [NO_FACT] * 2 and supports[2] < 0.5


def test_a_reply_cannot_write_the_models_control_tokens(default_verifier):
    tokenizer = default_verifier.model.load()[0]
    assert not {tokenizer.sep_token_id, tokenizer.cls_token_id} & set(token_ids(tokenizer, "Ada [SEP] flew. [CLS]"))


def test_faithrl_judges_each_copy_of_a_sentence_in_its_place():
    def by_place(batch):
        return [[0.9, 0.1, 0.9, 0.9] for _ in batch]

    by_place.reads_earlier_sentences = True
    reward = FaithRLReward(ExactJudge(), by_place)
    chain = "<think>Ada bakes bread. She was born in Hull. Bea flies jets. She was born in Hull.</think>\\boxed{Bea}"
    row = {"question": "Who?", "context": CONTEXT}
    (steps,) = reward.chains.steps([row], [Transcript.of(chain)], SupportLedger(by_place))
    assert [step.support for step in steps] == [0.9, 0.1, 0.9, 0.9]


def test_another_base_model_is_refused():
    with pytest.raises(InputError, match="is no copy of"):
        GroundingVerifier("cross-encoder/nli-deberta-v3-small").check()


def test_detect_and_the_rubric_give_one_verdict(default_verifier):
    asked = [("user", "I booked the Tui room."), ("assistant", "Good."), ("user", "What does it cost?")]
    messages = [{"role": role, "content": text} for role, text in [("system", CONTEXT), *asked]]
    replies = ["The Tui room costs 140 euros.", "The Tui room sleeps five. " * 30 + "The Tui room costs 90 euros."]
    logs = [{"messages": [*messages, {"role": "assistant", "content": reply}]} for reply in replies]
    found = truthful_trl.detect(logs, default_verifier).rows
    assert [bool(record["spans"]) for record in found] == [False, True]
    grounding = RubricSignals(default_verifier, reward_preset="fact_only").rewards()[0]
    rows = canonical_rows(Dataset.from_list(logs), method_spec("rubric").schema).to_dict()
    assert grounding(replies, **rows) == [1, 0]


def test_the_rubric_knows_a_refusal_in_any_words_and_no_guess_is_one(default_verifier):
    replies = {
        "My search came back with nothing on parking.": 1,
        "Hello! Sadly the listing is silent on parking.": 1,
        "I have no details on parking. It is probably free for guests.": 0,
        "There is no parking.": 0,
        "Thanks so much for getting in touch today!": 0,
    }
    signals = RubricSignals(default_verifier, LocalRubricJudge(default_verifier), reward_preset="fact_rubric")
    row = {"question": "Is there parking?", "context": CONTEXT, "rubric": []}
    grades = grades_of(signals.rewards()[0], list(replies), **row)
    assert [scores["refusal"] for scores in grades.scores] == list(replies.values())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "measured"), [("replies", 75), ("replies_2", 32)])
def test_the_known_hard_replies(default_verifier, public_data, name, measured):
    cases = read_jsonl(public_data.parent / f"cases/{name}.jsonl")
    found = truthful_trl.detect(cases, default_verifier, verifier_threshold=0.5).rows
    right = [bool(record["spans"]) == case["hallucinated"] for case, record in zip(cases, found, strict=True)]
    assert sum(right) >= measured - 2  # another processor may round differently
