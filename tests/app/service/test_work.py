"""A request's work: limited before it starts, kept off the event loop, and dropped when no one waits for it."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

import wordvane
from tests.helpers import clustered, serving, wait_for
from wordvane.app import create_router
from wordvane.app.api import ENDPOINTS
from wordvane.app.service import parsing
from wordvane.vectors.embeddings import Embeddings

WORDS = [f"w{row}" for row in range(50_000)]
ENDLESS = {"words": WORDS * 2, "exact": True, "k": 1}  # over a minute's work
UNLIMITED = "--max-batch", 100_000, "--threads", 1


def routed(model, **limits):
    app = FastAPI()
    app.include_router(create_router([model.path], **limits))
    return TestClient(app, base_url="http://test/v1")


def list_schemas(schema):
    if isinstance(schema, dict):
        if schema.get("type") == "list":
            yield schema
        schema = list(schema.values())
    if isinstance(schema, list | tuple):
        for part in schema:
            yield from list_schemas(part)


@pytest.mark.parametrize("endpoint", [e for e in ENDPOINTS if e.method == "POST"], ids=lambda endpoint: endpoint.path)
def test_every_list_in_a_request_stops_at_its_first_fault(endpoint):
    endpoint.request.model_rebuild()
    assert {schema.get("fail_fast") for schema in list_schemas(endpoint.request.__pydantic_core_schema__)} == {True}


def weight(value):
    if not isinstance(value, list | dict):
        return 0
    items, fields = (list(value.values()), len(value)) if isinstance(value, dict) else (value, 0)
    return parsing.STRUCTURE_COST * (1 + fields) + max(0, len(items) - 1) + sum(map(weight, items))


TEXTS = st.text('\\",:[{a가\n')
JSON = st.recursive(TEXTS | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner))


@given(JSON, st.integers(1, 9), st.booleans())
def test_values_are_counted_exactly_and_never_inside_a_string(value, block, escaped):
    body = json.dumps(value, ensure_ascii=escaped).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "COUNTING_BYTES", block)
        assert [parsing.has_more_values(body, weight(value) + more) for more in (-1, 0)] == [True, False]


def test_too_much_work_is_refused_by_name_and_real_use_is_not(english):
    known, unseen = english.words()[:2048], [f"governmentx{n}" for n in range(2048)]
    with routed(english, max_work_seconds=0.05) as client:
        for route, body, limit in [
            ("search", {"positive": [0] * 500_000}, "max_values"),
            ("embeddings", {"input": [[]] * 20_000}, "max_values"),
            ("search", {"positive": known, "method": "3cosmul"}, "max_work_seconds"),
            ("search", {"positive": ["he"], "exclude": known * 10}, "max_work_seconds"),
            ("search", {"positive": ["he"], "negative": unseen}, "max_work_seconds"),
            ("set-similarity", {"a": ["he"], "b": unseen}, "max_work_seconds"),
            ("similarity-matrix", {"words": ["he"], "columns": unseen}, "max_work_seconds"),
            *(
                (route, {"words": unseen}, "max_work_seconds")
                for route in ("vectors", "odd-one-out", "batch-neighbors")
            ),
        ]:
            error = client.post(route, json=body).json()["error"]
            assert error["code"] == "limit_exceeded" and limit in error["message"], route
        for route, body in [
            ("batch-neighbors", {"words": known, "exact": True, "exclude": known * 5}),
            ("search", {"positive": known, "method": "3cosmul", "most_frequent": 500}),
            ("embeddings", {"input": ['he said, "' + "[,]" * 1000] * 1000}),
        ]:
            assert client.post(route, json=body).status_code == 200, route


def test_a_small_request_that_is_much_work_leaves_the_event_loop(english, monkeypatch):
    threads, lookup = set(), Embeddings.lookup
    monkeypatch.setattr(Embeddings, "lookup", lambda *given: threads.add(threading.current_thread()) or lookup(*given))
    with routed(english) as client:
        loop = client.portal.call(threading.current_thread)
        for word, on_loop in ("the", True), ("thex", False):
            threads.clear()
            assert client.post("odd-one-out", json={"words": [word] * 100}).status_code == 200
            assert (threads == {loop}) == on_loop


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return wordvane.from_arrays(WORDS, clustered(len(WORDS), 400), tmp_path_factory.mktemp("work") / "m", recall=1)


def busy(client):
    return psutil.Process(client.process.pid).cpu_percent(0.2) > 20


def test_long_work_holds_up_no_other_kind_and_ends_when_its_client_leaves(large, tmp_path):
    body = json.dumps(ENDLESS).encode()
    request = b"POST /v1/batch-neighbors HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    with serving(tmp_path / "log", large.path, *UNLIMITED) as client:
        others = [socket.create_connection(("127.0.0.1", client.base_url.port)) for _ in range(3)]
        for other in others:
            other.sendall(request)
        wait_for(lambda: busy(client))
        client.get("/v1/vocabulary?prefix=w&limit=2000").raise_for_status()
        client.get("/v1/neighbors?word=w1&exact=true").raise_for_status()
        client.post("/v1/embeddings", json={"input": "w1 " * 1000}).raise_for_status()
        assert "batch-neighbors" not in (tmp_path / "log").read_text()
        for other in others:
            other.close()
        wait_for(lambda: (tmp_path / "log").read_text().count('"status":499') == 3)
        wait_for(lambda: not busy(client))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_closing_server_takes_no_connection_and_ends_long_work_with_503(large, tmp_path, workers):
    arguments = large.path, *UNLIMITED, "--workers", workers, "--shutdown-seconds", 2
    with serving(tmp_path / "log", *arguments) as client, ThreadPoolExecutor(1) as pool:
        wait_for(lambda: (tmp_path / "log").read_text().count("startup complete") == workers)
        parent = psutil.Process(client.process.pid)
        slow = pool.submit(client.post, "/v1/batch-neighbors", json=ENDLESS)
        wait_for(lambda: any(process.cpu_percent(0.2) > 20 for process in [parent, *parent.children()]))
        parent.terminate()
        wait_for(lambda: (tmp_path / "log").read_text().count("Shutting down") == workers)
        wait_for(lambda: "Waiting for connections" in (tmp_path / "log").read_text())
        with pytest.raises(httpx.ConnectError):
            httpx.get(client.base_url.join("/healthz"), trust_env=False)
        assert (slow.result().status_code, slow.result().json()["error"]["code"]) == (503, "unavailable")
        assert client.process.wait(30) == 0
