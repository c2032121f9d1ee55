"""Chinese, Japanese and Thai, through ICU. Stored models depend on these exact tokens."""

import pytest

import wordvane
from tests.helpers import TINY

TEXTS = {
    "我们今天去北京参观。他们明天要回上海工作。": ["我们", "今天", "去", "北京", "参观"],
    "私は毎朝コーヒーを飲みます。今日は天気がいいですね。": ["私", "は", "毎朝", "コーヒー", "を"],
    "วันนี้อากาศดีมากเราจะไปเที่ยวทะเลกัน พรุ่งนี้ฉันต้องไปทำงานแต่เช้า": ["วัน", "นี้", "อากาศ", "ดี", "มาก"],
}


@pytest.mark.parametrize("text", TEXTS)
def test_raw_text_trains_and_is_queried_by_the_same_words(tmp_path, text):
    model = wordvane.train([text] * 5, tmp_path / "m", **TINY)
    found = model.text_vector(text)
    assert model.manifest.description.text.tokenizer == "icu"
    assert found.words[:5] == TEXTS[text] and set(found.words) == set(model) and not found.skipped


def test_without_the_extra_the_refusal_names_it(tmp_path, monkeypatch):
    monkeypatch.setattr("wordvane.extras.find_spec", lambda name: None)
    with pytest.raises(wordvane.WordvaneError, match=r"Chinese, Japanese or Thai.*pip install .*\[icu\]"):
        wordvane.train(list(TEXTS), tmp_path / "m")
