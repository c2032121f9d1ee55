"""The router inside someone else's FastAPI application."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Annotated

import pytest
from fastapi import APIRouter, BackgroundTasks, Depends, FastAPI, Header, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.security import APIKeyQuery
from fastapi.testclient import TestClient
from pydantic import BaseModel

from tests.helpers import ENVIRONMENT, publish, python, wait_for
from wordvane import InputError
from wordvane.app import create_router

WORDS = {"words": ["he", "she", "tax"]}
EVERY_ROUTE = {
    "vector?word=he": None,
    "similarity?a=he&b=she": None,
    "neighbors?word=he": None,
    "analogy?a=he&b=his&c=she": None,
    "word?word=he": None,
    "vocabulary": None,
    "ngrams?word=he": None,
    "info": None,
    "models": None,
    "models/english": None,
    "vectors": WORDS,
    "text-vectors": {"texts": ["he said"]},
    "embeddings": {"input": "he said"},
    "set-similarity": {"a": ["he"], "b": ["she"]},
    "similarity-matrix": WORDS,
    "odd-one-out": WORDS,
    "search": {"positive": ["he"]},
    "batch-neighbors": WORDS,
}


def host(router, *dependencies, **settings):
    app = FastAPI(**settings)
    app.include_router(router, prefix="/words", dependencies=list(map(Depends, dependencies)))
    return app


def test_every_route_runs_every_kind_of_dependency(english):
    calls = []

    def token(x_token: Annotated[str, Header()]):
        if x_token != "right":
            raise HTTPException(403)
        calls.append("sync")

    async def stamp(response: Response, tasks: BackgroundTasks):
        response.headers["x-stamp"] = "yes"
        tasks.add_task(calls.append, "background")
        calls.append("async")

    def session():
        calls.append("open")
        yield
        calls.append("close")

    app = host(create_router([english.path]), stamp, session, dependencies=[Depends(token)])
    assert len(app.openapi()["paths"]) == len(EVERY_ROUTE)
    with TestClient(app) as client:
        for route, body in EVERY_ROUTE.items():
            calls.clear()
            refused, answered = (
                client.request("POST" if body else "GET", f"/words/v1/{route}", json=body, headers={"x-token": value})
                for value in ("wrong", "right")
            )
            assert (refused.status_code, answered.status_code, answered.headers["x-stamp"]) == (403, 200, "yes"), route
            assert calls == ["sync", "async", "open", "background", "close"]


def test_dependencies_of_an_outer_router_run_too(plain):
    def refuse():
        raise HTTPException(405, "theirs")

    outer, app = APIRouter(dependencies=[Depends(refuse)]), FastAPI()
    outer.include_router(create_router(plain.path))
    app.include_router(outer)
    assert TestClient(app).get("/v1/vector?word=w1").json() == {"detail": "theirs"}


class Paging(BaseModel):
    page: int = 1


def test_a_dependency_may_have_parameters_but_a_misspelt_one_is_still_an_error(plain):
    def tenant(request: Request, tag: Annotated[list[str], Query(alias="t")], paging: Annotated[Paging, Query()]):
        assert request.query_params["raw"] == "1"

    def stand_in(other: str):
        pass

    app = host(create_router([plain.path]), tenant, APIKeyQuery(name="key"))
    client, route = TestClient(app), "/words/v1/neighbors?word=w1&k=2&key=x"
    assert len(client.get(f"{route}&t=a&t=b&page=2&raw=1").json()["neighbors"]) == 2
    assert client.get(f"{route}&t=a&raw=1&topn=3").json()["error"]["param"] == "topn"
    assert client.get(route).json()["detail"][0]["loc"] == ["query", "t"]
    app.dependency_overrides[tenant] = stand_in
    assert client.get(f"{route}&other=1").status_code == 200


def test_a_dependency_may_read_the_body(plain):
    async def signed(request: Request):
        assert b"w1" in await request.body()

    client = TestClient(host(create_router([plain.path]), signed))
    assert client.post("/words/v1/vectors", json={"words": ["w1"]}).json()["results"][0]["known"]


def test_our_errors_and_limits_survive_their_exception_handlers(plain):
    kinds = Exception, ValueError, KeyError, RequestValidationError, 404, 405, 422
    handlers = dict.fromkeys(kinds, lambda request, error: PlainTextResponse("theirs", 418))
    router = create_router([plain.path], max_k=3, max_batch=2, max_body_bytes=100, max_word_length=6, max_results=3)
    client = TestClient(host(router, exception_handlers=handlers), base_url="http://test/words/v1")
    for response, status, code in [
        (client.get("vector?word=pariss"), 404, "word_not_found"),
        (client.get("models/none"), 404, "model_not_found"),
        (client.post("vector"), 405, "method_not_allowed"),
        (client.post("vectors", content=iter([b" " * 101])), 413, "body_too_large"),
        (client.get("vector"), 422, "invalid_input"),
        (client.post("vectors", content=b"{"), 422, "invalid_input"),
        (client.get("neighbors?word=w1&k=4"), 422, "limit_exceeded"),
        (client.get("vector?word=toolong"), 422, "limit_exceeded"),
        (client.post("vectors", json={"words": ["w1"] * 3}), 422, "limit_exceeded"),
        (client.post("similarity-matrix", json={"words": ["w1"] * 2}), 422, "limit_exceeded"),
    ]:
        assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert client.get("elsewhere").text == "theirs"
    with pytest.raises(InputError, match=r"^max_k: "):
        create_router([plain.path], max_k=0)


@pytest.mark.filterwarnings("error:Duplicate Operation ID")
def test_two_routers_keep_their_own_models_and_limits_and_are_documented(plain, korean):
    app = FastAPI()
    app.include_router(create_router([plain.path], max_k=2), prefix="/a")
    app.include_router(create_router([korean.path]), prefix="/b")
    with TestClient(app) as client:
        assert [client.get(f"/{prefix}/v1/info").json()["name"] for prefix in "ab"] == ["plain", "한국어"]
        assert [client.get(f"/{prefix}/v1/neighbors?word=서울").status_code for prefix in "ab"] == [422, 200]
        paths = client.get("/openapi.json").json()["paths"]
    assert [(p["name"], p["required"]) for p in paths["/a/v1/word"]["get"]["parameters"]] == [
        ("model", False),
        ("word", True),
    ]
    body = paths["/b/v1/search"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert "weight" in body["properties"]["positive"]["items"]["anyOf"][2]["properties"]


def test_it_reloads_within_their_lifespan_and_stops_with_it(tmp_path):
    events = []

    @asynccontextmanager
    async def lifespan(app):
        events.append("up")
        yield
        events.append("down")

    app, before = host(create_router([tmp_path], reload_seconds=0.02), lifespan=lifespan), set(threading.enumerate())
    for value in 1, 2:  # an application can be started again
        with TestClient(app) as client:

            def answering():
                return client.get("/words/v1/neighbors?word=a&model=m").headers.get("wordvane-generation")

            for _ in range(2):
                generation = publish(tmp_path / "m", value).manifest.generation
                wait_for(lambda generation=generation: answering() == generation)
            shutil.rmtree(tmp_path / "m")
            wait_for(lambda: answering() is None)
        wait_for(lambda: set(threading.enumerate()) <= before)
    assert events == ["up", "down"] * 2


def test_it_reloads_and_searches_with_no_lifespan(tmp_path):
    app = FastAPI()
    app.mount("/mounted", host(create_router([publish(tmp_path / "m").path], reload_seconds=0.5)))
    client = TestClient(app, base_url="http://test/mounted/words/v1")  # each request has an event loop of its own
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: client.get("neighbors?word=a").status_code, range(40))) == {200}
    publish(tmp_path / "m", 2)
    wait_for(lambda: client.get("vector?word=a").json()["vector"][0] == 2)


EMBED_AND_COMPARE = """
import gc, logging, os, signal, sys
import faiss, numpy, prometheus_client, threadpoolctl
from fastapi import FastAPI
from fastapi.testclient import TestClient

def state():
    loggers = map(logging.getLogger, ["", "wordvane", "uvicorn", "uvicorn.access"])
    return (
        [(list(logger.handlers), logger.level, logger.propagate) for logger in loggers],
        gc.get_freeze_count(), gc.get_threshold(), sys.getswitchinterval(), dict(os.environ),
        [pool["num_threads"] for pool in threadpoolctl.threadpool_info()], faiss.omp_get_max_threads(),
        [metric.name for metric in prometheus_client.REGISTRY.collect()], signal.getsignal(signal.SIGTERM),
    )

before, app = state(), FastAPI()
import wordvane
app.include_router(wordvane.app.create_router([sys.argv[1]]))
with TestClient(app) as client:
    print(len(client.get("/v1/neighbors?word=w1&k=5").json()["neighbors"]), state() == before)
"""


def test_it_changes_nothing_process_wide_and_reads_no_variable(plain):
    variables = {"WORDVANE_MAX_K": "1", "WORDVANE_API_KEY": "x", "WORDVANE_PORT": "tcp://x", "WORDVANE_MODELS": "none"}
    assert python(EMBED_AND_COMPARE, plain.path, env=ENVIRONMENT | variables) == "5 True"
