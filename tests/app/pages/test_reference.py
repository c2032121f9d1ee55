"""The API reference in headless Chromium."""

import re
from urllib.parse import unquote

import httpx
import pytest

from tests.app.pages.keys import type_key


@pytest.mark.parametrize("model", ["english", "한국어"])
def test_every_example_in_the_reference_runs_as_offered(open_page, proxy, model):
    page = open_page(proxy.url, "docs")
    type_key(page)
    with page.expect_navigation(url=re.compile("model=")):
        page.get_by_label("Examples for").select_option(model)
    paths = [path for path in proxy.upstream.get("/openapi.json").json()["paths"] if path.startswith("/v1")]
    assert len(paths) >= 18
    for path in paths:
        operation = page.locator(".opblock", has=page.locator(f'[data-path="{path}"]'))
        toggle = operation.locator(".opblock-summary-control")
        toggle.dispatch_event("click")  # a click by mouse would first wait out each animation
        operation.locator(".responses-table").wait_for()
        with page.expect_response(re.compile("/words/v1/")) as caught:
            operation.locator("button.execute").dispatch_event("click")
        reply = caught.value.text()
        assert caught.value.ok and '"error"' not in reply and '"known":false' not in reply, (path, reply)
        sent = unquote(caught.value.url) + (caught.value.request.post_data or "")
        assert model in sent or path == "/v1/models"
        toggle.dispatch_event("click")


def test_the_openapi_document_tells_nothing_of_the_models(server):
    document = httpx.get(f"{server}/openapi.json", trust_env=False).text
    assert "english" not in document and '"example":{"words":["france","spain","tax"]}' in document
