import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from transformers import LlamaConfig

from truthful_trl import InputError
from truthful_trl.data.wording import PLAIN_INSTRUCTIONS, context_text
from truthful_trl.generation.prompt_builder import PromptBuilder
from truthful_trl.generation.prompt_settings import PromptSettings
from truthful_trl.workflows.selfcheck import CHAT_TEMPLATE, tiny_tokenizer

TOKENIZER = tiny_tokenizer()


def builder(tokenizer=TOKENIZER, window=2048, **settings):
    return PromptBuilder(PromptSettings(**settings), tokenizer, LlamaConfig(max_position_embeddings=window), 16)


@given(st.lists(st.text("ab 北🙂\n", min_size=1, max_size=40), max_size=5), st.integers(60, 140))
def test_a_long_prompt_loses_only_the_end_of_its_context(passages, budget):
    prompts = builder(max_prompt_length=budget)
    row = {"question": "Where does Ann live?", "context": passages}
    (system, user), shown = prompts.build(row)
    assert len(prompts.encode([system, user])) <= budget
    assert system["content"] == PLAIN_INSTRUCTIONS and user["content"].endswith(row["question"])
    assert "\n\n".join(passages).startswith(user["content"].removesuffix(row["question"]).removesuffix("\n"))
    cut = len(shown) < len(context_text(row))
    assert cut == (len(prompts.encode(builder().build(row)[0])) > budget)
    assert not cut or len(prompts.encode([system, user])) > budget - 6  # no more is lost than a character or so


def test_the_default_budget_is_the_window_and_the_count_is_logged(caplog):
    prompts = builder(window=116)
    rows = prompts.add_prompts(Dataset.from_dict({"question": ["Q"] * 3, "context": ["x" * 99_999, "x", "x" * 200]}))
    assert (
        [len(prompts.encode(prompt)) == 100 for prompt in rows["prompt"]]
        == list(rows["context_cut"])
        == [True, False, True]
    )
    assert "2 of 3 prompts lost context to fit in 100 tokens" in caplog.text


def test_the_query_time_and_a_template_of_ones_own():
    row = {"question": "Who {won}?", "context": "C", "query_time": "noon"}
    assert builder().build(row)[0][1]["content"] == "C\nAsked at: noon\nWho {won}?"
    own = builder(system_prompt="", prompt_template="{query_time} | {context} | {question} \\boxed{{}}")
    assert own.build(row)[0] == [{"role": "user", "content": "noon | C | Who {won}? \\boxed{}"}]
    with pytest.raises(InputError, match="'query_time'"):
        own.build({"question": "Q"})


def test_a_model_with_no_chat_template_gets_text():
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = None
    assert builder(tokenizer).build({"question": "Why?"})[0] == f"{PLAIN_INSTRUCTIONS}\n\nWhy?\nAnswer:"


def test_a_prefilled_think_tag_is_noticed():
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = CHAT_TEMPLATE.replace("assistant\n", "assistant\n<think>\n")
    prompt = builder().build({"question": "Why?"})[0]
    assert builder(tokenizer).opens_reasoning(prompt) and not builder().opens_reasoning(prompt)


def test_a_cut_context_is_cut_in_its_column_too():
    rows = Dataset.from_list([{"question": "Why?", "context": ["Short.", "word " * size]} for size in (1, 500)])
    whole, cut = builder(max_prompt_length=100).add_prompts(rows)
    assert whole["context"] == rows[0]["context"] and cut["prompt"][1]["content"] == f"{cut['context'][0]}\nWhy?"
