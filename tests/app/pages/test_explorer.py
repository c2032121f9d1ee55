"""The explorer in headless Chromium."""

import json
import os
import re
import subprocess
from itertools import combinations
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

import wordvane
from tests.app.pages.keys import KEY, type_key
from tests.helpers import serving

PHONE = {"width": 360, "height": 740}
VIEWS = ["Neighbours", "Analogy", "Compare", "Map", "Texts", "N-grams", "Model"]


@pytest.fixture
def visit(open_page, server):
    """Open a view, type the key, and wait for the answer."""

    def visit(options=None, site=server, **state):
        page = open_page(site, f"#{urlencode(state)}", **options or {})
        type_key(page)
        expect(page.locator("article").first).to_be_visible()
        return page

    return visit


def ranked(page):
    return page.locator(".ranking a")


def nearest(model, word):
    return list(dict(model.neighbors(word, 12)))


def offered(page):
    return page.get_by_role("listbox").get_by_role("option")


def completions(model, prefix):
    return [entry.word for entry in model.vocabulary(prefix, limit=8)]


def field(page, name):
    return page.locator(f"#query [name={name}]")


def switch(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(f"{view} · Wordvane")
    expect(page.locator("#result")).to_have_attribute("aria-busy", "false")


def ask(page, **values):
    for name, value in values.items():
        field(page, name).fill(value)
    page.keyboard.press("Enter")


def boxes(locator):
    """Each element's text, and its left, top, right and bottom."""
    script = "all => all.map(one => [one.textContent, one.getBoundingClientRect()])"
    return {text: (at["left"], at["top"], at["right"], at["bottom"]) for text, at in locator.evaluate_all(script)}


def distance(x, y, box):
    return np.hypot(max(box[0] - x, 0, x - box[2]), max(box[1] - y, 0, y - box[3]))


def arrows(page):
    """For each arrow as drawn, the labels nearest to its two ends."""
    labels, (left, top, _, _) = boxes(page.locator(".map a")), *boxes(page.locator(".map")).values()
    lines = page.locator(".arrow").evaluate_all(
        "all => all.map(l => [[l.x1, l.y1], [l.x2, l.y2]].map(end => end.map(at => at.baseVal.value)))"
    )
    return [
        " ".join(min(labels, key=lambda word: distance(left + x, top + y, labels[word])) for x, y in line)
        for line in lines
    ]


def test_neighbours_by_keyboard_with_completion_and_history(visit, english):
    page = visit()
    expect(page.get_by_role("banner")).to_contain_text("word vectors")
    first = ranked(page).all_text_contents()
    field(page, "word").fill("")
    for typed in "g", "go", "gov":
        page.keyboard.type(typed[-1])
        expect(offered(page)).to_have_text(completions(english, typed))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(ranked(page)).to_have_text(nearest(english, "government"))
    expect(offered(page)).to_have_count(0)
    assert "word=government" in page.url and KEY not in page.url
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(ranked(page).first).to_be_focused()
    page.go_back()
    expect(ranked(page)).to_have_text(first)


@pytest.mark.parametrize(("view", "name"), [("compare", "words"), ("map", "pairs")])
def test_a_list_completes_the_word_at_the_caret(visit, english, view, name):
    page = visit(view=view)
    field(page, name).fill("war , he she")
    field(page, name).evaluate("input => input.setSelectionRange(4, 4)")
    page.keyboard.type("pea")
    expect(offered(page)).to_have_text(completions(english, "pea"))
    offered(page).first.click()
    expect(field(page, name)).to_have_value("war peace, he she")


def test_korean_input_method_on_a_fresh_page(visit, korean):
    page = visit(model="한국어")
    session = page.context.new_cdp_session(page)

    def compose(text, whole):
        with page.expect_response(re.compile("prefix=")):
            session.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
        expect(offered(page)).to_have_text(completions(korean, whole))
        expect(field(page, "word")).to_have_value(whole)

    field(page, "word").fill("")
    for before, steps in ("", "ㅅ서"), ("서", "ㅇ우울"):
        for text in steps:
            compose(text, before + text)
        session.send("Input.insertText", {"text": steps[-1]})
    page.keyboard.press("Enter")
    expect(ranked(page)).to_have_text(nearest(korean, "서울"))

    field(page, "word").fill("")
    compose("부", "부")
    offered(page).get_by_text("부산", exact=True).click()  # while the syllable is still open
    expect(ranked(page)).to_have_text(nearest(korean, "부산"))
    expect(field(page, "word")).to_have_value("부산")


@pytest.mark.parametrize(
    ("view", "values"),
    [
        ("neighbors", {"word": "Goverment"}),
        ("analogy", {"a": "he", "b": "goverment", "c": "she"}),
        ("compare", {"words": "war, goverment"}),
        ("map", {"words": "", "pairs": "goverment people"}),
        ("texts", {"first": "Our goverment.", "second": "the people"}),
    ],
)
def test_a_misspelt_word_is_flagged_first_and_can_be_corrected(visit, view, values):
    page = visit(view=view, **values)
    notice = page.locator("article > :first-child")
    expect(notice).to_contain_text("overment” is not in the vocabulary")
    expect(notice.get_by_role("link", name="its n-grams")).to_have_attribute("href", re.compile("ngrams.*overment"))
    notice.get_by_role("link", name="government", exact=True).click()
    expect(page.locator(".unseen")).to_have_count(0)
    for name, value in values.items():
        expect(field(page, name)).to_have_value(re.sub("[Gg]overment", "government", value))


def test_a_word_with_no_vector_gets_spellings_and_spoils_nothing_else(visit):
    page = visit(model="cities", view="compare", words="albany sacremento york")
    expect(page.locator(".unseen")).to_contain_text("The model has no vector for it")
    expect(page.locator("tbody th")).to_have_text(["albany", "york"])
    page.get_by_role("link", name="sacramento").click()
    expect(page.locator("tbody th")).to_have_text(["albany", "sacramento", "york"])


def test_what_was_typed_outlasts_a_change_of_view_or_model(visit, english, cities):
    page = visit(view="analogy")
    field(page, "c").fill("york")  # never submitted
    switch(page, "Neighbours")
    ask(page, word="spain")
    expect(ranked(page)).to_have_text(nearest(english, "spain"))
    page.locator("#model").select_option("cities")
    expect(ranked(page)).to_have_text(nearest(cities, "spain"))
    for view, name, value in ("N-grams", "word", "spain"), ("Map", "words", "spain"), ("Analogy", "c", "york"):
        switch(page, view)
        expect(field(page, name)).to_have_value(value)


def test_an_example_gives_way_to_the_next_models_own(visit):
    page = visit()
    page.reload()
    expect(ranked(page)).to_have_count(12)
    page.locator("#model").select_option("한국어")
    expect(field(page, "word")).to_have_value(re.compile("[가-힣]"))


def test_a_slow_reply_does_not_overwrite_typing(visit, english):
    page, held = visit(), []
    page.route("**/v1/models", lambda route: held.append(route))
    with page.expect_request("**/v1/models"):
        ask(page, word="war")
    page.keyboard.type("fare")
    held[0].continue_()
    expect(ranked(page)).to_have_text(nearest(english, "war"))
    expect(field(page, "word")).to_have_value("warfare")


def test_a_link_shows_an_analogy(visit, english):
    expect(ranked(visit(view="analogy", a="he", b="his", c="she"))).to_have_text(
        list(dict(english.analogy("he", "his", "she", 8)))
    )


def test_heat_map(visit, english):
    score = f"{english.similarity('war', 'peace'):.2f}"
    expect(visit(view="compare", words="war,peace").locator("tbody td")).to_have_text(["1.00", score, score, "1.00"])


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 600}, PHONE])
def test_the_heat_maps_labels_stay_in_sight(visit, english, viewport):
    words = english.words()[100:125]
    page = visit({"viewport": viewport}, view="compare", words=",".join(words))
    page.locator("tbody td").last.scroll_into_view_if_needed()
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    for last in "tbody td", "thead th", "tbody th":
        expect(page.locator(last).last).to_be_in_viewport(ratio=0.9)


def test_the_map_is_legible_at_every_width(visit, english):
    pairs = ["france paris", "germany berlin", "italy rome"]
    page = visit(view="map", words="france germany italy spain computer music", pairs=", ".join(pairs))
    for width in 1280, 360, 700:
        page.set_viewport_size({"width": width, "height": 740})
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        labels, (canvas,) = boxes(page.locator(".map a")), boxes(page.locator(".map")).values()
        assert len(labels) > 25 and arrows(page) == pairs
        for a, b in combinations(labels.values(), 2):
            assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
        assert all(distance(*box[:2], canvas) == distance(*box[2:], canvas) == 0 for box in labels.values())
        centres = {word: np.add(box[:2], box[2:]) / 2 for word, box in labels.items()}
        filled, _ = np.histogramdd(np.array([*centres.values()]), 4, [canvas[::2], canvas[1::2]])
        assert np.count_nonzero(filled) >= 10
        near, far = (np.linalg.norm(centres["computer"] - centres[w]) for w in ("computers", "spain"))
        assert near < far


def test_pairs_alone_keep_parallel_differences_parallel(open_page, tmp_path):
    corners = {"man": [4, 0, 0], "woman": [4, 1, 0], "king": [4, 0, 2], "queen": [4, 1, 2]}
    vectors = np.subtract([*corners.values()], [0, 0.5, 1])
    model = wordvane.from_arrays([*corners], vectors, tmp_path / "royal")
    with serving(tmp_path / "log", model.path, "--api-key", "clé–1") as client:
        page = open_page(str(client.base_url), "#view=map&pairs=man woman, king queen")
        type_key(page, "clé–1")  # a key need not be ASCII
        expect(page.locator(".arrow")).to_have_count(2)
    at = {word: np.add(box[:2], box[2:]) / 2 for word, box in boxes(page.locator(".map a")).items()}
    assert at["woman"] - at["man"] == pytest.approx(at["queen"] - at["king"], abs=1)


def test_phrases_in_pairs_and_lists(visit):
    page = visit(model="cities", view="map", pairs="new york albany, los angeles sacramento")
    expect(page.locator(".arrow")).to_have_count(2)
    assert arrows(page) == ["new_york albany", "los_angeles sacramento"]
    ask(page, pairs="albany “los angeles”")
    expect(page.locator(".arrow")).to_have_count(1)
    assert arrows(page) == ["albany los_angeles"]
    for pairs, cause in ("france spain albany", "is 3 words"), ("france spain, york", "“york” has no partner"):
        ask(page, pairs=pairs)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    ask(page, words="albany", pairs="")
    expect(page.locator(".seed")).to_have_text(["albany"])
    switch(page, "Compare")
    ask(page, words="new york, france spain")
    expect(page.locator("tbody th")).to_have_text(["new_york", "france", "spain"])


def test_two_models_side_by_side(visit, english, cities):
    page = visit(word="france")
    page.get_by_label("Side by side with").select_option("cities")
    ours, theirs = nearest(english, "france"), nearest(cities, "france")
    expect(ranked(page)).to_have_text(ours + theirs)
    expect(page.locator("article").first.locator("mark")).to_have_text([word for word in ours if word in theirs])
    assert "britain" in ours
    ask(page, word="war")  # which one model lacks
    expect(ranked(page)).to_have_text(nearest(english, "war"))
    expect(page.locator("article").last).to_contain_text("no vector")
    switch(page, "Model")
    expect(page.locator("h2.model")).to_have_text(["english", "cities"])


def test_text_similarity_with_each_words_weight(visit, english):
    first, second = "the army of the nation", "our navy გამარჯობა"
    page = visit(view="texts")
    ask(page, first=first, second=second)
    score = english.text_vector(first).vector @ english.text_vector(second).vector
    expect(page.locator(".similarity")).to_have_text(f"{score:.3f}")
    expect(page.locator(".weights span")).to_have_text(f"{first} {second}".split())
    *shares, _, _, skipped = page.locator(".weights small").all_text_contents()
    weights = [int(share.rstrip("%")) for share in shares]
    assert skipped == "skipped" and sum(weights) == pytest.approx(100, abs=3) and weights[1] > weights[0]
    ask(page, second="გამარჯობა")
    expect(page.get_by_role("alert")).to_contain_text("no word with a vector")


def test_ngrams_and_model(visit, english):
    page = visit(view="ngrams", word="govermentq")
    expect(page.locator(".unused")).to_have_text([n.ngram for n in english.ngrams("govermentq") if not n.trained])
    switch(page, "Model")
    expect(page.locator("#result")).to_contain_text(f"{len(english):,}")
    assert len(page.locator("polyline").get_attribute("points").split()) == len(english.manifest.description.losses)


@pytest.mark.parametrize(
    "state",
    [
        {"view": "neighbors", "word": "<b>x</b>"},
        {"view": "compare", "words": "<b>x</b> it's"},
        {"view": "map", "words": "<b>x</b> it's", "pairs": ""},
    ],
)
def test_words_stay_text_in_the_page_and_in_curl(visit, state):
    page = visit(model="plain", **state)
    expect(page.locator("#result")).to_contain_text("<b>x</b>")
    assert page.locator("b").count() == 0
    curl = page.locator("#curl").text_content().splitlines()[0]
    assert KEY not in curl
    result = subprocess.run(
        curl, shell=True, capture_output=True, env={"PATH": os.environ["PATH"], "WORDVANE_API_KEY": KEY}
    )
    assert "<b>x</b>" in json.dumps(json.loads(result.stdout))


def test_a_wrong_key_can_be_typed_again(open_page, server):
    page = open_page(server)
    for key, cause in (KEY.replace("-", "–"), "“–” (U+2013)"), (f"{KEY}\u200b", "U+200B"), ("wrong", "did not accept"):
        type_key(page, key)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        page.reload()
    type_key(page)
    expect(ranked(page)).to_have_count(12)


def test_a_link_to_a_model_that_is_gone(visit, english):
    page = visit(model="retired", word="war")
    expect(page.locator("#model option:checked")).to_have_text("retired (not served)")
    expect(page.get_by_role("alert")).to_contain_text("no model named “retired”")
    page.get_by_label("Side by side with").select_option("english")
    expect(ranked(page)).to_have_text(nearest(english, "war"))
    page.locator("#model").select_option("english")
    expect(ranked(page)).to_have_text(nearest(english, "war") * 2)


def test_behind_a_proxy_that_fails_and_recovers(visit, proxy, english):
    page = visit(site=proxy.url)
    for fault, cause, word in (502, "HTTP 502", "war"), ("hang up", "cannot be reached", "tax"), (200, "proxy", "law"):
        proxy.fault = fault
        ask(page, word=word)
        expect(page.get_by_role("alert")).to_contain_text(cause)
        proxy.fault = None
        page.get_by_role("button", name="Try again").click()
        expect(ranked(page)).to_have_text(nearest(english, word))


@pytest.mark.parametrize("beside", ["", "plain"])
def test_every_view_fits_a_phone_in_dark_mode(visit, beside):
    page = visit({"viewport": PHONE, "color_scheme": "dark"}, beside=beside)
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(VIEWS)
    for view in VIEWS:
        switch(page, view)
        expect(page.locator("article").first.locator(".ranking, .heat, .map, .weights, dl").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 22, 21)")
