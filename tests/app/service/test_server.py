"""Operating the server: keys, reloads, overload, workers, logs and signals."""

import json
import re
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from gensim.test.utils import datapath
from prometheus_client.parser import text_string_to_metric_families

from tests.helpers import ENVIRONMENT, command, connected, publish, python, serving, wait_for
from wordvane.app import create_router
from wordvane.search.searcher import Searcher


def events(log):
    return [json.loads(line) for line in log.read_text().splitlines()[1:]]


def test_key_cors_and_logs(plain, tmp_path):
    env = {"WORDVANE_API_KEY": "s3cret", "WORDVANE_MODELS": str(plain.path), "WORDVANE_MAX_K": "3"}
    with serving(tmp_path / "log", "--cors-origins", "http://a.test", "--max-k", 5, env=env) as client:
        for header in {}, {"authorization": "Bearer wrong"}, {"authorization": "s3cret"}:
            refused = client.get("/v1/vector?word=Paris", headers=header)
            assert (refused.status_code, refused.json()["error"]["code"]) == (401, "invalid_api_key")
        assert [client.get(path).status_code for path in ("/healthz", "/metrics", "/", "/docs")] == [200] * 4
        preflight = {
            "origin": "http://a.test",
            "access-control-request-method": "GET",
            "access-control-request-headers": "authorization",
        }
        assert client.options("/v1/vector", headers=preflight).headers["access-control-allow-origin"] == "http://a.test"
        client.headers["authorization"] = "Bearer s3cret"
        exposed = client.get("/v1/info", headers={"origin": "http://a.test"}).headers["access-control-expose-headers"]
        assert exposed == "wordvane-generation"
        assert [client.get(f"/v1/neighbors?word=Paris&k={k}").status_code for k in (5, 6)] == [200, 422]
        assert [
            client.get(path).status_code for path in ("/v1/vector?word=private", "/private", "/v1/models/private")
        ] == [404] * 3
        assert "private" not in client.get("/metrics").text
    assert not re.search("s3cret|Paris|private", (tmp_path / "log").read_text())
    assert {"route": "/v1/neighbors", "status": 422}.items() <= next(
        e for e in events(tmp_path / "log") if e.get("status") == 422
    ).items()


def test_a_new_model_is_picked_up_and_a_damaged_one_is_not(tmp_path):
    live, done = tmp_path / "live", threading.Event()
    publish(live, 1)
    with (
        serving(tmp_path / "log", live, "--reload-seconds", 0.05, "--no-access-log") as client,
        ThreadPoolExecutor(1) as pool,
    ):

        def value():
            client.get("/v1/neighbors?word=a").raise_for_status()
            return client.get("/v1/vector?word=a").raise_for_status().json()["vector"][0]

        traffic = pool.submit(lambda: [value() for _ in iter(done.is_set, True)])
        try:
            for number in 2, 3:
                publish(live, number)
                wait_for(lambda number=number: value() == number)
            broken = publish(tmp_path / "broken", 4)
            data = shutil.copytree(broken.path / broken.manifest.generation, live / broken.manifest.generation)
            (data / "vectors.values.npy").write_bytes((data / "vectors.values.npy").read_bytes()[:-1] + b"\1")
            (broken.path / "manifest.json").replace(live / "manifest.json")
            wait_for(lambda: "checksum" in (tmp_path / "log").read_text())
            assert value() == 3
            publish(live, 5)
            wait_for(lambda: value() == 5)
        finally:
            done.set()
        assert traffic.result() == sorted(traffic.result())


def test_slow_queries_hold_up_nothing_else_and_overflow_as_429(plain, monkeypatch):
    release, real = threading.Event(), Searcher.run
    monkeypatch.setattr(Searcher, "run", lambda *arguments: release.wait(60) and real(*arguments))
    app = FastAPI()
    app.include_router(create_router([plain.path], max_in_flight=2))
    with TestClient(app) as client, ThreadPoolExecutor(3) as pool:
        slow = [pool.submit(client.get, "/v1/neighbors?word=w1&method=3cosmul") for _ in range(3)]
        refused = wait_for(lambda: [future.result() for future in slow if future.done()])[0]
        quick = [
            client.get("/v1/models"),
            client.get("/v1/vector?word=w1"),
            client.post("/v1/vectors", json={"words": ["w1"] * 900}),
        ]
        release.set()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert [response.status_code for response in quick] == [200] * 3
        assert sorted(future.result().status_code for future in slow) == [200, 200, 429]


def test_metrics_add_up_across_workers(plain, tmp_path):
    with serving(tmp_path / "log", plain.path, "--workers", 2) as client:
        wait_for(lambda: (tmp_path / "log").read_text().count("startup complete") == 2)
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda _: client.get("/v1/vector?word=w1", headers={"connection": "close"}), range(120))
            assert {reply.status_code for reply in replies} == {200}

        def counted():
            text = client.get("/metrics", headers={"connection": "close"}).text
            samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
            return [
                s.value for s in samples if s.name == "wordvane_requests_total" and s.labels["route"] == "/v1/vector"
            ]

        wait_for(lambda: counted() == [120])
        assert [counted() for _ in range(8)] == [[120]] * 8


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_request_in_flight(plain, tmp_path, workers):
    body = b'{"words": ["w1"]}'
    with (
        serving(tmp_path / "log", plain.path, "--workers", workers) as client,
        socket.create_connection(("127.0.0.1", client.base_url.port)) as connection,
    ):
        connection.sendall(
            b"POST /v1/vectors HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n" % len(body)
        )
        assert b"100 Continue" in connection.recv(100)
        client.process.terminate()
        wait_for(lambda: "Waiting for connections to close" in (tmp_path / "log").read_text())
        connection.sendall(body)
        assert connection.recv(1 << 16).startswith(b"HTTP/1.1 200")
        assert client.process.wait(30) == 0


def test_runs_under_plain_uvicorn(plain, tmp_path):
    arguments, env = ["uvicorn", "wordvane.app.main:app", "--port", 0], {"WORDVANE_MODELS": str(plain.path)}
    with connected(arguments, tmp_path / "log", env=env) as client:
        assert client.get("/v1/vector?word=Paris").json()["word"] == "Paris"
    assert "Paris" not in (tmp_path / "log").read_text()


def test_serving_imports_neither_numba_nor_torch(english):
    code = "import sys, wordvane.app.cli.serving, wordvane.app.main\n"
    code += "print({'numba', 'torch', 'wordvane.training'} & set(sys.modules))"
    env = ENVIRONMENT | {"WORDVANE_MODELS": str(english.path)}
    assert python(code, env=env) == "set()"


def test_startup_failures_are_one_line(plain, tmp_path):
    stopped = tmp_path / "stopped"
    stopped.mkdir()
    (stopped / "checkpoint.npz").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            ([plain.path, "--port", taken.getsockname()[1]], "Cannot listen"),
            ([tmp_path / "none", "--port", 0], "no model at"),
            ([stopped, "--port", 0], "has no manifest"),
            ([plain.path, plain.path, "--port", 0], "both be named"),
        ]:
            result = command("serve", *arguments)
            assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1


def test_serves_a_vector_file(tmp_path):
    with serving(tmp_path / "log", datapath("test_glove.txt"), "--workers", 2) as client:
        assert client.get("/v1/vector?word=the&model=test_glove").json()["known"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_parent_folder_is_served_as_its_models_come_and_go(tmp_path, workers):
    folder, log = tmp_path / "models", tmp_path / "log"
    folder.mkdir()
    with serving(log, folder, "--workers", workers, "--reload-seconds", 0.05, "--no-access-log") as client:
        client.headers["connection"] = "close"

        def every_worker_logged(event, name):
            return sum((line["event"], line.get("model")) == (event, name) for line in events(log)) == workers

        def statuses(query):
            return {client.get(f"/v1/vector?word=a&{query}").status_code for _ in range(10)}

        wait_for(lambda: log.read_text().count("startup complete") == workers)
        assert client.get("/v1/models").json()["data"] == []
        publish(folder / "first")
        wait_for(lambda: every_worker_logged("model added", "first"))
        assert (statuses("model=first"), statuses("")) == ({200}, {422})
        publish(folder / "second")
        shutil.rmtree(folder / "first")
        wait_for(lambda: every_worker_logged("model added", "second") and every_worker_logged("model dropped", "first"))
        assert (statuses("model=first"), statuses("model=second")) == ({404}, {200})
