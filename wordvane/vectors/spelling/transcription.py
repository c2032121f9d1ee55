"""Three forms of a word, each blind to more slips than the last: its letters, its sound and its outline.

    word          letters        sound         outline
    Photography   photography    fotografi     fatakrafa
    fotograffy    fotograffy     fotografi     fatakrafa
    phatagrephy   phatagrephy    fatagrefi     fatakrafa

Hangul is spelt in jamo, and 설거지 has the sound of 설겆이. Stored models depend on every rule here.
"""

import re
import unicodedata
from typing import NamedTuple


def _conjoining(first: int, jamo: str) -> dict[int, str]:
    return dict(enumerate(jamo, start=first))


def _merged(*groups: str) -> dict[int, str | None]:
    """A table that turns each letter of a group into the group's first, or drops it if that is a hyphen."""
    return {ord(letter): None if group[0] == "-" else group[0] for group in groups for letter in group[1:]}


# NFD tells a syllable's initial from its final. On a keyboard, and to the ear, they are the same letter.
_JAMO = (
    _conjoining(0x1100, "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ")
    | _conjoining(0x1161, "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ")
    | _conjoining(0x11A8, "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ")
)
_SPOKEN_JAMO = _JAMO | {0x110B: "'"}  # an initial ㅇ is silent, and takes the sound of the final before it
_CLUSTERS = str.maketrans(
    {"ㄳ": "ㄱㅅ", "ㄵ": "ㄴㅈ", "ㄶ": "ㄴㅎ", "ㅄ": "ㅂㅅ"}
    | {cluster: f"ㄹ{second}" for cluster, second in zip("ㄺㄻㄼㄽㄾㄿㅀ", "ㄱㅁㅂㅅㅌㅍㅎ", strict=True)}
)
# A final that no vowel follows has one of seven sounds.
_UNRELEASED = _merged("ㄱㄲㅋㄳㄺ", "ㄴㄵㄶ", "ㄷㅅㅆㅈㅊㅌㅎ", "ㄹㄼㄽㄾㅀ", "ㅁㄻ", "ㅂㅍㄿㅄ")
_CLOSED_FINAL = re.compile("[ㄱ-ㅎ](?!['ㅏ-ㅣ])")
_GLIDE_AFTER_HUSH = re.compile("(?<=[ㅈㅉㅊ])[ㅑㅕㅛㅠ]")
_NO_GLIDE = _merged("ㅏㅑ", "ㅓㅕ", "ㅗㅛ", "ㅜㅠ")

_DIGRAPH = re.compile(r"[sct]?ch|[pswg]h|(?<=\w)(?:t|ss?|s?c)i(?=[aoue])|\b(?:wr|kn)|dg|(?:s?c|g)(?=[eiy])|qu")
_DIGRAPHS = {"ph": "f", "gh": "", "wh": "w", "wr": "r", "kn": "n", "dg": "j", "sc": "s", "c": "s", "g": "j", "qu": "kw"}
_HUSH = "š"  # the sound of every other digraph: ship, chip, nation, mission, special
_SAME_SOUND = (
    _merged("kcq", "sz", "iy", "-'’-ъь", "ий", "еэ", "ㅔㅐㅖㅒ", "ㅚㅙㅞ", "ㅣㅢ")
    | {ord("x"): "ks", **_CLUSTERS}
    | dict.fromkeys(range(0x300, 0x370))  # accents
)
_NEAR_SOUND = (
    _merged("aeiouøæ", "-hw", "fv", "td", "nm", "kg", "sš", "pb")
    | _merged("аеиоуыюя", "сз", "тд", "пб", "кг", "фв", "шжщ")
    | _merged("ㄱㄲㅋ", "ㄷㄸㅌ", "ㅂㅃㅍ", "ㅅㅆ", "ㅈㅉㅊ", "ㄴㄹㅁㅇ", "-ㅎㅡㅜㅠ", "ㅓㅕㅝㅗㅛㅏㅑㅘㅔㅚ", "ㅣㅟ")
)
_REPEAT = re.compile(r"(.)(?=\1)")
_MUTE_E = re.compile(r"(?<=\w\w)e\b")
_HANGUL = re.compile("[\u1100-\u11ff]")


class Transcription(NamedTuple):
    """A word's three forms."""

    letters: str
    sound: str
    outline: str


def transcribe(text: str) -> Transcription:
    """The forms of a word, or of many words with a line end between them."""
    letters = sound = unicodedata.normalize("NFD", text.casefold())
    if _HANGUL.search(letters):
        sound = _CLOSED_FINAL.sub(lambda final: final[0].translate(_UNRELEASED), letters.translate(_SPOKEN_JAMO))
        sound = _GLIDE_AFTER_HUSH.sub(lambda vowel: vowel[0].translate(_NO_GLIDE), sound)
        letters = letters.translate(_JAMO)
    sound = _REPEAT.sub("", _DIGRAPH.sub(lambda found: _DIGRAPHS.get(found[0], _HUSH), sound).translate(_SAME_SOUND))
    return Transcription(letters, sound, _REPEAT.sub("", _MUTE_E.sub("", sound).translate(_NEAR_SOUND)))
