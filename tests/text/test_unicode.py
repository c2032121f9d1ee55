"""Unicode's forms and word rules, against Python's and ICU's."""

import random
import unicodedata

import pytest
import regex
from icu4py.breakers import WordBreaker

from wordvane.text.forms import nfc
from wordvane.text.rules import TextRules


def test_long_runs_of_marks_normalise_as_python_does():
    draw = random.Random(0)
    marks = "\u0301\u0316\u0323\u0302\u0344\u0f73\u0f71\u0f80\u093c\u093e\u09be\u09c7\u0b57\u034f\u05b0"
    for _ in range(500):
        text = "".join(
            draw.choice("aệ가\u09c7 ") + "".join(draw.choices(marks, k=draw.randrange(90))) for _ in range(3)
        )
        assert nfc(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("rules", [TextRules(), TextRules.for_new_model("words")], ids=["stored", "new"])
def test_a_run_that_would_take_python_many_minutes(rules):
    count = 400_000
    assert rules.scan("a" + "\u0301" * count + "\u0316" * count) == ["á" + "\u0316" * count + "\u0301" * (count - 1)]


@pytest.mark.parametrize(
    "text",
    [
        'צה"ל אמר "שלום" ל־ג\'ירפה, צה״ל וכו\' ג׳ורג׳.',
        "la col·lecció · d'art, l·l",
        "ինչո՞ւ եք",
        "1'000 ٣٫١٤ ١٬٠٠٠",
        "می\u200cخواهم किताबें",
    ],
)
def test_words_equal_icus(text):
    theirs = [word for word in WordBreaker(text, "en") if word[0].isalnum()]
    assert TextRules.for_new_model("words").scan(text) == theirs


def test_stored_models_keep_their_rules():
    text = 'İzmir col·lecció צה"ל ab\u200fcd 한국·일본'
    assert TextRules().scan(text) == ["i\u0307zmir", "col", "lecció", "צה", "ל", "ab", "cd", "한국", "일본"]
    assert TextRules.for_new_model("words").scan(text) == ["izmir", "col·lecció", 'צה"ל', "abcd", "한국", "일본"]


def test_flags_are_graphemes_however_many():
    draw = random.Random(0)
    for _ in range(300):
        text = "".join(draw.choices("🇰🇷🇦👍 \u200d\ufe0f\u0903", k=12))
        assert TextRules().scan(text) == regex.findall(r"(?=\p{Emoji_Presentation})\X", text)
    assert TextRules().scan("🇰🇷" * 200_000) == ["🇰🇷"] * 200_000
