import json

import pytest

from truthful_trl.text.quotes import locate_quotes, read_detection, read_quotes

RESPONSE = "The tower opened in 1889.  It is 330 metres tall, and it’s the city's TALLEST tower. In 19 years it sank."


def found(*quotes, response=RESPONSE):
    spans, unmatched = locate_quotes(quotes, response)
    return [response[start:end] for start, end in spans], unmatched


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("330 metres", "330 metres"),
        ("it's the  city's tallest", "it’s the city's TALLEST"),
        ("1889. It is", "1889.  It is"),
        ("It is 330 meters tall", "It is 330 metres tall"),
        ("The towr opened in 1889", "The tower opened in 1889"),
        ("The tower opened in 1989", None),
        ("It is 33 metres tall", None),
        ("It was painted green", None),
        (f"{RESPONSE} And so on, and so forth, for many more words than it has.", None),
    ],
)
def test_exact_then_folded_then_fuzzy_with_equal_digits(quote, text):
    assert found(quote) == (([text], []) if text else ([], [quote]))


def test_offsets_survive_characters_that_fold_to_several():
    assert found("STRASSE 5 ist", response="Die İ Straße 5 ist 长") == (["Straße 5 ist"], [])


def test_a_repeated_quote_takes_the_next_free_place_and_prefers_whole_words():
    response = "red 1994 blue red 19 red"
    assert locate_quotes(["red"], response)[0] == [(0, 3)]
    assert locate_quotes(["red", "red"], response)[0] == [(0, 3), (14, 17)]
    assert locate_quotes(["blue", "red", "19"], response)[0] == [(9, 13), (14, 17), (18, 20)]
    assert read_detection(json.dumps({"spans": ["blue"] * 3}), response).spans == ((9, 13),)


def test_an_invented_quote_costs_precision_and_is_not_clean():
    honest, padded = (read_detection(json.dumps({"spans": q}), RESPONSE) for q in (["1889"], ["1889", "Mars"]))
    assert (honest.f1([(20, 24)]), padded.overlap([(20, 24)])) == (1, (4, 8, 4))
    invented = read_detection('{"spans": ["Mars"]}', RESPONSE)
    assert not invented.is_clean and invented.f1([]) == 0


@pytest.mark.parametrize(
    ("completion", "quotes"),
    [
        ('{"hallucinated_spans": []}', []),
        ('Hm {x}.\n```json\n{"hallucination list": ["a}", "b"]}\n```', ["a}", "b"]),
        ('<think>{"hallucination list": ["draft"]}</think>{"hallucination list": ["a"]}', ["a"]),
        ('{"hallucination list": ["a"]} No: {"hallucination list": []}', []),
        ('["a"]', ["a"]),
        ('So the unsupported parts are:\n\n["a", "b"].', ["a", "b"]),
        ("```json\n[]\n```", []),
        ('Unsupported: "a". Contradicted: []', None),
        ("Claim 2 is not supported.\n- [x] Leeds\n- [ ]", None),
        ('{"hallucinated_spans": ["a"]}\nSupported: ["b"]', None),
        ('{"hallucinated_spans": ["a", "x = []', None),
        ('{"hallucinated_spans": ["b"], "supported": []', None),
        ("That is in the passage [1]", None),
        ('{"hallucination list": []} No: {"hallucination list": ["a', None),
        ('<think>{"hallucination list": []}', None),
        ('{"hallucination list": []', None),
        ('{"hallucination list": "none"}', None),
        ('{"hallucination list": [1]}', None),
        ('{"hallucination list": [" "]}', None),
        ('If all is fine I write {"spans": []}. But b is new, so: {"spa', None),
        ('{"hallucinated_spans": ["b"], "supported": {"spans": []}}', ["b"]),
        ('{"hallucinated_spans": ["b"], "supported": {"spans": []}', None),
        ("{}", None),
        ("It all looks fine.", None),
        ("", None),
    ],
)
def test_what_does_not_parse_is_never_clean(completion, quotes):
    assert read_quotes(completion) == quotes
    assert read_detection(completion, "a} b").is_clean is (quotes == [])
