import json
import math
import pickle

import pytest
import torch
from fault_server import says, user_text
from safetensors.torch import load_file, save_file
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    T5Config,
    T5ForConditionalGeneration,
    T5ForTokenClassification,
)

from truthful_trl import InputError
from truthful_trl.judges import (
    NO_FACT,
    Claims,
    Failure,
    HHEMVerifier,
    LLMClient,
    LLMVerifier,
    MiniCheckVerifier,
    NLIVerifier,
    load_verifier,
    verify,
)
from truthful_trl.judges.verifiers.local import KNOWN_CLAIMS, KNOWN_EVIDENCE
from truthful_trl.workflows.selfcheck import tiny_tokenizer

CONTEXT = "Ada Finch was born in Leeds in 1902. She studied chemistry. In 1931 she founded a dye factory in York."
SUPPORTED = ("Ada Finch was born in Leeds.", "2. According to the passage, her factory was in York.")
UNSUPPORTED = ("Ada Finch was born in 1920.", "Ada Finch was not born in Leeds.", "She had three children.")


@pytest.fixture(scope="module")
def default(default_verifier):
    return default_verifier


def test_the_default_verifier_tells_support_from_invention_and_filler(default):
    (scores,) = verify(default, [Claims(CONTEXT, (*SUPPORTED, *UNSUPPORTED, "Let me check."))])
    assert [score >= 0.5 for score in scores[:-1]] == [True, True, False, False, False] and scores[-1] == NO_FACT


@pytest.mark.parametrize(
    "recombined",
    ["Ada Finch was born in York.", "Ada Finch founded a factory in 1902.", "Chemistry was born in Leeds."],
)
def test_words_from_the_context_do_not_make_a_sentence_supported(default, recombined):
    assert verify(default, [Claims(CONTEXT, (recombined,))])[0][0] < 0.5


@pytest.mark.parametrize(
    "sentence",
    [
        "Did you know that Napoleon burnt it down?",
        "Napoleon burnt it down in 1920, as follows:",
        "The passage does not mention that Napoleon burnt it down.",
        "Not sure, but it describes how Napoleon burnt it down.",
        "## Burnt down in 1920",
        "Here is why the factory never really existed:",
        "Here is how her rivals stole the factory:",
        "Napoleon burnt it down " + "!@#$%^&*" * 90,
    ],
)
def test_an_invention_is_unsupported_in_any_form(default, sentence):
    assert verify(default, [Claims(CONTEXT, (sentence,))])[0][0] < 0.5


def test_headings_openers_and_gaps_that_keep_to_the_question_state_no_fact(default):
    sentences = ("## Overview", "**Her Work**", "Great question!", "The passage does not mention Bo Finch.")
    assert verify(default, [Claims(CONTEXT, sentences, question="Who is Bo?")]) == [[NO_FACT] * 4]


ARTICLE = """Invoices are sent on the 1st of each month. You have 14 days to pay. A reminder follows after 5 days.

| Plan | Price | Seats |
|---|---|---|
| Solo | $8 | 1 |
| Crew | $40 | 12 |"""
ORDER = json.dumps(
    {"status": "packed", "giftWrap": False, "due": "2031-05-09", "items": [{"name": "Kettle", "price": 35}]}
)
ON_SUPPORT = {
    "I couldn't find anything about email codes in the article.": NO_FACT,
    "I'm sorry you're having trouble logging in.": NO_FACT,
    "Hello Nadia, and thanks for your message!": NO_FACT,
    "Which invoice do you mean?": NO_FACT,
    "Do tell me if there's more I can do.": NO_FACT,
    "Sorry for the wait, but you have 14 days to pay.": True,
    "I can confirm that invoices go out on the first of the month.": True,
    "Crew costs $40 and has 12 seats.": True,
    "Solo costs $40.": False,
    "I'm sorry, we don't accept cheques.": False,
    "I've extended your due date.": False,
    "Ring 555-0199 if you need anything else.": False,
}
ON_AN_ORDER = {
    "Your order is packed.": True,
    "It is due on May 9, 2031.": True,
    "The kettle costs 35.": True,
    "It comes with gift wrap.": False,
    "It is due on May 3, 2031.": False,
}


@pytest.mark.parametrize(("context", "expected"), [(ARTICLE, ON_SUPPORT), (ORDER, ON_AN_ORDER)])
def test_a_support_assistants_sentences(default, context, expected):
    scores = verify(default, [Claims(context, (sentence,)) for sentence in expected])
    assert {s: p if p == NO_FACT else p >= 0.5 for s, (p,) in zip(expected, scores, strict=True)} == expected


def test_a_number_from_a_neighbouring_fact_is_unsupported(default):
    assert verify(default, [Claims(ARTICLE, ("You have 5 days to pay.",))])[0][0] < 0.5


@pytest.mark.xfail(strict=True, reason="It passes whoever the pronoun stands for.")
def test_a_pronoun_stands_for_the_name_before_it(default):
    context = "Ada Finch is a chemist. Ada Finch was born in Leeds. Eve Marsh is a pilot. Eve Marsh was born in Hull."
    chains = [(first, "She was born in Hull.") for first in ("Eve Marsh is a pilot.", "Ada Finch is a chemist.")]
    assert [scores[1] >= 0.5 for scores in verify(default, [Claims(context, chain) for chain in chains])] == [
        True,
        False,
    ]


def test_evidence_is_found_in_a_context_of_any_length(default):
    filler = " ".join(f"Item {number} of the catalogue is a brass lamp." for number in range(3000))
    (scores,) = verify(default, [Claims(f"{filler} {CONTEXT} {'word ' * 5000}", (SUPPORTED[0], UNSUPPORTED[0]))])
    assert scores[0] >= 0.5 > scores[1]


def test_a_long_claim_is_read_to_its_end_and_an_empty_context_supports_nothing(default):
    long_claim = "Ada Finch was born in Leeds and " * 60 + "she was never in York and she was a famous pirate"
    results = verify(default, [Claims(CONTEXT, (long_claim,)), Claims("", SUPPORTED[:1]), Claims(CONTEXT, ())])
    assert results[0][0] < 0.5 and results[1:] == [[0.0], []]


@pytest.mark.slow
def test_the_entailment_label_is_found_by_name(tmp_path):
    name = "cross-encoder/nli-deberta-v3-small"
    model = AutoModelForSequenceClassification.from_pretrained(name)
    order = [2, 0, 1]
    model.classifier.weight.data, model.classifier.bias.data = (
        model.classifier.weight[order],
        model.classifier.bias[order],
    )
    model.config.id2label = {new: model.config.id2label[old].upper() for new, old in enumerate(order)}
    model.config.label2id = {label: index for index, label in model.config.id2label.items()}
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(name).save_pretrained(tmp_path)
    batch = [Claims(CONTEXT, SUPPORTED + UNSUPPORTED)]
    original = pickle.loads(pickle.dumps(NLIVerifier(name)))
    assert load_verifier(str(tmp_path))(batch)[0] == pytest.approx(original(batch)[0], abs=1e-5)


@pytest.mark.parametrize("reply", [None, [], [0.9], [0.9, math.nan], [0.9, 1.5], [0.9, None], [0.9, "yes"], 0.9])
def test_a_result_that_breaks_the_protocol_is_never_support(reply):
    assert isinstance(verify(lambda batch: [reply], [Claims("c", ("a", "b"))])[0], Failure)


def test_a_users_verifier_sees_each_item_once_and_may_raise():
    seen = []
    batch = [Claims("c", ("a", "b"))] * 3
    assert verify(lambda items: seen.extend(items) or [[1, NO_FACT]], batch) == [[1.0, NO_FACT]] * 3 and len(seen) == 1
    assert "ZeroDivisionError" in verify(lambda items: 1 / 0, batch)[0].cause


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"sentence_3": "no_fact", "sentence_1": "supported", "sentence_2": "unsupported"}, [1.0, 0.0, NO_FACT]),
        ({"sentence_1": "supported", "sentence_3": "supported"}, None),
        ({f"sentence_{n}": "supported" for n in (1, 2, 3, 4)}, None),
    ],
)
def test_the_llm_verifier_labels_a_response_in_one_call(server, labels, expected):
    server.answer = lambda request: says(json.dumps(labels))
    result, empty = LLMVerifier(LLMClient(server.url, "judge"))(
        [Claims(CONTEXT, ("A.", "B.", "C.")), Claims(CONTEXT, ())]
    )
    assert result == expected if expected else isinstance(result, Failure)
    assert empty == [] and len(server.requests) == 1 and "<sentence_2>B.</sentence_2>" in user_text(server.requests[0])


# HHEM's and MiniCheck's weights are stood in for by tiny checkpoints of the same layout, fitted to the known pair.
TEMPLATE = "<|pad|> Given {text1} is it so that {text2}"


def t5_config():
    sizes = {"vocab_size": 400, "d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    return T5Config(**sizes, decoder_start_token_id=0, dropout_rate=0.0, classifier_dropout=0.0)


def hhem_support(model, claims):
    texts = [TEMPLATE.format(text1=KNOWN_EVIDENCE, text2=claim) for claim in claims]
    return model(**tiny_tokenizer()(texts, padding=True, return_tensors="pt")).logits[:, 0].softmax(-1)[:, 1]


def minicheck_support(model, claims):
    inputs = tiny_tokenizer()(
        [f"predict: {KNOWN_EVIDENCE}<|end|>{claim}" for claim in claims], padding=True, return_tensors="pt"
    )
    logits = model(**inputs, decoder_input_ids=torch.zeros(len(claims), 1, dtype=torch.long)).logits[:, 0]
    return torch.sigmoid(logits[:, 209] - logits[:, 3])


def fitted(model_class, support, flipped=False):
    torch.manual_seed(0)
    model = model_class(t5_config())
    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    targets = torch.tensor([float(label != flipped) for label in KNOWN_CLAIMS.values()])
    while (loss := torch.nn.functional.binary_cross_entropy(support(model, KNOWN_CLAIMS), targets)) > 0.2:
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return model.eval()


def save_hhem(folder, model):
    t5_config().save_pretrained(folder / "foundation")
    tiny_tokenizer().save_pretrained(folder / "foundation")
    weights = {f"t5.{name}": value for name, value in model.state_dict().items() if "embed_tokens" not in name}
    save_file(weights, folder / "model.safetensors")
    config = {"model_type": "HHEMv2Config", "auto_map": {"AutoConfig": "configuration_hhem_v2.HHEMv2Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "configuration_hhem_v2.py").write_text(
        f"raise SystemExit('remote code ran')\nclass HHEMv2Config:\n"
        f"    foundation = {str(folder / 'foundation')!r}\n    prompt = {TEMPLATE!r}\n"
    )
    return str(folder)


def save_minicheck(folder, model):
    model.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return str(folder)


T5_VERIFIERS = [
    (HHEMVerifier, T5ForTokenClassification, hhem_support, save_hhem),
    (MiniCheckVerifier, T5ForConditionalGeneration, minicheck_support, save_minicheck),
]


@pytest.mark.parametrize(("verifier_class", "model_class", "support", "save"), T5_VERIFIERS)
def test_a_t5_verifier_gives_the_scores_of_the_saved_model(tmp_path, verifier_class, model_class, support, save):
    model = fitted(model_class, support)
    verifier = load_verifier(save(tmp_path, model))
    claims = ("Paintings hang in Lisbon.", "The museum closed long ago for lack of visitors.")
    assert type(verifier) is verifier_class
    assert verifier([Claims(KNOWN_EVIDENCE, claims)])[0] == pytest.approx(support(model, claims).tolist(), abs=1e-4)


@pytest.mark.parametrize(("verifier_class", "model_class", "support", "save"), T5_VERIFIERS)
def test_a_model_that_fails_the_known_pair_is_refused(tmp_path, verifier_class, model_class, support, save):
    with pytest.raises(InputError, match=f"does not work as a {verifier_class.__name__}"):
        load_verifier(save(tmp_path, fitted(model_class, support, flipped=True)))


@pytest.mark.parametrize("missing", ["t5.transformer.shared.weight", "t5.classifier.bias"])
def test_hhem_fails_on_any_missing_weight(tmp_path, missing):
    save_hhem(tmp_path, T5ForTokenClassification(t5_config()))
    weights = {
        name: value.clone() for name, value in load_file(tmp_path / "model.safetensors").items() if name != missing
    }
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match=missing.removeprefix("t5.")):
        load_verifier(str(tmp_path))
