"""No figure comes from a check that could not have been right."""

import json

import pytest
from fault_server import says, user_text, verdict
from stand_ins import FACTS, QUESTION, RUBRIC_ROW, Lookup, first_choices, quoting
from support import read_jsonl, run, write_jsonl

import truthful_trl
from truthful_trl import InputError, JudgeError
from truthful_trl.judges import Attempt, GroundingVerifier
from truthful_trl.judges.replies import SourcedReply, check
from truthful_trl.judges.settings import VerifierSettings

REMEDY = "not in English, which needs `--verifier llm` and `--judge_base_url`"
GERMAN = "Der Laden ist sonntags geschlossen, und die Lieferung kostet nichts."
PILOT = {"question": "Who is Ada?", "context": FACTS, "response": "Ada is a pilot."}
FOREIGN = [
    PILOT | {"response": "Ada arbeitet schon seit vielen Jahren als Pilotin."},
    PILOT | {"context": GERMAN, "response": "Ja."},
    PILOT | {"context": "店は日曜日は休みです。", "response": "The shop is closed on Sundays."},
]


class EnglishLookup(Lookup):
    reads_only_english = True


@pytest.fixture
def english(monkeypatch):
    monkeypatch.setattr("truthful_trl.judges.english", EnglishLookup(), raising=False)
    return "truthful_trl.judges:english"


def turn(role, content):
    return {"role": role, "content": content}


def test_detect_leaves_out_other_languages_only_for_a_verifier_that_cannot_read_them(cli, tmp_path, english):
    status, output, _ = run(
        cli, "detect", dataset_name=write_jsonl(tmp_path / "a.jsonl", [PILOT, *FOREIGN]), verifier=english
    )
    assert status == 0 and "of 1 replies are flagged" in output
    assert f"Left out: 3 rows where the text or its sources are {REMEDY}" in output
    assert truthful_trl.detect([PILOT, *FOREIGN], Lookup()).metrics["checked"] == 4
    with pytest.raises(InputError, match=REMEDY):
        truthful_trl.detect(FOREIGN, EnglishLookup())


def test_the_default_verifier_gives_no_verdict_on_another_language():
    (found,) = check(GroundingVerifier(), [SourcedReply(GERMAN, GERMAN, "", "")])
    assert REMEDY in found.cause


def test_evaluate_and_the_warm_start_name_the_remedy(cli, tiny_model, tmp_path, english, caplog):
    rows = [PILOT] * 7 + FOREIGN[:1]
    questions = write_jsonl(tmp_path / "q.jsonl", [{"question": "Who is Ada?", "context": FACTS}] * 8)
    said = write_jsonl(tmp_path / "said.jsonl", [{"completion": row["response"]} for row in rows])
    flags = {"verifier": english, "output_dir": tmp_path / "out"}
    assert run(cli, "evaluate rubric", dataset_name=questions, predictions=said, **flags)[0] == 0
    assert [bool(s["scores"]) for s in read_jsonl(tmp_path / "out/samples.jsonl")] == [True] * 7 + [False]
    assert REMEDY in caplog.text
    caplog.clear()
    flags |= {"dataset_name": write_jsonl(tmp_path / "log.jsonl", rows), "output_dir": tmp_path / "sft"}
    assert run(cli, "train sft --max_steps 1", model_name_or_path=tiny_model, **flags)[0] == 0
    assert (
        f"Left out: 1 row where the verifier gave no verdict, since the text or its sources are {REMEDY}"
        in caplog.text
    )


EARLIER = [turn("user", "Where does Ada live?"), turn("assistant", "Ada lives in Leeds.")]
LAST = [turn("user", "And Bo?"), turn("assistant", "Bo is a cook.")]


@pytest.mark.parametrize(
    ("row", "flagged"),
    [
        ({"messages": [*EARLIER, *LAST], "context": ["Bo is a cook."]}, [None, False]),
        ({"messages": [*EARLIER, *LAST[:1]], "documents": "Bo is a cook.", "reply": "Bo is a cook."}, [None, False]),
        ({"messages": [turn("system", "Be brief."), *EARLIER, *LAST], "context": []}, [None, True]),
        ({"messages": [EARLIER[0], turn("tool", FACTS), EARLIER[1], *LAST], "context": None}, [False, False]),
        ({"messages": [turn("system", FACTS), *EARLIER, *LAST]}, [False, False]),
    ],
)
def test_no_turn_is_judged_against_a_later_turns_passages(row, flagged):
    found = truthful_trl.detect([row, PILOT], Lookup(), turns="all")
    assert [None if record["spans"] is None else bool(record["spans"]) for record in found.rows] == [*flagged, False]
    assert sum(found.metrics["skipped"].values()) == flagged.count(None)


def test_a_model_is_not_measured_on_its_training_rows_in_silence(cli, tiny_model, tmp_path, caplog):
    def log(name):
        asked = [turn("user", f"Who is {name} {n}?") for n in range(4)]
        said = turn("assistant", "Ada is a pilot.")
        return [
            {"messages": [turn("system", FACTS), asked[0], said]},
            {"messages": [*EARLIER, asked[1], said], "context": ["Ada is a pilot.", {"text": "Bo is a cook."}]},
            {"messages": [turn("system", FACTS), asked[2]], "response": said["content"]},
            PILOT | {"question": asked[3]["content"]},
        ]

    flags = {"dataset_name": write_jsonl(tmp_path / "log.jsonl", log("Ada")), "output_dir": tmp_path / "sft"}
    assert run(cli, "train sft --max_steps 1 --flagged_replies keep", model_name_or_path=tiny_model, **flags)[0] == 0
    anew = {"answer_with": tmp_path / "sft", "answer_max_tokens": 4}
    assert "trained_on" not in truthful_trl.detect(log("Bo"), Lookup(), **anew).metrics
    assert "was trained on" not in caplog.text
    mixed = log("Bo") + log("Ada")
    truthful_trl.detect(mixed, Lookup(), output_dir=tmp_path / "before")
    assert truthful_trl.detect(mixed, Lookup(), output_dir=tmp_path / "after", **anew).metrics["trained_on"] == 4
    assert "trained on the questions of at least 4 of these rows" in caplog.text
    assert "trained on some of these rows, at least 4" in (tmp_path / "after/report.html").read_text()
    assert (
        "was trained on some" in cli("report", tmp_path / "before", tmp_path / "after", "--output", tmp_path / "p")[1]
    )


def test_a_further_set_with_gold_answers_gets_accuracy_and_one_with_a_rubric_does_not(cli, server, tmp_path):
    def model_and_judge(request):
        if "response_format" in request:
            return verdict("incorrect") if "<candidate>" in user_text(request) else first_choices(request)
        return says("I don't know" if "Chad" in user_text(request) else "Lima")

    server.answer = model_and_judge
    capitals = {"Peru": "Lima", "Chile": "Santiago", "Cuba": "Havana", "Chad": "N'Djamena"}
    squad = {
        "paragraphs": [{"context": "Lima is big.", "qas": [{"question": "What is?", "answers": [{"text": "Lima"}]}]}]
    }
    sets = {
        "main": [RUBRIC_ROW],
        "capitals": [{"question": f"Capital of {land}?", "Answer": city} for land, city in capitals.items()],
        "nested": [squad],
        "long": [RUBRIC_ROW | {"answer": "Ada is a pilot in Leeds."}],
    }
    files = [write_jsonl(tmp_path / f"{name}.jsonl", rows) for name, rows in sets.items()]
    flags = {"policy_base_url": server.url, "judge_base_url": server.url, "output_dir": tmp_path / "out"}
    status, output, error = run(cli, "evaluate rubric", dataset_name=files, **flags)
    assert status == 0 and "accuracy" in output, error
    found = {path.parent.name: json.loads(path.read_text()) for path in tmp_path.glob("out/**/metrics.json")}
    assert [found["capitals"][name] for name in ("accuracy", "hallucination", "abstention")] == [0.25, 0.5, 0.25]
    assert found["nested"]["accuracy"] == 1 and found["long"]["method"] == found["out"]["method"] == "rubric"
    assert "accuracy (%)" in (tmp_path / "out/report.html").read_text()


def test_evaluations_with_different_thresholds_show_no_difference(cli, tmp_path):
    flags = {"dataset_name": write_jsonl(tmp_path / "q.jsonl", [QUESTION]), "verifier": "stand_ins:Lookup"}
    flags["predictions"] = write_jsonl(tmp_path / "said.jsonl", [{"completion": FACTS}])
    for name, threshold in {"first": 0.5, "same": 0.5, "strict": 0.9}.items():
        assert run(cli, "evaluate rubric", **flags, verifier_threshold=threshold, output_dir=tmp_path / name)[0] == 0
    assert (
        cli("report", *(tmp_path / name for name in ("first", "same", "strict")), "--output", tmp_path / "p")[0] == 0
    )
    page = (tmp_path / "p").read_text()
    assert page.count("minus</span> first") == 1 and "strict is not compared with first" in page


@pytest.mark.parametrize("kind", ["judge", "llm", "detector"])
def test_a_judge_that_failed_its_check_is_asked_again_and_a_pass_is_remembered(server, kind):
    def build():
        settings = VerifierSettings(judge_base_url=server.url, verifier=None if kind == "judge" else kind)
        return settings.build_judge() if kind == "judge" else settings.build_verifier()

    server.knows_the_week = False
    server.answer = (lambda request: says("No idea.")) if kind == "detector" else first_choices
    with pytest.raises(
        (JudgeError, InputError), match="cannot tell right from wrong|does not work as a span detector"
    ):
        build()
    server.knows_the_week = True
    server.answer = (lambda request: says(quoting("nine"))) if kind == "detector" else first_choices
    build()
    server.requests.clear()
    build()
    assert not server.requests


def test_the_verdicts_of_a_judge_that_failed_its_check_do_not_outlive_it(server):
    attempts = [Attempt("Where?", ("Paris",), "Lyon")]
    server.knows_the_week = False
    assert VerifierSettings(judge_base_url=server.url, judge_check=False).build_judge()(attempts) == ["correct"]
    server.knows_the_week, server.answer = True, lambda request: verdict("incorrect")
    assert VerifierSettings(judge_base_url=server.url).build_judge()(attempts) == ["hallucination"]
