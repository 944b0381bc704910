"""One exchange in each provider's shape. The source is SOURCE, and nothing marked HIDDEN is said or is evidence."""

import html
import json

import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from support import read_jsonl, write_jsonl

from truthful_trl import InputError, load_rows
from truthful_trl.core.registry import method_spec
from truthful_trl.data.canonical import canonical_rows
from truthful_trl.data.conversation import Conversation
from truthful_trl.data.left_out import Unreadable
from truthful_trl.data.logs.reader import read_conversation
from truthful_trl.data.transcripts import evidence_text
from truthful_trl.workflows.detection.logs import logged_replies, read_replies

SOURCE, ASK, REPLY = "Bikes are rented for 9 euros a day.", "What does a bike cost?", "A bike costs 9 euros a day."
USER, ANSWER = {"role": "user", "content": ASK}, {"role": "assistant", "content": REPLY}
SYSTEM = {"role": "system", "content": SOURCE}
CALL = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "1", "function": {"name": "find", "arguments": '{"q": "HIDDEN"}'}}],
}
CHAT = {"choices": [{"message": {**ANSWER, "tool_calls": None, "annotations": []}, "finish_reason": "stop"}]}


def detected(path):
    return list(logged_replies(read_replies(str(path), None, None, {}), False, None))


def responses_in(path):
    return [reply.row["response"] for reply in detected(path)]


def text(words, kind="text"):
    return {"type": kind, "text": words}


def turn(role, *content):
    return {"role": role, "content": list(content)}


def parts(role, *content):
    return {"role": role, "parts": list(content)}


def chat(*before, reply=ANSWER):
    return {"messages": [*before, reply]}


def responses(*items, **more):
    return {
        "object": "response",
        "output": [*items, {"type": "message", **turn("assistant", text(REPLY, "output_text"))}],
        **more,
    }


def candidates(**more):
    return {"candidates": [{"content": parts("model", {"text": "HIDDEN", "thought": True}, {"text": REPLY}), **more}]}


def serialised(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": fields}


def otlp(**attributes):
    pairs = [{"key": name, "value": {"stringValue": json.dumps(value)}} for name, value in attributes.items()]
    return {"spanId": "a1", "attributes": pairs}


GEN_AI = {
    "gen_ai.input.messages": [
        parts("user", {"type": "text", "content": ASK}),
        parts("assistant", {"type": "tool_call", "id": "1", "name": "find", "arguments": {"q": "HIDDEN"}}),
        parts("tool", {"type": "tool_call_response", "id": "1", "response": SOURCE}),
    ],
    "gen_ai.output.messages": [
        parts("assistant", {"type": "reasoning", "content": "HIDDEN"}, {"type": "text", "content": REPLY})
    ],
}
GRAPH = [
    {"type": "human", "content": ASK},
    {"type": "ai", "content": "", "tool_calls": [{"name": "find", "args": {}}]},
    {"type": "tool", "content": SOURCE, "artifact": "HIDDEN"},
    {"type": "ai", "content": REPLY},
]
FIND = {"name": "find", "description": "HIDDEN", "parameters": {"type": "object", "properties": {}}}
RESULT = {"role": "tool", "tool_call_id": "1", "content": SOURCE}
BRIEF = {"role": "system", "content": "Be brief."}
LINK = {"type": "source-url", "sourceId": "1", "url": "https://example.com"}
FOUND = {"type": "tool-find", "toolCallId": "1", "state": "output-available", "output": SOURCE}
COMPACTION = {"type": "compaction", "content": "HIDDEN"}
STEPS = [
    {"type": "user_input", "content": [text(ASK)]},
    {"type": "thought", "summary": [text("HIDDEN")]},
    {"type": "function_call", "id": "1", "name": "find", "arguments": {}},
    {"type": "function_result", "call_id": "1", "result": [text(SOURCE)]},
    {"type": "model_output", "content": [text(REPLY)]},
]


def observation(request, response, **more):
    return {"traceId": "t", "input": json.dumps(request), "output": json.dumps(response), **more}


def span(kind, inputs, outputs):
    attributes = {"Type": kind, "Inputs": inputs, "Outputs": outputs}
    return {"attributes": {f"mlflow.span{name}": json.dumps(value) for name, value in attributes.items()}}


def numbered(*numbers, **more):
    said = {f"input_messages.{n}": message for n, message in zip(numbers, (SYSTEM, USER), strict=True)}
    said["output_messages.0"] = ANSWER
    attributes = {f"llm.{place}.message.{key}": message[key] for place, message in said.items() for key in message}
    return {"span_id": "s", "attributes": attributes | more}


def details(kind, body="", **attributes):
    written = "".join(f' {name}="{html.escape(json.dumps(value))}"' for name, value in attributes.items())
    return f'<details type="{kind}" done="true" name="find"{written}>\n<summary>HIDDEN</summary>\n{body}\n</details>\n'


def says(content, **more):
    return {"role": "assistant", "content": content, **more}


READ = {
    "langfuse's definitions": observation(
        [USER, says("", additional_kwargs=CALL), RESULT]
        + [{"role": "tool", "content": tool} for tool in (FIND, {"type": "function", "function": FIND})],
        ANSWER,
    ),
    "langfuse's tool as a role": observation([USER, CALL, {"role": "find", "content": SOURCE}], REPLY),
    "langfuse's wrapped text": observation([SYSTEM, USER], {"output": REPLY}),
    "langfuse's trace": observation(
        {"question": ASK},
        REPLY,
        observations=[
            {"type": "GENERATION", "input": [{"role": "system", "content": "HIDDEN"}, USER], "output": "bike price"},
            {"type": "GENERATION", "input": [SYSTEM, USER], "output": ANSWER},
        ],
    ),
    "the agent development kit": observation(
        {"config": {"system_instruction": SOURCE}, "contents": [parts("user", {"text": ASK})]},
        candidates(finish_reason="STOP")["candidates"][0],
    ),
    "litellm's spend log": {"messages": "{}", "proxy_server_request": {"messages": [SYSTEM, USER]}, "response": CHAT},
    "helicone's joined stream": {
        "request_body": {"messages": [SYSTEM, USER]},
        "response_body": {"choices": [{"delta": {"content": "HIDDEN"}, "message": ANSWER}]},
    },
    "phoenix": numbered(0, 1),
    "a masked number": chat({"role": "system", "content": f"{SOURCE} Call [REDACTED]."}, USER),
    "langsmith's child runs": {
        "inputs": {"messages": GRAPH[:1]},
        "outputs": {"messages": [GRAPH[0], GRAPH[-1]]},
        "child_runs": [{"child_runs": [{"run_type": "retriever", "outputs": {"documents": [{"text": SOURCE}]}}]}],
    },
    "mlflow's tools": {
        "request": {"question": ASK},
        "response": REPLY,
        "spans": [span("TOOL", {}, SOURCE), span("TOOL", {}, REPLY), span("PARSER", {}, "HIDDEN")],
    },
    "mlflow's whole trace": {
        "info": {"trace_id": "t"},
        "data": {"spans": [span("CHAIN", {"query": ASK}, REPLY), span("RETRIEVER", {}, [{"page_content": SOURCE}])]},
    },
    "open webui's result": chat(
        USER, reply=says(details("reasoning", "> HIDDEN") + details("tool_calls", result=SOURCE) + REPLY)
    ),
    "open webui's newer result": chat(
        USER, reply=says(details("tool_calls", html.escape(json.dumps(SOURCE)), arguments='{"q": "HIDDEN"}') + REPLY)
    ),
    "open webui's code": chat(USER, reply=says(details("code_interpreter", "HIDDEN", output={"out": SOURCE}) + REPLY)),
    "open webui's response": {"messages": [SYSTEM, USER], "response": details("reasoning", "HIDDEN") + REPLY},
    "open webui's export": {
        "chat": chat({**USER, "files": [{"type": "file"}]}, reply=says(REPLY, sources=[{"document": [SOURCE]}]))
    },
    "gemini's interaction": {"input": [text(ASK)], "response": {"status": "completed", "steps": STEPS[1:]}},
    "gemini's interaction as the row": {"input": ASK, "steps": STEPS[1:], "output_text": REPLY},
    "gemini's steps as the input": {"input": STEPS[:-1], "response": {"status": "completed", "steps": STEPS[-1:]}},
    "gemini's older interaction": {
        "input": ASK,
        "response": {"status": "completed", "system_instruction": SOURCE, "outputs": [STEPS[1], text(REPLY)]},
    },
    "the AI SDK's data and links": chat(
        USER,
        reply=parts("assistant", {"type": "data-a", "data": "HIDDEN"}, FOUND, text(REPLY[:6]), LINK, text(REPLY[6:])),
    ),
    "anthropic's compaction": chat(SYSTEM, USER, reply=turn("assistant", COMPACTION, text(REPLY))),
    "openai's search for tools": {
        "input": ASK,
        **responses(
            {"type": "tool_search_call"}, {"type": "tool_search_output", "tools": [FIND]}, instructions=SOURCE
        ),
    },
    "langchain's blocks": chat(USER, CALL, turn("tool", {**text(SOURCE), "id": "HIDDEN"})),
    "chat with a tool": chat(USER, CALL, {"role": "tool", "tool_call_id": "1", "content": SOURCE}),
    "chat with a function": chat(
        USER, {"role": "assistant", "function_call": {"name": "find"}}, {"role": "function", "content": SOURCE}
    ),
    "chat's refusal field": chat(SYSTEM, USER, reply={"role": "assistant", "content": None, "refusal": REPLY}),
    "chat merged with its response": {"messages": [SYSTEM, USER], **CHAT},
    "an earlier reply": chat(SYSTEM, USER, {"role": "agent", "content": "HIDDEN"}, USER),
    "TRL's pair": {"prompt": [SYSTEM, USER], "completion": [ANSWER]},
    "TRL's pair with a tool": {"prompt": [USER], "completion": [CALL, {"role": "tool", "content": SOURCE}, ANSWER]},
    "responses": {
        "input": ASK,
        "response": responses({"type": "reasoning", "summary": [text("HIDDEN")]}, instructions=SOURCE),
    },
    "responses with MCP": {
        "input": [USER],
        **responses({"type": "mcp_list_tools"}, {"type": "mcp_call", "name": "find", "output": SOURCE}),
    },
    "batch": {"custom_id": "1", "body": {"messages": [SYSTEM, USER]}, "response": {"status_code": 200, "body": CHAT}},
    "anthropic's document": chat(
        turn("user", {"type": "document", "source": {"type": "text", "data": SOURCE}}, text(ASK))
    ),
    "anthropic's search result": chat(
        USER,
        turn("assistant", text("HIDDEN"), {"type": "tool_use", "id": "1", "name": "find", "input": {}}),
        turn(
            "user",
            {
                "type": "tool_result",
                "tool_use_id": "1",
                "content": [{"type": "search_result", "source": "a", "title": "Rates", "content": [text(SOURCE)]}],
            },
        ),
        reply=turn(
            "assistant", {"type": "thinking", "thinking": "HIDDEN"}, text(REPLY[:13]), text(REPLY[13:-1]), text(".")
        ),
    ),
    "anthropic's batch": {
        "custom_id": "2",
        "params": {"system": [text(SOURCE)], "messages": [USER]},
        "result": {"type": "succeeded", "message": turn("assistant", text(REPLY))},
    },
    "gemini's SDK": {
        "contents": ASK,
        "config": {"system_instruction": SOURCE},
        "response": candidates(finish_reason=None),
    },
    "gemini's function": {
        "contents": [
            {"parts": [{"text": ASK}]},
            parts("model", {"function_call": {"name": "find"}, "text": None}),
            parts("user", {"function_response": {"name": "find", "response": {"rates": SOURCE}}}),
        ],
        "response": candidates(),
    },
    "gemini's retrieval": {
        "contents": [parts("user", {"text": ASK})],
        "response": candidates(groundingMetadata={"groundingChunks": [{"retrievedContext": {"text": SOURCE}}]}),
    },
    "bedrock": {
        "messages": [
            turn("user", {"text": ASK}, {"cachePoint": {}}),
            turn("assistant", {"toolUse": {"toolUseId": "1", "name": "find"}}),
            turn("user", {"toolResult": {"toolUseId": "1", "content": [{"json": {"rates": SOURCE}}]}}),
        ],
        "response": {
            "output": {
                "message": turn(
                    "assistant",
                    {"reasoningContent": {"reasoningText": {"text": "HIDDEN"}}},
                    {"citationsContent": {"content": [{"text": REPLY}]}},
                )
            }
        },
    },
    "bedrock's invocation log": {
        "input": {"inputBodyJson": {"system": [{"text": SOURCE}], "messages": [USER]}},
        "output": {"outputBodyJson": {"output": {"message": ANSWER}}, "outputTokenCount": 9},
    },
    "otel's attributes": {
        "context": {"span_id": "0x1"},
        "attributes": {name: json.dumps(value) for name, value in GEN_AI.items()},
    },
    "otlp": otlp(**GEN_AI),
    "openllmetry": {
        f"gen_ai.{name}.{key}": message[key]
        for name, message in {"prompt.0": SYSTEM, "prompt.1": USER, "completion.0": ANSWER}.items()
        for key in message
    },
    "openinference": {
        f"attributes.llm.{side}_messages": [{f"message.{key}": m[key] for key in m} for m in own]
        for side, own in {"input": [SYSTEM, USER], "output": [ANSWER]}.items()
    },
    "the AI SDK's UI": chat(
        parts("user", text(ASK)),
        reply=parts(
            "assistant",
            {"type": "step-start"},
            text("HIDDEN", "reasoning"),
            {"type": "tool-find", "toolCallId": "1", "state": "output-available", "output": SOURCE},
            text(REPLY),
        ),
    ),
    "langchain's pairs": {"messages": [["system", SOURCE], ["human", ASK], ["ai", REPLY]]},
    "langsmith's run": {
        "inputs": {
            "messages": [[serialised("SystemMessage", content=SOURCE), serialised("HumanMessage", content=ASK)]]
        },
        "outputs": {"generations": [[{"text": REPLY, "message": serialised("AIMessageChunk", content=REPLY)}]]},
    },
    "a graph's state": {"inputs": {"messages": GRAPH[:1]}, "outputs": {"messages": GRAPH}},
    "a traced function": {
        "inputs": {"question": ASK, "documents": [{"page_content": SOURCE}]},
        "outputs": {"output": REPLY},
    },
    "a pair saved as text": {"request": json.dumps({"messages": [SYSTEM, USER]}), "response": json.dumps(CHAT)},
    "a pair of plain texts": {"input": f"{SOURCE} {ASK}", "output": REPLY},
    "ragas": {"user_input": ASK, "retrieved_contexts": [SOURCE], "reference_contexts": ["HIDDEN"], "response": REPLY},
    "ragas's turns": {"user_input": GRAPH},
    "deepeval": {"input": ASK, "actualOutput": REPLY, "context": ["HIDDEN"], "retrievalContext": [SOURCE]},
    "deepeval's tool": {
        "input": ASK,
        "actual_output": REPLY,
        "context": None,
        "tools_called": [{"name": "find", "output": SOURCE}],
    },
    "deepeval's turns": {"turns": [USER, {**ANSWER, "retrieval_context": [SOURCE]}], "context": ["HIDDEN"]},
    "ai sdk 4": chat(USER, reply={**ANSWER, "toolInvocations": [{"toolName": "find", "result": SOURCE}]}),
    "azure's search in a turn": chat(USER, reply={**ANSWER, "context": {"citations": [{"content": SOURCE}]}}),
    "a graph that retrieves": {"inputs": {"messages": [USER]}, "outputs": {**chat(USER), "context": [SOURCE]}},
    "a retrieval chain": {
        "inputs": {"input": ASK},
        "outputs": {"input": ASK, "context": [{"page_content": SOURCE, "metadata": {}}], "answer": REPLY},
    },
    "a passage's other fields": {**chat(USER), "context": [{"text": "Bikes", "terms": SOURCE, "doc_id": "HIDDEN"}]},
    "a record with a text": {**chat(USER), "context": {"content": "Bikes", "terms": SOURCE}},
    "commentary": {
        "input": ASK,
        **responses({"type": "message", "phase": "commentary", **turn("assistant", text("Hm."))}, instructions=SOURCE),
    },
    "a prefill": {
        **chat(SYSTEM, USER, reply=turn("assistant", text(REPLY[:6]))),
        "response": turn("assistant", text(REPLY[6:])),
    },
    "text beside its usage": {"messages": [SYSTEM, USER], "response": {"content": REPLY, "model": "m", "usage": {}}},
    "two choices in a span": otlp(
        **{**GEN_AI, "gen_ai.output.messages": [parts("assistant", text(own)) for own in (REPLY, "HIDDEN")]}
    ),
    "mt-rag": {
        "input": [{"speaker": "user", "text": ASK}],
        "targets": [{"speaker": "agent", "text": REPLY}],
        "contexts": [{"document_id": "HIDDEN", "text": SOURCE}],
    },
    "a question beside messages": {"query": ASK, **chat(USER, CALL, {"role": "tool", "content": SOURCE})},
    "a question beside instructions": {"system_prompt": SOURCE, "question": ASK, "response": REPLY},
    "deepeval with a question": {"question": ASK, "retrieval_context": [SOURCE], "response": REPLY},
    "TRL's pair beside a context": {"prompt": [USER], "completion": [ANSWER], "context": SOURCE},
    "TRL's texts beside a context": {"prompt": ASK, "completion": REPLY, "context": SOURCE},
    "sharegpt's tools": {
        "conversations": [
            {"from": role, "value": value}
            for role, value in (
                ("human", ASK),
                ("function_call", '{"name": "find", "arguments": {"q": "HIDDEN"}}'),
                ("observation", SOURCE),
                ("gpt", REPLY),
            )
        ]
    },
}


@pytest.mark.parametrize("row", READ.values(), ids=READ)
def test_detect_and_training_read_the_same_reply_and_source(row, tmp_path):
    path = write_jsonl(tmp_path / "logs.jsonl", [row])
    (checked,), (trained,) = detected(path), load_rows(path, method="rubric", with_replies=True)
    assert checked.row["response"] == trained["completion"] == REPLY
    assert checked.row["question"].endswith(ASK) and trained["question"] == checked.row["question"]
    evidence = checked.conversation.evidence
    assert evidence == evidence_text(trained) and SOURCE in evidence
    assert checked.conversation.asked == Conversation.of(trained).asked
    assert not any(words in evidence for words in ("HIDDEN", REPLY, ASK))
    assert SOURCE in str(trained.get("prompt") or [trained.get("context"), trained["question"]])


def with_part(part):
    return chat(SYSTEM, turn("user", part, text(ASK)))


def with_result(*content):
    return chat(USER, CALL, turn("tool", *content))


SKIPPED = {
    "attachment": [
        *map(
            with_part,
            [
                {"type": "image_url", "image_url": {}},
                {"type": "input_file"},
                {"inlineData": {}},
                {"document": {"name": "a", "source": {"bytes": "AA"}}},
                {"type": "blob"},
            ],
        ),
        with_result({"type": "image", "source": {"type": "base64"}}),
        with_result(
            {"type": "tool-result", "toolCallId": "1", "output": {"type": "content", "value": [{"type": "media"}]}}
        ),
        chat(SYSTEM, {**USER, "images": ["AA"]}),
    ],
    "hides or shortens": [
        *(
            chat({"role": "system", "content": hidden}, USER)
            for hidden in (
                "__REDACTED__",
                "Bikes... (litellm_truncated skipped 9 chars) ...day.",
                "<truncated due to size exceeding limit>",
                "[Scrubbed due to 'auth']",
                "***MASKED***",
                "***CONTENT REDACTED***",
                "__PII_MASKED__",
                "Bikes are ...[truncated]",
            )
        ),
        chat(SYSTEM, USER, reply=says("redacted-by-litellm")),
        {**chat(USER), "context": ["[MASKED]"]},
        numbered(0, 1) | {"dropped_attributes_count": 2},
        numbered(3, 4),
        numbered(0, 1, **{f"tag.t{n}": "a" for n in range(122)}),
    ],
    "replaced by a summary": [chat(BRIEF, turn("assistant", COMPACTION), USER)],
    "unknown kind of part": [with_part({"type": "hologram", "text": SOURCE}), with_part({"gesture": "wave"})],
    "unknown role": [chat(SYSTEM, USER, {"role": "supervisor", "content": REPLY})],
    "unknown kind of message": [
        chat(SYSTEM, {"speaker": "user"}),
        {"input": ASK, "response": responses({"type": "computer_call"})},
    ],
    "unknown shape": [
        {"messages": [SYSTEM, USER], "response": {"verdict": REPLY, "score": 1}},
        observation([SYSTEM, USER], {"error_code": "SAFETY", "usage_metadata": {}}),
        observation([SYSTEM, USER], "<generator object stream at 0x7f>"),
    ],
    "malformed": [chat(USER, {"role": "assistant", "tool_calls": ["find"]})],
    "no reply": [{"messages": None}],
    "no request": [{"custom_id": "9", "response": {"status_code": 200, "body": CHAT}}],
    "lacks what a tool returned": [
        chat(SYSTEM, USER, CALL),
        chat(BRIEF, USER, says("", additional_kwargs=CALL), {"role": "tool", "content": FIND}),
        chat(BRIEF, USER, CALL, RESULT, ANSWER, USER, reply=parts("assistant", LINK, text(REPLY))),
        chat(USER, reply=parts("assistant", FOUND | {"output": [{"encryptedContent": "Eq0"}]}, text(REPLY))),
        chat(USER, reply=parts("ai", FOUND | {"type": "tool-web_search", "providerExecuted": True}, text(REPLY))),
        chat(
            USER, reply=turn("ai", {"type": "server_tool_result", "output": [{"encrypted_content": "E"}]}, text(REPLY))
        ),
        chat(BRIEF, USER, reply=says(details("tool_calls") + REPLY)),
        {"input": ASK, "steps": [{"type": "google_search_call"}, STEPS[-1]]},
        observation([BRIEF, USER], REPLY, observations=["a", "b"]),
        chat(SYSTEM, USER, reply={**ANSWER, "annotations": [{"type": "url_citation"}]}),
        chat(SYSTEM, USER, reply=turn("ai", {**text(REPLY), "annotations": [{"type": "url_citation"}]})),
        chat(
            SYSTEM, USER, reply={**ANSWER, "response_metadata": {"grounding_metadata": {"web_search_queries": ["a"]}}}
        ),
        {"messages": [SYSTEM, USER], "response": {**CHAT, "citations": ["https://example.com"]}},
        {"input": ASK, "instructions": SOURCE, **responses({"type": "file_search_call", "results": None})},
        {
            "contents": ASK,
            "system_instruction": SOURCE,
            "response": candidates(groundingMetadata={"groundingChunks": [{"web": {}}]}),
        },
        chat(SYSTEM, USER, reply=turn("assistant", {"type": "web_search_tool_result", "content": [{}]}, text(REPLY))),
    ],
    "stored with the provider": [
        {"input": ASK, "previous_interaction_id": "i", "steps": STEPS[1:]},
        {"input": ASK, "response": {"status": "completed", "previous_interaction_id": "i", "steps": STEPS[1:]}},
        {"input": ASK, "response": responses(instructions=SOURCE, previous_response_id="r")},
        {"request": {"input": ASK, "prompt": {"id": "pmpt_1"}}, "response": responses(instructions=SOURCE)},
        {"request": {"input": ASK, "conversation": "conv_1"}, "response": responses(instructions=SOURCE)},
    ],
    "stream of pieces": [
        {"messages": [SYSTEM, USER], "response": response}
        for response in (
            'data: {"choices": []}\n\ndata: [DONE]',
            [candidates()] * 2,
            [{"choices": [{"delta": {}}]}],
            [serialised("AIMessageChunk", content=piece) for piece in REPLY.split()],
            [{"model": "m", "message": ANSWER, "done": done} for done in (False, True)],
            {"content": parts("model", {"text": "A"}), "partial": True},
        )
    ],
    "cut short": [
        {"spanId": "a1", "attributes": {**GEN_AI, "gen_ai.output.messages": '[{"role": "assistant", "pa'}},
        {"input": json.dumps([SYSTEM, USER])[:-9], "output": REPLY},
        {"input": json.dumps({"model": "m" * 50, "messages": [SYSTEM, USER]})[:-9], "output": REPLY},
        {"messages": [SYSTEM, USER], "response": json.dumps(CHAT)[:-9]},
    ],
    "span with no messages": [otlp(**{"db.system": "sqlite"})],
    "no conversation": [{"input": {"table": "rates"}, "output": [[1, 2, 3]]}, observation({"args": [1]}, "Two.")],
}


def test_what_cannot_be_read_is_left_out_and_counted_by_reason(tmp_path, caplog):
    reasons = [reason for reason, rows in SKIPPED.items() for _ in rows]
    unreadable = [row for rows in SKIPPED.values() for row in rows]
    path = write_jsonl(tmp_path / "logs.jsonl", [*unreadable, *READ.values()])
    found = sorted(filter(None, (reply.unreadable for reply in detected(path))))
    assert {reason: sum(reason in own for own in found) for reason in SKIPPED} == {
        r: reasons.count(r) for r in SKIPPED
    }
    assert len(found) == len(reasons) and len(load_rows(path, method="rubric")) == len(READ)
    assert "Left out: 8 rows where it has an attachment" in caplog.text
    with pytest.raises(InputError, match="no rows that can be used.*8 rows where it has an attachment"):
        load_rows(write_jsonl(path, unreadable), method="rubric")


def test_a_conversation_that_awaits_its_reply_is_a_prompt_but_no_target(tmp_path):
    path = write_jsonl(
        tmp_path / "logs.jsonl", [{"messages": [USER, ANSWER, USER], "context": [SOURCE]}, chat(SYSTEM, USER)]
    )
    assert load_rows(path, method="rubric")[0]["prompt"] == [SYSTEM, USER, ANSWER, USER]
    assert list(load_rows(path, with_replies=True)["completion"]) == ["", REPLY]
    assert responses_in(path) == ["", REPLY]


def test_a_checkpointers_state_replaces_the_request():
    earlier = [{"type": "human", "content": "Hello"}, {"type": "ai", "content": "Hi."}]
    read = read_conversation({"inputs": {"messages": GRAPH[:1]}, "outputs": {"messages": earlier + GRAPH}})
    assert [message["content"] for message in read.messages] == ["Hello", "Hi.", ASK, "", SOURCE]


def test_langfuses_definitions_are_tools_and_a_product_is_a_result():
    product = {"name": "Bike", "description": SOURCE}
    read = read_conversation(
        observation([USER, CALL, *({"role": "tool", "content": c} for c in (product, FIND))], REPLY)
    )
    assert read.tools == [{"type": "function", "function": FIND}]
    assert read.evidence == json.dumps(product)


def test_a_traced_call_is_no_reply():
    call = {"toolCallId": "1", "toolName": "find", "input": "{}"}
    assert read_conversation(observation([SYSTEM, USER], [call])).ends_in_call


def test_a_file_that_the_log_only_names_is_an_attachment():
    with pytest.raises(Unreadable, match="attachment"):
        read_conversation(chat(SYSTEM, {**USER, "files": [{"type": "file", "name": "rates.pdf"}]}))


MORE, THANKS = says("Anything else?"), {"role": "user", "content": "Thanks!"}
BOTH = f"{REPLY}\n\nAnything else?"


@pytest.mark.parametrize(
    ("row", "reply"),
    [
        (chat(SYSTEM, USER, ANSWER, reply=MORE), BOTH),
        (chat(USER, ANSWER, reply=MORE | {"retrieval_context": [SOURCE]}), BOTH),
        (chat(SYSTEM, USER, ANSWER, reply=MORE) | {"response": MORE["content"]}, BOTH),
        (chat(SYSTEM, USER, ANSWER, reply=MORE) | {"response": BOTH}, BOTH),
        (chat(SYSTEM, USER, MORE, reply=MORE) | {"response": REPLY}, REPLY),
        (chat(SYSTEM, USER, ANSWER, MORE, reply=THANKS), BOTH),
        (chat(SYSTEM, USER, ANSWER, THANKS, reply={"role": "user", "content": "Et un tandem ?"}), REPLY),
        (chat(USER, ANSWER, reply=THANKS) | {"context": SOURCE}, REPLY),
        (
            chat(USER, ANSWER, reply=THANKS | {"content": "No, that's all. Thanks for your help!"})
            | {"context": SOURCE},
            REPLY,
        ),
        (chat(SYSTEM, USER, reply=says("**Item removed**")), "**Item removed**"),
    ],
)
def test_the_last_reply_is_checked_whole(row, reply, tmp_path):
    (found,) = detected(write_jsonl(tmp_path / "logs.jsonl", [row]))
    assert (found.row["question"], found.row["response"], found.conversation.evidence) == (ASK, reply, SOURCE)


@pytest.mark.parametrize("turn", ["Great, cancel my order", "Ok now book the tandem.", "Thanks?"])
def test_passages_that_were_found_for_a_later_request_are_no_source_of_the_reply_before_it(turn):
    row = chat(USER, ANSWER, reply={"role": "user", "content": turn}) | {"context": SOURCE}
    assert read_conversation(row).up_to_last_reply().reply is None


def test_what_follows_a_reply_is_no_source_of_it_and_a_prompt_keeps_its_last_turn(tmp_path):
    pasted = {"role": "user", "content": f"<context>{REPLY}</context>"}
    rows = read_replies(
        str(write_jsonl(tmp_path / "a.jsonl", [chat(SYSTEM, USER, ANSWER, reply=pasted)])), None, None, {}
    )
    (checked,), (prompt,) = (logged_replies(rows, False, None, are_prompts) for are_prompts in (False, True))
    assert checked.conversation.evidence == SOURCE
    assert (prompt.row["question"], prompt.row["response"]) == (pasted["content"], "")


def test_a_prompt_keeps_its_calls_as_chat_templates_take_them(tmp_path):
    rows = [READ["chat with a tool"], chat(SYSTEM, USER), SKIPPED["unknown role"][0]]
    call = {"id": "1", "type": "function", "function": {"name": "find", "arguments": {"q": "HIDDEN"}}}
    expected = [
        [USER, {"role": "assistant", "content": "", "tool_calls": [call]}, rows[0]["messages"][2]],
        [SYSTEM, USER],
    ]
    assert list(load_rows(write_jsonl(tmp_path / "logs.jsonl", rows), with_replies=True)["prompt"]) == expected
    data, schema = Dataset.from_list(rows, on_mixed_types="use_json"), method_spec("rubric").schema
    for source in (data, data.to_iterable_dataset()):
        assert [row["prompt"] for row in canonical_rows(source, schema)] == expected


def test_a_logged_reply_never_takes_the_place_of_a_gold_answer(tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", [{**READ["ragas"], "truth": "9 euros"}])
    assert "completion" not in load_rows(path, columns={"answers": "truth"}, with_replies=True).column_names
    write_jsonl(path, [{**READ["deepeval"], "expected_output": "9 euros"}])
    (row,) = load_rows(path, with_replies=True)
    assert row["answers"] == ["9 euros"] and "completion" not in row


def test_own_column_names_serve_for_training_too(tmp_path):
    path = write_jsonl(tmp_path / "logs.jsonl", [{"Chat": [USER, ANSWER], "kb": SOURCE}])
    (row,) = load_rows(path, method="rubric", columns={"messages": "chat", "context": "kb"})
    assert (row["prompt"], row["context"]) == ([SYSTEM, USER], SOURCE)


def test_a_batchs_two_files_are_joined_by_id(tmp_path):
    asked = [{"custom_id": id_, "body": {"messages": [{**SYSTEM, "content": id_}, USER]}} for id_ in "abc"]
    write_jsonl(tmp_path / "input.jsonl", asked)
    replies = [
        {
            "custom_id": id_,
            "response": {"status_code": 200, "body": {"choices": [{"message": {**ANSWER, "content": id_}}]}},
        }
        for id_ in "ba"
    ]
    write_jsonl(tmp_path / "output.jsonl", replies)
    found = {reply.row["id"]: (reply.conversation.evidence, reply.row["response"]) for reply in detected(tmp_path)}
    assert found == {"a": ("a", "a"), "b": ("b", "b"), "c": ("c", "")}
    write_jsonl(tmp_path / "input_2.jsonl", asked)
    with pytest.raises(InputError, match="custom_id 'a' is also in"):
        read_replies(str(tmp_path), None, None, {})


def test_an_otlp_export_gives_a_row_for_each_span(tmp_path):
    export = {"resourceSpans": [{"scopeSpans": [{"spans": [otlp(**GEN_AI), otlp(), otlp(**GEN_AI)]}]}]}
    rows = read_replies(str(write_jsonl(tmp_path / "traces.json", [export])), None, None, {})
    assert list(rows["response"]) == [REPLY, "", REPLY]


def test_a_plain_prompt_of_a_long_answer_is_only_its_question(tmp_path):
    path = write_jsonl(tmp_path / "pairs.jsonl", [{"prompt": ASK, "completion": REPLY}])
    assert load_rows(path, method="rubric")[0] == {"question": ASK, "completion": REPLY}


def test_other_columns_of_a_plain_row_change_nothing():
    row = {"question": ASK, "context": SOURCE, "response": REPLY}
    others = {"answer": "HIDDEN", "system": "HIDDEN", "chat_history": [["Hi", "Hello"]]}
    assert read_conversation(row | others) == read_conversation(row)
    assert read_conversation(row | others | {"response": None}).reply is None


@pytest.mark.parametrize(
    "reply",
    [
        '{"from": "Hull", "value": 9}',
        '{"answer": "9", "error": ""}',
        '{"answer": "9 euros", "message": "OK"}',
        '{"choices": ["a", "b"]}',
        "[]",
        '["9"]',
    ],
)
def test_json_that_the_assistant_wrote_is_its_reply(reply):
    assert read_conversation({"messages": [SYSTEM, USER], "response": reply}).reply["content"] == reply


KEYS = st.sampled_from("type text content output role source data json result value parts name thought url".split())
KINDS = st.sampled_from("text image document file thinking reasoning tool_result tool-result tool_use json".split())
ITEMS = st.dictionaries(KEYS, KINDS, max_size=4)


@given(ITEMS, st.sampled_from([lambda item: item, lambda item: [item], lambda item: [text("Found:"), item]]))
def test_a_tools_data_stays_whole_whatever_its_keys(item, wrap):
    data = wrap(item | {"price": "9 euros"})
    holders = [
        {"role": "tool", "content": data},
        turn("user", {"type": "tool_result", "tool_use_id": "1", "content": data}),
        turn("tool", {"type": "tool-result", "toolCallId": "1", "output": {"type": "json", "value": data}}),
        parts("user", {"functionResponse": {"name": "find", "response": data}}),
        {"type": "function_call_output", "call_id": "1", "output": data},
    ]
    for holder in holders:
        (source,) = read_conversation(chat(USER, CALL, holder)).sources
        assert json.dumps(item | {"price": "9 euros"}) in source.text


NAMES = KEYS | st.sampled_from(
    "messages response input choices candidates tool_calls attributes system message".split()
)
ANYTHING = st.recursive(
    st.none() | st.integers(0, 2) | KINDS | st.sampled_from(["user", "assistant", "tool"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
)


@given(st.dictionaries(NAMES, ANYTHING, max_size=4), st.lists(ANYTHING, max_size=2))
def test_no_row_ends_a_run(row, turns):
    for record in (row, row | chat(USER, *turns), row | chat(turn("user", *turns))):
        try:
            conversation = read_conversation(record)
        except Unreadable:
            continue
        assert conversation is None or all(isinstance(source.text, str) for source in conversation.sources)


@pytest.mark.parametrize("name", ["logs", "exports"])
def test_the_known_hard_logs(public_data, tmp_path, name):
    cases = read_jsonl(public_data.parent / f"cases/{name}.jsonl")
    rows = detected(write_jsonl(tmp_path / "logs.jsonl", [case["row"] for case in cases]))
    for case, row in zip(cases, rows, strict=True):
        reply, evidence = row.row["response"] or None, row.conversation.evidence
        assert case["reply"] in reply if case.get("reply_may_hold_more") else case["reply"] == reply, case["name"]
        assert all(words in evidence for words in case["evidence"]), case["name"]
        assert not any(words in evidence for words in case["not_evidence"]), case["name"]


@pytest.mark.parametrize("name", ["dropped_attributes_count", "droppedAttributesCount"])
@pytest.mark.parametrize("count", [0, "0", None])
def test_a_span_that_dropped_no_attribute_is_read(name, count):
    whole = read_conversation(numbered(0, 1))
    assert whole is not None and read_conversation(numbered(0, 1) | {name: count}) == whole
