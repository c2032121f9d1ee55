"""The explorer page in headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import serving

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
KEY = "s3cret"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH or in $CHROMIUM")


@pytest.fixture(scope="module")
def site(english, korean, plain, tmp_path_factory):
    log = tmp_path_factory.mktemp("explorer") / "log"
    with (
        serving(log, english.path, korean.path, plain.path, "--api-key", KEY) as client,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser, str(client.base_url)
        browser.close()


@pytest.fixture
def visit(site):
    """Open a view, type the key, and afterwards check that nothing broke or left the server."""
    (browser, url), problems, pages = site, [], []

    def visit(options=None, **state):
        page = browser.new_page(**options or {})
        pages.append(page)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
        page.goto(f"{url}/#{urlencode(state)}")
        expect(page.get_by_label("This server needs a key")).to_be_focused()
        page.keyboard.type(KEY + "\n")
        expect(page.locator("#share")).to_be_visible()
        return page

    yield visit
    for page in pages:
        page.close()
    assert not problems


def ranked(page):
    return page.locator(".ranking a")


def test_neighbours_by_keyboard_with_completion_and_history(visit, english):
    page = visit()
    first = ranked(page).all_text_contents()
    page.get_by_label("Word").fill("")
    page.keyboard.type("gover")
    expect(page.locator("#completions option").first).to_have_attribute("value", "government")
    page.keyboard.type("nment\n")
    expect(ranked(page)).to_have_text(list(dict(english.neighbors("government", 12))))
    assert "word=government" in page.url and KEY not in page.url
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(ranked(page).first).to_be_focused()
    page.go_back()
    expect(ranked(page)).to_have_text(first)


def test_a_link_shows_an_analogy(visit, english):
    expect(ranked(visit(view="analogy", a="he", b="his", c="she"))).to_have_text(
        list(dict(english.analogy("he", "his", "she", 8)))
    )


def test_heat_map(visit, english):
    score = f"{english.similarity('war', 'peace'):.2f}"
    expect(visit(view="compare", words="war,peace").locator("tbody td")).to_have_text(["1.00", score, score, "1.00"])


def test_map_keeps_neighbours_close_and_draws_pairs(visit, english):
    page = visit(view="map", words="france tax", pairs="he she, his her")
    expect(page.locator("line.arrow")).to_have_count(2)
    places = dict(
        page.locator("svg a").evaluate_all(
            "marks => marks.map(m => [m.textContent, ['cx', 'cy'].map(a => +m.firstChild.getAttribute(a))])"
        )
    )
    near, france, tax = (complex(*places[word]) for word in (english.neighbors("france")[0].word, "france", "tax"))
    assert abs(near - france) < abs(tax - france) / 2


def test_ngrams_and_model(visit, english):
    page = visit(view="ngrams", word="govermentq")
    expect(page.locator(".untrained")).to_have_text([n.ngram for n in english.ngrams("govermentq") if not n.trained])
    page.get_by_role("link", name="Model").click()
    expect(page.locator("#result")).to_contain_text(f"{len(english):,}")
    assert len(page.locator("polyline").get_attribute("points").split()) == len(english.manifest.description.losses)


def test_korean_input_method(visit, korean):
    page = visit()
    page.get_by_label("Model").select_option("한국어")
    expect(ranked(page).first).to_have_text(re.compile("[가-힣]"))
    page.get_by_label("Word").fill("")
    session = page.context.new_cdp_session(page)
    for steps in ["ㅅ", "서"], ["ㅇ", "우", "울"]:
        for text in steps:
            session.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
        session.send("Input.insertText", {"text": steps[-1]})
    page.keyboard.press("Enter")
    expect(ranked(page)).to_have_text(list(dict(korean.neighbors("서울", 12))))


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


def test_an_error_is_shown(visit):
    expect(visit(word="გამარჯობა").get_by_role("alert")).to_contain_text("No vector for 'გამარჯობა'")


@pytest.mark.parametrize("view", ["neighbors", "analogy", "compare", "map", "ngrams", "model"])
def test_fits_a_phone_in_dark_mode(visit, view):
    page = visit({"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}, view=view)
    expect(page.locator("#result > *").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 22, 21)")
