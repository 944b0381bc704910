import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import AutoTokenizer, PreTrainedTokenizerFast

from truthful_trl.generation.alignment import Decoder
from truthful_trl.methods.faithrl.grading import reasoning_steps
from truthful_trl.workflows.selfcheck import tiny_tokenizer

PIECES = [
    "Ada was born in Leeds.",
    "她出生在利兹。",
    "他是医生！",
    "It rained 🌧️👍.",
    "Café au lait.",
    " ",
    " ",
    "\n",
    "\n\n",
]
PIECES += ["<think>", "</think>", "\\boxed{Leeds}", "1994 was dry.", "🙂"]
TINY = tiny_tokenizer()
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=10).map("".join)
# Byte-level vocabularies write printable bytes as themselves, and the rest from U+0100 on.
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(b): b for b in PRINTABLE} | {
    chr(256 + n): b for n, b in enumerate(sorted({*range(256)} - {*PRINTABLE}))
}


def straddling_tokenizer():
    """Byte-level BPE with no word splitting, whose tokens begin and end in the middle of characters."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=300, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(["。他", "。她", "。👍", " 🙂", " 她", "！🌧", ". It"] * 3, trainer)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer)


@pytest.fixture(scope="module", params=["tiny", "straddling", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def tokenizer(request):
    makers = {"tiny": tiny_tokenizer, "straddling": straddling_tokenizer}
    return makers.get(request.param, lambda: AutoTokenizer.from_pretrained(request.param))()


@given(text=texts)
def test_each_token_starts_at_the_character_of_its_first_visible_byte(tokenizer, text):
    ids = tokenizer.encode(text, add_special_tokens=False)
    character_of = [index for index, character in enumerate(text) for _ in character.encode()]
    expected, position = [], 0
    for token in tokenizer.convert_ids_to_tokens(ids):
        raw = bytes(BYTE_OF[symbol] for symbol in token)
        expected.append(character_of[position + (len(raw) - len(raw.lstrip()) if raw.strip() else 0)])
        position += len(raw)
    aligned = Decoder(tokenizer).align(ids)
    assert (aligned.text, aligned.starts) == (text, expected)


@given(text=texts, prefilled=st.booleans())
def test_a_cut_before_a_step_keeps_the_steps_before_it_and_no_more(tokenizer, text, prefilled):
    ids, decoder = tokenizer.encode(text, add_special_tokens=False), Decoder(tokenizer)
    aligned = decoder.align(ids)
    for step in reasoning_steps(text, prefilled):
        assert text[step.start : step.end] == step.text and "think>" not in step.text
        cut = aligned.first_token_from(step.start)
        assert decoder.text(ids[:cut]).startswith(text[: step.start].rstrip())
        assert len(decoder.text(ids[: max(cut - 1, 0)]).rstrip("\ufffd \n")) <= step.start


@given(st.lists(st.integers(0, 399), max_size=40))
def test_any_sampled_ids_align_in_order(ids):
    aligned = Decoder(TINY).align(ids)
    assert len(aligned.starts) == len(ids) and aligned.starts == sorted(aligned.starts)
    assert all(start <= len(aligned.text) for start in aligned.starts)


def test_a_sentencepiece_vocabulary_with_byte_fallback_and_special_think_tags():
    vocabulary = ["▁Hi", ".", "▁", "▁Bye", *(f"<0x{byte:02X}>" for byte in range(256))]
    backend = Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], unk_id=0, byte_fallback=True))
    backend.normalizer = normalizers.Replace(" ", "▁")
    backend.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="</s>", extra_special_tokens=["</think>"])
    aligned = Decoder(tokenizer).align(tokenizer.encode(" Hi. 你好 Bye</think></s>"))
    assert (aligned.text, aligned.starts) == ("Hi. 你好 Bye</think>", [0, 2, 3, 4, 4, 4, 5, 5, 5, 7, 10, 18])
