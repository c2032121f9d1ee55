"""Tokens and n-grams."""

import unicodedata

import pytest
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st

from wordvane.text.rules import TextRules
from wordvane.text.subwords import SubwordRules, fasttext_hashes, to_jamo


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Hello, World! (Really.)", "hello world really"),
        ("Don't don’t 'quoted'", "don't don't quoted"),
        ("3.14, 1,000 and 2.", "3.14 1,000 and 2"),
        ("New_York _x_ C++, C#; a+b", "new_york x c++ c# a b"),
        ("Cafe\u0301 STRASSE", "café strasse"),
        ("हिन्दी भाषा। مَرْحَبًا", unicodedata.normalize("NFC", "हिन्दी भाषा مَرْحَبًا")),
        (unicodedata.normalize("NFD", "‘서울’은 대한민국의 수도다."), "서울 은 대한민국의 수도다"),
        ("a\u00a0b soft\u00adware 👍🏽!", "a b software 👍🏽"),
    ],
)
def test_default_tokenizer(text, tokens):
    assert TextRules().scan(text) == tokens.split(" ")


def test_whitespace_tokenizer_leaves_tokens_alone():
    assert TextRules(tokenizer="whitespace", lowercase=False).scan("A, e\u0301\tb\u00a0c") == [
        "A,",
        "e\u0301",
        "b\u00a0c",
    ]


@pytest.mark.parametrize(("ngram", "value"), [("<wh", 1048167652), ("é", 1023043777), ("<한국", 2209124397)])
def test_hash_is_fasttexts(ngram, value):
    assert fasttext_hashes([ngram.encode()]) == [value]


@given(st.text("abé한국😀", min_size=1, max_size=9), st.integers(1, 4), st.integers(0, 3))
def test_ngram_rows_equal_gensims(word, min_n, extra):
    rules = SubwordRules(min_n=min_n, max_n=min_n + extra, buckets=2_000_000)
    assert sorted(rules.hash(rules.ngrams(word.encode()))) == sorted(
        ft_ngram_hashes(word, min_n, min_n + extra, 2_000_000)
    )


def test_jamo_are_added_to_syllable_ngrams():
    assert to_jamo("강아지e") == "ㄱㅏㅇㅇㅏ·ㅈㅣ·e"
    chars, jamo = (SubwordRules(kind=kind, min_n=1, max_n=2, buckets=9) for kind in ("chars", "jamo"))
    assert set(chars.ngrams("강아지".encode())) | {"<ㄱㅏㅇㅇ".encode(), "ㅏㅇㅇㅏ·ㅈ".encode()} < set(
        jamo.ngrams("강아지".encode())
    )
    assert chars.ngrams(b"dog") == jamo.ngrams(b"dog")


def test_a_hyphenated_code_stays_whole_in_new_models_only():
    text = "SKU-00123 covid-19, well-known 1990-2000 A-1-b -5 x--2"
    whole = ["sku-00123", "covid-19", "well", "known", "1990", "2000", "a-1-b", "5", "x", "2"]
    assert TextRules.for_new_model("words").scan(text) == whole
    assert TextRules().scan(text) == [part for token in whole for part in token.split("-")]
