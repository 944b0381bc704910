import pytest

from truthful_trl.text.answers import extract_answer
from truthful_trl.text.matching import closeness, is_same, same_value


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("−7", "-7"),
        ("**-7**", "-7"),
        ("$-7$", "-7"),
        ("0.5", "1/2"),
        (".75", "0.75"),
        ("negative four", "-4"),
        ("x ≤ 3", "3 >= x"),
        ("1e6", "1,000,000"),
        ("2.5 million", "2500000"),
        ("2^10", "1024"),
        ("\\sqrt{16}", "4"),
        ("4 > x", "x < 4"),
        ("x+1", "1 + x"),
        ("20 €", "€20"),
        ("1921-03-04", "4 March 1921"),
        ("March 4th, 1921", "4 March 1921"),
        ("B-52", "B 52"),
    ],
)
def test_the_same_value_in_another_notation(answer, gold):
    assert is_same(answer, gold)


@pytest.mark.parametrize(
    ("answer", "gold"),
    [
        ("**-7**", "7"),
        ("`-7`", "7"),
        ("x > 4", "x < 4"),
        ("x ≥ 4", "x ≤ 4"),
        ("x - 1", "x + 1"),
        ("-x", "x"),
        ("-sin(x)", "sin(x)"),
        ("±4", "-4"),
        ("6.6e-34", "1.6e-19"),
        ("6.6*10^{-34}", "1.6*10^{-19}"),
        ("1080x1920", "1920x1080"),
        ("2b", "b2"),
        ("1+1=3", "2+2=5"),
        ("2024-03-05 17:00", "2024-03-05 09:00"),
        ("5 March 2024 at 5pm", "5 March 2024 at 9am"),
        ("4 March 1921 and 1922", "4 March 1921"),
        ("((x+1)^99)^99", "x+1"),
        (".75", "75"),
        ("$20", "€20"),
        ("20£", "20"),
        ("3/2", "2/3"),
        ("7", "007"),
        ("1990s", "1990"),
        ("5 m", "5 s"),
        ("3.14", "3.14159"),
        ("1921-04-03", "1921-03-04"),
        ("March 1921", "4 March 1921"),
        ("1990-1991", "-1"),
        ("1 2", "3"),
        ("9^9^9^9", "1"),
        ("9^{999999999}", "1"),
        ("1/0", "2/0"),
    ],
)
def test_signs_symbols_and_units_count(answer, gold):
    assert not is_same(answer, gold)


def test_repeating_the_sum_is_not_its_value():
    assert not is_same("3 + 4", "7", "What is 3 + 4?")


@pytest.mark.parametrize(
    ("answer", "gold", "word"),
    [
        ("It is about 0.5 of it.", "1/2", "exact"),
        ("Tchaikovski wrote it", "Tchaikovsky", "close"),
        ("Within 14 days.", "30 days", "conflict"),
        ("Shakespeare", "William Shakespeare", "most"),
        ("Rome", "Paris", "none"),
        ("Up to 25MB.", "25 MB", "exact"),
        ("Spend fifty euros.", "€50", "exact"),
        ("Spend fifty dollars.", "€50", "most"),
        ("The W.H.O. did.", "World Health Organization", "close"),
    ],
)
def test_closeness(answer, gold, word):
    assert closeness(answer, gold, "What?")[1] == word


@pytest.mark.parametrize(
    ("completion", "answer"),
    [
        ("Oslo\n\nQuestion: And of Peru?\nAnswer: Lima", "Oslo"),
        ("Answer: Oslo\nQ: And of Peru?\nA: Lima", "Oslo"),
        ("\\boxed{Oslo}\n**Question 2:** And of Peru? \\boxed{Lima}", "Oslo"),
        ("Oslo\nWhat is the capital of Peru?\nAnswer: Lima", "Oslo"),
        ("Oslo\nUser: Thanks. And Peru?\nAssistant: Lima", "Oslo"),
        ("Question: What is the capital of Norway?\nAnswer: Oslo", "Oslo"),
        ("Bergen is on the coast.\nSo which is it?\nAnswer: Oslo", "Oslo"),
        ("\\boxed{Oslo}, in \\boxed{} as you asked.", "Oslo"),
    ],
)
def test_a_completion_that_runs_on_is_graded_on_its_first_answer(completion, answer):
    assert extract_answer(completion) == answer


@pytest.mark.parametrize(
    ("completion", "answer"),
    [
        ("Let me see.\nQuestion: who ships?\nThe context names DHL.\n\\boxed{DHL}", "DHL"),
        ("Step 1: read it.\n**Problem:** find the courier.\nSo \\boxed{DHL}", "DHL"),
        ("Sure!\nQuestion: Who ships?\nAnswer: DHL", "DHL"),
        ("DHL\nProblem: that is false, it is UPS.", "DHL\nProblem: that is false, it is UPS."),
        ("Answer: DHL\nQ: or is it UPS?", "DHL\nQ: or is it UPS?"),
    ],
)
def test_a_restated_question_or_a_second_guess_is_no_run_on(completion, answer):
    assert extract_answer(completion, question="Who ships the orders?") == answer


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("x^99+x=1", "x=2", False),
        ("sin(x)^9+x^7=cos(x)", "x=2", False),
        (r"\sqrt{(x-5)^2}", "5-x", False),
        ("2x=4", "x=2", True),
        ("2<x", "x>2", True),
        ("-x>-2", "x>2", False),
        ("(x+1)^2", "x^2+2x+1", True),
    ],
)
def test_equations_are_compared_without_being_solved(monkeypatch, answer, gold, expected):
    monkeypatch.setattr("sympy.solve", None)
    assert same_value(answer, gold) is expected
