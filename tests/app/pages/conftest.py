"""A server, a proxy in front of it, and headless Chromium."""

import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import wordvane
from tests.app.pages.keys import KEY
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


@pytest.fixture(scope="module")
def cities(tmp_path_factory):
    words = ["new_york", "los_angeles", "albany", "sacramento", "new", "york", "france", "spain", "britain"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 8))
    return wordvane.from_arrays(words, vectors, tmp_path_factory.mktemp("explorer") / "cities")


@pytest.fixture(scope="module")
def server(english, korean, plain, cities, tmp_path_factory):
    log = tmp_path_factory.mktemp("explorer") / "log"
    with serving(log, english.path, korean.path, plain.path, cities.path, "--api-key", KEY) as client:
        yield str(client.base_url)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH or in $CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Open an address. Afterwards, check that no script failed, broke the page's policy or asked another host."""
    problems, pages = [], []

    def open_page(site, path="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith((site, "blob:")) or problems.append(request.url))
        assert "default-src 'self'" in page.goto(f"{site}/{path}").headers["content-security-policy"]
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not problems


class Proxy(BaseHTTPRequestHandler):
    """Serves the server under /words, unless `server.fault` is a status to give in its place, or "hang up"."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.server.fault == "hang up":
            return
        reply = httpx.Response(self.server.fault or 404, html="<h1>nginx</h1>")
        if not self.server.fault and self.path.startswith("/words/"):
            path = self.path.removeprefix("/words")
            reply = self.server.upstream.request(self.command, path, headers=self.headers.items(), content=body)
        self.send_response_only(reply.status_code)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(reply.content)

    def do_POST(self):
        self.do_GET()


@pytest.fixture
def proxy(server):
    with (
        httpx.Client(base_url=server, trust_env=False) as upstream,
        ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy,
    ):
        proxy.upstream, proxy.fault, proxy.url = upstream, None, f"http://127.0.0.1:{proxy.server_port}/words"
        threading.Thread(target=proxy.serve_forever, args=[0.02]).start()
        yield proxy
        proxy.shutdown()
