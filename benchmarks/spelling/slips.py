"""Made-up slips, for languages of which we have no list of real ones."""

import random
import re

from wordvane.vectors.spelling.transcription import transcribe

INITIALS = "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"
VOWELS = "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"
FINALS = "·ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"  # the dot is no final
JAMO = (INITIALS, VOWELS, FINALS)
# For an initial, a vowel and a final, the groups that writers confuse. A group that stands twice is twice as likely.
CONFUSED = (
    "ㄱㄲ ㄷㄸ ㅂㅃ ㅅㅆ ㅈㅉ ㄱㄲㅋ ㄷㄸㅌ ㅂㅃㅍ ㅈㅉㅊ ㄴㄹ ㅇㄹ ㅇㄴ ㅇㅎ ㅍㅎ ㅅㅈ",
    "ㅐㅔ ㅐㅔ ㅐㅔ ㅐㅔ ㅐㅔ ㅔㅖ ㅐㅒㅖ ㅙㅚㅞ ㅙㅚㅞ ㅚㅔㅐ ㅣㅢ ㅣㅟ ㅣㅡ ㅣㅔ "
    "ㅓㅕ ㅏㅑ ㅗㅛ ㅜㅠ ㅗㅜ ㅜㅡ ㅓㅗ ㅏㅓ ㅓㅡ ㅏㅐ ㅓㅔ ㅏㅘ ㅓㅝ",
    "·ㅅ ·ㅅ ·ㄴ ·ㄹ ·ㄱ ㅅㅆ ㅅㄷㅈㅊㅌㅎ ㄱㄲㅋ ㅂㅍ ㄴㄶ ㄴㄵ ㄹㅀ ㄹㄼ ㄱㄺ ㅂㅄ ㄴㅇ ㄴㅁ ㅁㅇ",
)
KEYBOARD = ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔ", "ㅁㄴㅇㄹㅎㅗㅓㅏㅣ", "ㅋㅌㅊㅍㅠㅜㅡ")
_SYLLABLE = re.compile(f"([{INITIALS}])([{VOWELS}])([{FINALS}](?![{VOWELS}]))?")  # as an input method joins keys
_KEYS = {key: (row, column + row / 3) for row, keys in enumerate(KEYBOARD) for column, key in enumerate(keys)}


def any_letter(word: str, alphabet: str, draw: random.Random) -> str:
    """The word with one letter changed, added, dropped or doubled, or two swapped."""
    at = draw.randrange(len(word))
    head, letter, tail, other = word[:at], word[at], word[at + 1 :], draw.choice(alphabet)
    middle = draw.choice([other, other + letter, "", letter * 2, None])
    return head + tail[:1] + letter + tail[1:] if middle is None else head + middle + tail


def any_jamo(word: str, draw: random.Random) -> str:
    """A word of Hangul syllables with one jamo changed to any other. A final may come or go."""
    syllables, part = _split(word), draw.randrange(3)
    draw.choice(syllables)[part] = draw.choice(JAMO[part])
    return _joined(syllables)


def korean_slip(word: str, draw: random.Random) -> str:
    """A word of Hangul syllables as it is misheard or mistyped, at times twice over. It may come back unchanged."""
    if draw.random() < 0.12:
        return _SYLLABLE.sub(_composed, any_letter(transcribe(word).letters, "".join(KEYBOARD), draw))
    if draw.random() < 0.03:
        at = draw.randint(1, len(word))
        return word[:at] + draw.choice("이이이우으스트") + word[at:]
    for _ in range(draw.choices([1, 2], [4, 1])[0]):
        word = draw.choices([_misheard, _carried_over, _next_key, any_jamo], [10, 2, 3, 3])[0](word, draw)
    return word


def _composed(keys: re.Match[str]) -> str:
    return _joined([[keys[1], keys[2], keys[3] or "·"]])


def _misheard(word: str, draw: random.Random) -> str:
    syllables = _split(word)
    options = [
        (syllable, part, group.replace(jamo, ""))
        for syllable in syllables
        for part, jamo in enumerate(syllable)
        for group in CONFUSED[part].split()
        if jamo in group and (jamo != "·" or draw.random() < 0.2)
    ]
    if options:
        syllable, part, others = draw.choice(options)
        syllable[part] = draw.choice(others)
    return _joined(syllables)


def _carried_over(word: str, draw: random.Random) -> str:
    """Move a consonant across a syllable's end, which leaves the sound as it was: 설거지, 설겆이."""
    syllables = _split(word)
    if len(syllables) > 1:
        at = draw.randrange(len(syllables) - 1)
        left, right = syllables[at : at + 2]
        if right[0] == "ㅇ" and left[2] in INITIALS.replace("ㅇ", ""):
            left[2], right[0] = "·", left[2]
        elif left[2] == "·" and right[0] in FINALS.replace("ㅇ", ""):
            left[2], right[0] = right[0], "ㅇ"
    return _joined(syllables)


def _next_key(word: str, draw: random.Random) -> str:
    syllables, part = _split(word), draw.randrange(3)
    syllable = draw.choice(syllables)
    if place := _KEYS.get(syllable[part]):
        near = [key for key, (y, x) in _KEYS.items() if abs(y - place[0]) <= 1 and abs(x - place[1]) <= 1.1]
        syllable[part] = draw.choice([key for key in near if key in JAMO[part]])
    return _joined(syllables)


def _split(word: str) -> list[list[str]]:
    numbers = (ord(syllable) - ord("가") for syllable in word)
    return [[INITIALS[n // 588], VOWELS[n % 588 // 28], FINALS[n % 28]] for n in numbers]


def _joined(syllables: list[list[str]]) -> str:
    return "".join(
        chr(ord("가") + 588 * INITIALS.index(a) + 28 * VOWELS.index(b) + FINALS.index(c)) for a, b, c in syllables
    )
