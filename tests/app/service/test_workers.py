"""Workers that die, files that change under them, and the places where a server is started."""

import os
import re
import signal

import httpx
import psutil
import pytest

from tests.helpers import publish, serving, wait_for
from wordvane.app.service.settings import ServerSettings
from wordvane.errors import InputError, validated


def started(log):
    """The process ids of the workers that have started, once all that began to have."""
    text = log.read_text()
    workers = list(map(int, re.findall(r"Started server process \[(\d+)]", text)))
    return workers if text.count("startup complete") == len(workers) else []


def test_a_dead_worker_is_replaced_but_never_by_one_with_a_damaged_model(tmp_path):
    model, log = publish(tmp_path / "m"), tmp_path / "log"
    with serving(log, model.path, "--workers", 2) as client:
        wait_for(lambda: len(started(log)) == 2)
        os.kill(started(log)[0], signal.SIGKILL)
        wait_for(lambda: len(started(log)) == 3)
        assert f'"worker died","pid":{started(log)[0]},"exit_status":-9' in log.read_text()
        (model.path / "manifest.json").unlink()
        os.kill(started(log)[1], signal.SIGKILL)
        assert client.process.wait(60) == 1
    assert "has no manifest.json" in log.read_text() and "could not start" in log.read_text()


def test_workers_end_with_a_killed_parent(plain, tmp_path):
    with serving(tmp_path / "log", plain.path, "--workers", 2) as client:
        wait_for(lambda: len(started(tmp_path / "log")) == 2)
        client.process.kill()
        wait_for(lambda: (tmp_path / "log").read_text().count("Finished server process") == 2)
        with pytest.raises(httpx.ConnectError):
            httpx.get(client.base_url.join("/healthz"), trust_env=False)


def test_a_replaced_model_is_unmapped_and_one_cut_short_in_place_is_named(tmp_path):
    first, log = publish(tmp_path / "m", 1), tmp_path / "log"
    with serving(log, first.path, "--reload-seconds", 0.05) as client:
        assert [client.get(f"/v1/neighbors?word={word}").status_code for word in ("a", "none")] == [200, 404]
        second = publish(first.path, 2).manifest.generation
        server = psutil.Process(client.process.pid)
        wait_for(lambda: {*re.findall(r"data-[0-9a-f]{16}", str(server.memory_maps()))} == {second})
        wait_for(lambda: "model reloaded" in log.read_text())
        (first.path / second / "vectors.values.npy").write_bytes(b"")
        with pytest.raises(httpx.TransportError):
            client.get("/v1/vector?word=a")
        assert client.process.wait(30) == 128 + signal.SIGBUS
    assert "overwritten in place" in log.read_text()


def test_behind_a_proxy_with_a_key_from_a_file(plain, tmp_path):
    env = {"WORDVANE_API_KEY": "s3cret\n", "WORDVANE_ROOT_PATH": "/v1/words/"}
    with serving(tmp_path / "log", plain.path, env=env) as client:
        for path in "/healthz", "/metrics", "/", "/explorer/main.js":
            assert client.get(path).status_code == 200, path
        assert 'src="explorer/reference.js"' in client.get("/docs").text
        assert client.get("/openapi.json").json()["servers"] == [{"url": "/v1/words"}]
        assert client.get("/v1/info").status_code == 401
        assert client.get("/v1/info", headers={"authorization": "Bearer s3cret"}).json()["name"] == "plain"
    assert "need the API key" in (tmp_path / "log").read_text().splitlines()[0]


def test_the_variables_of_a_kubernetes_pod(monkeypatch):
    for name, value in {"PORT": "tcp://10.0.0.7:80", "SERVICE_PORT": "80", "PORT_80_TCP": "x", "API_KEY": ""}.items():
        monkeypatch.setenv(f"WORDVANE_{name}", value)
    settings = ServerSettings()
    assert (settings.port, ServerSettings(port=9).port) == (8000, 9) and settings.key_notice.startswith("No API key")
    with pytest.raises(InputError, match="api_key"):
        validated(ServerSettings, api_key="\n")
