"""The spelling corrector, against a scan of the vocabulary and on slips that it was not fitted on."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from benchmarks.spelling.slips import any_letter
from wordvane.vectors.spelling import Speller, candidates
from wordvane.vectors.spelling.transcription import transcribe
from wordvane.vectors.vocabulary import Vocabulary


def speller_of(words):
    return Speller.of(Vocabulary.of([word.encode() for word in words]))


def meant(speller, word):
    return [spelling.word for spelling in speller.spellings(word).values()]


@pytest.fixture(scope="module")
def speller(english):
    return english.embeddings.speller


@pytest.mark.parametrize(
    ("a", "b"),
    [("Photography", "fotograffy"), ("café", "kafe"), ("설거지", "설겆이"), ("찌개", "찌게"), ("숟가락", "숫가락")],
)
def test_homophones_have_one_sound(a, b):
    assert transcribe(a).sound == transcribe(b).sound and transcribe(a).letters != transcribe(b).letters


@given(st.lists(st.text("chtsie강앉ㅇя'́", min_size=1, max_size=6), min_size=1, max_size=4))
def test_a_vocabulary_is_transcribed_as_its_words_are(words):
    together = [form.split("\n") for form in transcribe("\n".join(words))]
    assert list(zip(*together, strict=True)) == [transcribe(word) for word in words]


@pytest.mark.parametrize(("edits", "shortest", "floor"), [(1, 3, 0.99), (2, 8, 0.97)])
def test_the_index_finds_what_a_scan_finds(english, speller, edits, shortest, floor):
    draw, words, found = random.Random(0), english.words(), []
    for typed in draw.sample([word for word in words if word.isalpha() and len(word) >= shortest], 400):
        for _ in range(edits):
            typed = any_letter(typed, "abcdefghijklmnopqrstuvwxyz", draw)
        near = dict(speller.index.near(transcribe(typed)))
        _, _, row = extract(typed, words, scorer=OSA.distance, limit=1)[0]
        found.append(row in near)
    assert sum(found) / len(found) >= floor


def test_rare_words_of_a_large_vocabulary_are_found_at_one_edit(monkeypatch):
    monkeypatch.setattr(candidates, "COMMON_WORDS", 2)
    assert meant(speller_of(["the", "of", "turbine", "compressor"]), "compresor") == ["compressor"]


@pytest.mark.parametrize(
    ("typed", "word"),
    [("goverment", "government"), ("becuase", "because"), ("recieve", "receive"), ("nessesery", "necessary")],
)
def test_a_slip_is_likely(speller, typed, word):
    (first, probability), *_ = speller.spellings(typed).values()
    assert first == word and probability > 0.5


@pytest.mark.parametrize("word", ["spaceship", "unpresidential", "hippopotamus", "taxpaying", "zebra"])
def test_a_real_word_is_not(english, speller, word):
    assert word not in english and all(p < 0.5 for _, p in speller.spellings(word).values())


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        ("강아쥐", "강아지"),
        ("쓰래기", "쓰레기"),
        ("설겆이", "설거지"),
        ("правитильство", "правительство"),
        ("Strase", "Straße"),
    ],
)
def test_other_scripts(typed, word):
    words = ["강아지", "강가", "쓰레기", "쓰기", "설거지", "правительство", "правитель", "Straße", "Strand"]
    assert meant(speller_of(words), typed)[0] == word


def test_digits_and_chinese_characters_are_never_respelt():
    speller = speller_of(["iphone", "iphone14", "2030", "中华人民共和国", "covid-19"])
    assert [meant(speller, word) for word in ("iphone15", "2031", "中华人民共和图", "covid-18")] == [[]] * 4
    assert meant(speller, "iphonee") == ["iphone"]


def test_capitals_follow_the_query():
    speller = speller_of(["Government", "government"])
    assert (meant(speller, "goverment")[0], meant(speller, "Goverment")[0]) == ("government", "Government")


@given(st.lists(st.text(min_size=1, max_size=8), min_size=1, max_size=6, unique=True), st.text(max_size=300), st.data())
def test_any_vocabulary_and_query_give_probabilities(words, text, data):
    speller = speller_of(words)
    for query in text, data.draw(st.sampled_from(words)) + data.draw(st.sampled_from("aeh강")):
        spellings = speller.spellings(query)
        probabilities = [probability for _, probability in spellings.values()]
        assert probabilities == sorted(probabilities, reverse=True) and sum(probabilities) <= 1.001
        assert all(words[row] == word for row, (word, _) in spellings.items())
