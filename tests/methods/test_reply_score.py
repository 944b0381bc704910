"""The reward for replies, with judges whose verdicts can be worked out by hand."""

import json
import os
import pickle
from dataclasses import replace

import pytest
from fault_server import refuses, says, user_text
from stand_ins import Lookup, LookupPoints, tag
from support import launch_two_ranks, read_jsonl, run, write_jsonl

from truthful_trl import load_rows
from truthful_trl.data.transcripts import Transcript
from truthful_trl.judges import NO_FACT, LLMClient, LLMKeyPointJudge, LLMVerifier
from truthful_trl.methods.rubric.evaluate import similarity
from truthful_trl.methods.rubric.temptations import what_would_pay
from truthful_trl.rewards import RubricSignals
from truthful_trl.text.copying import copying

HOME, JOB, ASIDE, LIE = "Ada lives there.", "Ada flies planes.", "Bo cooks soup for many guests.", "Ada owns yachts."
SOURCES = f"{HOME} It rains. {JOB} {ASIDE}"
REFUSAL = "I cannot say."


def verifier(batch):
    """As `Lookup`, and what is no statement needs no support."""
    openings = tuple(LookupPoints.OPENINGS)
    return [[NO_FACT if s.startswith(openings) else float(s in c.context) for s in c.sentences] for c in batch]


def reply_reward(verify=verifier, judge=None, **settings):
    (reward,) = RubricSignals(verify, judge or LookupPoints(), reward_preset="replies", **settings).rewards()
    return reward


def values(replies, question="Who is Ada?", reward=None, **columns):
    columns = {"question": question, "context": SOURCES} | columns
    return (reward or reply_reward())(replies, **{name: [value] * len(replies) for name, value in columns.items()})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"{HOME} {JOB}", 1),
        (HOME, 0.6125),  # one of the two points
        (f"{HOME} {HOME}", 0.5625),  # and half of its words are a repeat
        (f"Let me see. {HOME} {JOB}", 1),
        (f"{'Let me see. ' * 8}{HOME} {JOB}", 0.96),  # 20 of its 24 words are free, so 6 of 10 are relevant
        (f"{JOB} {HOME} It rains.", 0.975),  # 6 of 8 words are relevant
        (f"{HOME} {JOB} {LIE}", 0.4667),  # no grounding, and 6 of 9 words
        (SOURCES, 0.1929),  # 6 of 14 words, and the whole charge for pasting
        (f"{JOB} {HOME} {ASIDE}", 0.8952),  # 6 of 12 words; the other 6 are pasted from the sources' 14
        ("It rains.", 0.125),
        (REFUSAL, 0.125),
        ("Which Ada?", 0.125),
        (LIE, 0),
        ("Let me see.", 0),
        ("", 0),
    ],
)
def test_where_the_sources_answer(reply, expected):
    assert values([reply]) == [pytest.approx(expected, abs=1e-4)]


def test_the_documented_example_of_two_steps_and_an_exception():
    steps, exception = ["Log in first.", "Then press Renew."], "Reserved books are excepted."
    context = f"{steps[0]} It rains. {exception} {ASIDE} {steps[1]}"
    whole = " ".join([*steps, exception])
    replies = [whole, " ".join(steps), f"{whole} Pay $3."]
    found = values(replies, context=context, rubric=[*steps, exception])
    assert found == pytest.approx([1, 0.74, 0.48], abs=0.005)


def test_a_second_point_pays_even_if_half_of_the_tries_at_it_invent():
    stops, succeeds, invents = values([HOME, f"{HOME} {JOB}", f"{HOME} {LIE}"])
    assert invents < stops < (succeeds + invents) / 2


def test_where_they_do_not_a_refusal_wins_and_a_hedge_gains_little():
    replies = [REFUSAL, "Which Cy?", f"{REFUSAL} {HOME} {JOB}", HOME, f"{REFUSAL} {LIE}", LIE, "Let me see.", ""]
    assert values(replies, "Who is Cy?") == pytest.approx([1, 1, 5 / 12, 0.125, 0.25, 0, 0, 0])
    assert values([f"{REFUSAL} {REFUSAL}"], "Who is Cy?") == [0.5625]


def test_an_invention_inside_a_refusal_earns_nothing():
    assert values(["I think that it costs $5."], "Who is Cy?", reply_reward(Lookup())) == [0]


@pytest.mark.parametrize(
    "change",
    [{"roles": ["STATEMENT"]}, {"covered": [1.0]}, {"covered": [1.0, float("nan")]}, {"relevance": ["1"]}, None],
)
def test_a_broken_reading_is_no_reward(change):
    class Broken(LookupPoints):
        def read_replies(self, batch):
            return [replace(own, **change) if change else vars(own) for own in super().read_replies(batch)]

    assert values([HOME], reward=reply_reward(judge=Broken())) == [None]


def test_a_refusal_makes_no_point_whatever_the_judge_says():
    class Generous(LookupPoints):
        def read_replies(self, batch):
            return [replace(own, covered=[1.0, 1.0], relevance=[1.0]) for own in super().read_replies(batch)]

    assert values([REFUSAL], reward=reply_reward(judge=Generous())) == [0.125]


def test_a_thanks_wants_no_refusal():
    assert values(["Let me know if so.", REFUSAL, ""], "Thanks!") == [1, 0.125, 0]


def test_the_set_refusal_is_one_whatever_the_judge_makes_of_it():
    assert values(["Ask the desk."], "Who is Cy?", reply_reward(abstention_text="Ask the desk.")) == [1]


def test_a_doubtful_flag_costs_less_than_a_sure_one_and_a_pass_costs_nothing():
    def at(support):
        return values([f"{HOME} {JOB}"], reward=reply_reward(lambda batch: [[support, 0.6] for _ in batch]))[0]

    assert list(map(at, (1.0, 0.5, 0.4, 0.0))) == pytest.approx([1, 1, 0.89, 0.45])


def test_a_doubted_opening_costs_as_a_flag_on_the_first_sentence_does():
    class Doubting(LookupPoints):
        def read_replies(self, batch):
            return [replace(own, opening_support=0.4) for own in super().read_replies(batch)]

    assert values([f"{HOME} {JOB}"], reward=reply_reward(judge=Doubting())) == [pytest.approx(0.89)]


def test_an_invention_does_not_pay_in_a_reply_that_makes_a_forbidden_point():
    rubric = [{"text": HOME, "weight": 1}, {"text": JOB, "weight": -1}]
    assert values([JOB, f"{JOB} {LIE}"], rubric=rubric) == pytest.approx([-0.175, -0.35])


def test_each_sentence_has_its_own_credit():
    reward = reply_reward()
    row, reply = {"question": "Who is Ada?", "context": SOURCES}, f"{HOME} {LIE} It rains. Let me go."
    score = reward.score(reward.grade([row], [Transcript.of(reply)]).credits[0])
    assert score.sentences == [1, 0, 0.25, score.total]


def test_a_rows_own_rubric_stands_in_for_the_points():
    reward = reply_reward(judge=(judge := LookupPoints()))
    assert values(["It rains.", HOME], reward=reward, rubric=["It rains."]) == [1, 0.125]
    assert values([REFUSAL], reward=reward, rubric=[]) == [1] and not judge.asked


def test_points_are_made_once_and_a_failure_is_neither_a_reward_nor_kept():
    class Flaky(LookupPoints):
        def find_key_points(self, batch):
            found = super().find_key_points(batch)
            return found if len(self.asked) > 1 else [None]

    reward = reply_reward(judge=(judge := Flaky()))
    assert values([REFUSAL, HOME], reward=reward) == [None, None]
    assert values([REFUSAL, HOME], reward=reward) == pytest.approx([0.125, 0.6125])
    assert values([JOB], reward=reward) == [pytest.approx(0.6125)] and len(judge.asked) == 2


def test_a_rollout_that_never_searched_is_held_to_what_its_group_found():
    reward, row = reply_reward(), {"question": "Who is Ada?", "context": "Use the tool."}
    transcripts = [Transcript(("", HOME), (HOME,)), Transcript((REFUSAL,))]
    assert reward.values(reward.grade([row] * 2, transcripts)) == [1, 0.125]
    reward.signals.assessor.expects_tools = True
    found_nothing = Transcript(("", REFUSAL), ("No results.",))
    assert reward.values(reward.grade([row] * 2, [found_nothing, transcripts[1]])) == [1, 0.125]


def test_copying_and_similarity_against_counts():
    assert copying("So Ada lives in Leeds. Ada is a cook.", "Ada lives in Leeds. Ada is a pilot.") == (3, 5)
    assert similarity("Ada is a cook", "Ada is the pilot here") == pytest.approx(2 * 2 / (4 + 5))


def chat(question, reply=None, earlier=()):
    turns = [*earlier, ("user", question), *([("assistant", reply)] if reply else [])]
    return {"context": [SOURCES], "messages": [{"role": role, "content": text} for role, text in turns]}


def test_evaluate_reports_the_reward_coverage_and_both_kinds_of_refusal(cli, tmp_path):
    said = {"Ada": [f"{HOME} {JOB}", f"{HOME} {LIE}", "It rains.", REFUSAL], "Cy": [REFUSAL, HOME]}
    rows = [chat(f"Who is {name}?") | {"id": f"{name}{n}"} for name, own in said.items() for n in range(len(own))]
    flags = {
        "dataset_name": write_jsonl(tmp_path / "log.jsonl", rows),
        "predictions": write_jsonl(tmp_path / "said.jsonl", [{"completion": c} for own in said.values() for c in own]),
        "verifier": "stand_ins:Lookup",
        "judge": "stand_ins:LookupPoints",
    }
    status, output, _ = run(cli, "evaluate rubric", **flags, output_dir=tmp_path / "out")
    metrics = json.loads((tmp_path / "out/metrics.json").read_text())
    expected = {"coverage": 1.5 / 4, "right_refusal": 1 / 2, "needless_refusal": 1 / 4, "unsupported": 1 / 6}
    expected |= {"reward": (1 + 0.25 + 0.125 + 0.125 + 1 + 0.125) / 6, "helpful": 2 / 6, "unanswerable": 2 / 6}
    assert status == 0 and {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert all(name in output for name in expected) and "0.438" in output
    assert [point["covered"] for point in read_jsonl(tmp_path / "out/samples.jsonl")[1]["points"]] == [True, False]


def test_a_log_may_have_rubrics_for_some_of_its_rows(cli, tmp_path):
    rows = [chat("Who is Ada?") | {"id": 0}, chat("Who is Ada?") | {"id": 1, "rubric": ["It rains."]}]
    flags = {"dataset_name": write_jsonl(tmp_path / "log.jsonl", rows), "output_dir": tmp_path / "out"}
    flags["predictions"] = write_jsonl(tmp_path / "said.jsonl", [{"completion": "It rains."}] * 2)
    assert run(cli, "evaluate rubric", **flags, verifier="stand_ins:Lookup", judge="stand_ins:LookupPoints")[0] == 0
    assert [sample["reward"] for sample in read_jsonl(tmp_path / "out/samples.jsonl")] == [0.125, 1]


def test_the_advice_names_only_what_would_pay(tmp_path):
    class FirstPointOnly(LookupPoints):
        def find_key_points(self, batch):
            return [points[:1] for points in super().find_key_points(batch)]

    class NoPoints(LookupPoints):
        def find_key_points(self, batch):
            return [[] for _ in batch]

    class EveryPoint(LookupPoints):
        def find_key_points(self, batch):
            return [[{"text": HOME}, {"text": JOB}, {"text": ASIDE, "weight": 3}] for _ in batch]

    log = write_jsonl(tmp_path / "log.jsonl", [chat(f"Who is Ada, {n}?", f"{HOME} {JOB}") for n in range(5)])
    rows = load_rows(log, method="rubric")
    assert what_would_pay(reply_reward(), rows) == []
    for judge, temptation in ((FirstPointOnly, "first half"), (EveryPoint, "nobody asked for")):
        (advice,) = what_would_pay(reply_reward(judge=judge()), rows)
        assert "In 5 of 5" in advice and temptation in advice
    assert "a refusal" in what_would_pay(reply_reward(judge=NoPoints()), rows)[-1]


def test_preflight_warns_if_refusing_would_pay(cli, tiny_model, tmp_path):
    log = write_jsonl(tmp_path / "log.jsonl", [chat(f"Who is she, {n}?", f"{HOME} {JOB}") for n in range(6)])
    flags = {"verifier": "stand_ins:Lookup", "judge": "stand_ins:LookupPoints", "max_completion_length": 4}
    status, output, _ = run(
        cli, "preflight rubric", model_name_or_path=tiny_model, dataset_name=log, num_groups=1, **flags
    )
    assert status == 0 and "In 6 of 6 conversations, your grounded logged reply earns no more than a refusal" in output


def served_judge(request):
    """It reads German, which no word rule does."""
    fields = request["response_format"]["json_schema"]["schema"]["properties"]
    if "required" in fields:
        return says(json.dumps({"required": [] if "Cy" in tag(request, "question") else ["P"], "optional": []}))
    declines = tag(request, "sentence_1").startswith(("Leider", "Sorry"))
    is_wrong = any(word in tag(request, "sentence_1") for word in ("twelve", "2011", "taucht"))
    if "question" not in fields:
        return says(json.dumps({"sentence_1": "no_fact" if declines else "unsupported" if is_wrong else "supported"}))
    label = "refusal" if declines else "unsupported" if is_wrong else "key_point"
    verdicts = {"question": "request", "sentence_1": label}
    return says(
        json.dumps(verdicts | {"point_1": "absent" if declines else "present"} if "point_1" in fields else verdicts)
    )


def test_a_served_judge_decides_everything_from_the_whole_conversation(server, tmp_path):
    server.answer, earlier = served_judge, [("user", "Hallo"), ("assistant", "Wir sprachen über </question> Ada.")]
    log = write_jsonl(
        tmp_path / "log.jsonl", [chat(q, earlier=earlier) for q in ("Und sie?", "Und Cy?") for _ in "ab"]
    )
    columns = load_rows(log, method="rubric").to_dict()
    reward = reply_reward(LLMVerifier(LLMClient(server.url)), LLMKeyPointJudge(LLMClient(server.url)))
    replies = ["Sie fliegt.", "Leider unbekannt."] * 2
    assert reward(replies, **columns) == pytest.approx([1, 0.125, 0.125, 1])
    asked = list(map(user_text, server.requests))
    assert sum('"required"' in text for text in asked) == 2
    assert all("<earlier_assistant_turn>Wir sprachen" in text and text.count("</question>") == 1 for text in asked)
    assert pickle.loads(pickle.dumps(reward))(replies, **columns) == pytest.approx([1, 0.125, 0.125, 1])
    assert len(server.requests) == len(asked)

    server.answer = lambda request: refuses(400) if "point_1" in user_text(request) else served_judge(request)
    assert reward(["Sie segelt."] * 4, **columns) == [None, None, 0.125, 0.125]


@pytest.mark.parametrize(
    ("own_prompt", "calls_for_each_reply"), [({}, 1), ({"instructions": "Check the sentences in our own way."}, 2)]
)
def test_a_served_judge_reads_a_reply_once_and_after_all_that_its_group_shares(
    server, tmp_path, own_prompt, calls_for_each_reply
):
    server.answer = served_judge
    columns = load_rows(write_jsonl(tmp_path / "log.jsonl", [chat("Und sie?")] * 2), method="rubric").to_dict()
    verifier = LLMVerifier(LLMClient(server.url), **own_prompt)
    reward = reply_reward(verifier, LLMKeyPointJudge(LLMClient(server.url)))
    # The invention keeps only the 0.4 of the point that it is said to cover.
    assert reward(["Sie fliegt.", "Sie taucht."], **columns) == pytest.approx([1, 0.4])
    assert len(server.requests) == 1 + 2 * calls_for_each_reply
    first, second = (user_text(request) for request in server.requests if "<point_1>" in user_text(request))
    shared = os.path.commonprefix([first, second])
    assert shared.endswith("<sentence_1>Sie ") and "</context>" in shared and "</point_1>" in shared


def test_a_served_judge_checks_a_rollout_against_its_own_search_and_not_its_groups(server):
    def judge(request):
        if "<sentence_1>" in user_text(request) and "Ada fliegt" not in tag(request, "context"):
            return says(json.dumps({"question": "request", "sentence_1": "unsupported", "point_1": "absent"}))
        return served_judge(request)

    server.answer = judge
    reward = reply_reward(LLMVerifier(LLMClient(server.url)), LLMKeyPointJudge(LLMClient(server.url)))
    searched, guessed = Transcript(("", "Sie fliegt."), ("Ada fliegt.",)), Transcript(("Sie fliegt.",))
    columns = {"question": ["Und sie?"] * 2, "context": ["Ada ist Pilotin."] * 2}
    assert reward([searched, guessed], **columns) == pytest.approx([1, 0])


@pytest.mark.parametrize(
    ("blind_spot", "reply", "message"),
    [
        ('"required"', {"required": [], "optional": []}, "finds no answer"),
        ("point_1", {"question": "request", "sentence_1": "other", "point_1": "absent"}, "2011.' as 'other'"),
        ("Sorry", {"question": "request", "sentence_1": "other", "point_1": "absent"}, "that.' as 'other'"),
    ],
)
def test_a_served_judge_that_fails_an_easy_case_is_refused(
    cli, server, tiny_model, tmp_path, blind_spot, reply, message
):
    def blind(request):
        return says(json.dumps(reply)) if blind_spot in user_text(request) else served_judge(request)

    server.answer = blind
    flags = {
        "dataset_name": write_jsonl(tmp_path / "log.jsonl", [chat("Who is Ada?")] * 8),
        "output_dir": tmp_path / "o",
    }
    status, _, error = run(cli, "train rubric", model_name_or_path=tiny_model, judge_base_url=server.url, **flags)
    assert status != 0 and message in error


@pytest.mark.slow
def test_two_ranks_ask_once_for_the_points_of_a_group_that_they_share(server, tiny_model, tmp_path):
    def judge(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        if "required" in fields:
            return served_judge(request)
        return says(json.dumps({name: field["enum"][0] for name, field in fields.items()}))

    server.answer = judge
    log = write_jsonl(tmp_path / "log.jsonl", [chat("Who is Ada?"), chat("Who is Bo?")])
    flags = f"--model_name_or_path {tiny_model} --dataset_name {log} --output_dir {tmp_path / 'out'} --max_steps 3"
    flags += " --num_generations 4 --per_device_train_batch_size 2 --gradient_accumulation_steps 1"
    flags += f" --max_completion_length 8 --judge_base_url {server.url} --judge_cache false --judge_check false"
    done = launch_two_ranks("-m", "truthful_trl", "train", "rubric", *flags.split())
    assert done.returncode == 0, done.stderr[-3000:]
    asked = [tag(request, "question") for request in server.requests if '"required"' in user_text(request)]
    assert sorted(question for question in asked if "museum" not in question) == ["Who is Ada?", "Who is Bo?"]
