"""Clients that are slow, silent, greedy or unusual, against a real server."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from http.client import HTTPResponse

import pytest

from tests.helpers import connected, serving, wait_for

BODY = b'{"words": ["the"]}'
PROBE = b"GET /healthz HTTP/1.1\r\nHost: x\r\n\r\n"
UPGRADE = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAAAAIAAAAA\r\n"


def post(body, headers=b"", route=b"vectors"):
    return b"POST /v1/%s HTTP/1.1\r\nHost: x\r\n%sContent-Length: %d\r\n\r\n%s" % (route, headers, len(body), body)


def connect(client, data=b""):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)  # so that an unread reply stays in the server
    connection.settimeout(30)
    connection.connect(("127.0.0.1", client.base_url.port))
    connection.sendall(data)
    return connection


def reply(connection):
    """The status, and the code if it is an error."""
    response = HTTPResponse(connection)
    response.begin()
    return response.status, json.loads(response.read()).get("error", {}).get("code")


def rest(connection):
    """All that arrives until the server closes the connection."""
    received = b""
    with suppress(ConnectionResetError):
        while data := connection.recv(1 << 20):
            received += data
    return received


@pytest.fixture(scope="module")
def client(english, tmp_path_factory):
    limits = "--client-timeout-seconds", 1, "--max-connections", 20, "--max-buffered-bytes", 1 << 20
    with serving(tmp_path_factory.mktemp("connection") / "log", english.path, *limits, "--max-batch", 9000) as client:
        client.headers["connection"] = "close"
        yield client


def test_silent_and_trickling_clients_are_dropped_but_an_idle_one_is_not(client):
    with ExitStack() as stack:
        idle, spare, blank, head, body, trickle = (
            stack.enter_context(connect(client, data))
            for data in (PROBE, b"", PROBE, PROBE[:-5], post(BODY)[:-5], PROBE[:-2] + b"X: ")
        )
        assert reply(idle) == reply(blank) == (200, None)
        blank.sendall(b"\r\n")  # which ends uvicorn's wait between requests, and begins none
        with pytest.raises(ConnectionError):
            for _ in range(300):
                trickle.sendall(b"x")
                time.sleep(0.1)
        assert rest(spare) == b""
        assert reply(head) == reply(body) == reply(blank) == (408, "request_timeout")
        idle.sendall(PROBE)
        assert reply(idle) == (200, None)


def test_an_idle_connection_is_closed_in_the_end(plain, tmp_path):
    with serving(tmp_path / "log", plain.path, "--keep-alive-seconds", 1) as client, connect(client, PROBE) as idle:
        assert reply(idle) == (200, None) and rest(idle) == b""


def test_a_slow_but_steady_upload_is_answered(client):
    request = post(BODY + b" " * 300_000)
    with connect(client) as connection:
        for start in range(0, len(request), 10_000):
            connection.sendall(request[start : start + 10_000])
            time.sleep(0.1)
        assert reply(connection) == (200, None)


def test_an_unread_reply_holds_back_only_large_ones_and_only_for_a_time(client):
    large = {"words": ["the"] * 9000}
    with connect(client, post(json.dumps(large).encode())) as hoarder:
        assert hoarder.recv(12) == b"HTTP/1.1 200"
        for refused in client.post("/v1/vectors", json=large), client.post("/v1/vectors", content=BODY + b" " * 99_999):
            assert refused.status_code == 429 and "max_buffered_bytes" in refused.json()["error"]["message"]
        assert client.post("/v1/vectors", content=BODY).status_code == 200
        wait_for(lambda: client.post("/v1/vectors", json=large).status_code == 200)
        assert not rest(hoarder).endswith(b"]}]}")


@pytest.mark.parametrize(
    "start",
    [b"GET /", PROBE[:-2] + b"X: ", b"POST /v1/vectors HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX: "],
    ids=["url", "header", "trailer"],
)
def test_an_endless_head_is_refused(client, start):
    with connect(client, start) as connection:
        with pytest.raises(ConnectionError):
            connection.sendall(b"x" * (48 << 20))
        assert reply(connection) == (431, "headers_too_large")


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (post(BODY, b"a:\r\n" * 300), 431),
        (PROBE[:-2] + b"a:\r\n" * 300, 431),
        (b"POST /v1/vectors HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + b"1\r\n \r\n" * 65_537, 413),
    ],
    ids=["headers", "unfinished headers", "chunks"],
)
def test_a_request_in_too_many_pieces_is_refused(client, data, status):
    with connect(client, data) as connection:
        assert reply(connection)[0] == status


def test_requests_may_be_pipelined_but_not_without_end(client):
    last = PROBE[:-2] + b"Connection: close\r\n\r\n"
    with connect(client, PROBE * 50 + last) as modest, connect(client, PROBE * 1000 + last) as greedy:
        assert rest(modest).count(b"200 OK") == 51
        assert rest(greedy).count(b"200 OK") < 1000


@pytest.mark.parametrize("data", [b"hello\r\n\r\n", b"CONNECT a.test:80 HTTP/1.1\r\n\r\n"])
def test_what_is_no_request_gets_our_400(client, data):
    with connect(client, data) as connection:
        assert reply(connection) == (400, "bad_request")


def test_silent_clients_cannot_lock_others_out(client):
    with ExitStack() as stack:
        silent = [stack.enter_context(connect(client)) for _ in range(40)]
        assert client.get("/healthz").status_code == 200
        assert [reply(oldest) for oldest in silent[:20]] == [(503, "unavailable")] * 20


def test_an_offer_to_upgrade_is_declined_and_the_body_kept(client):
    request = post(BODY, UPGRADE)
    chunked = b"POST /v1/vectors HTTP/1.1\r\n%sTransfer-Encoding: chunked\r\n\r\n12\r\n%s\r\n0\r\n\r\n" % (
        UPGRADE,
        BODY,
    )
    with connect(client) as connection:
        for pieces in [request], [request[: -len(BODY)], BODY], [chunked], [PROBE[:-2] + UPGRADE + b"\r\n"], [PROBE]:
            for piece in pieces:
                connection.sendall(piece)
                time.sleep(0.02)
            assert reply(connection) == (200, None)


JAVA = """
import java.net.URI;
import java.net.http.*;

class Ask {
    public static void main(String[] given) throws Exception {
        var request = HttpRequest.newBuilder(URI.create(given[0])).POST(HttpRequest.BodyPublishers.ofString(given[1]));
        System.out.print(HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString()).body());
    }
}
"""


@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_javas_standard_client_can_post(client, tmp_path):
    (tmp_path / "Ask.java").write_text(JAVA)
    output = subprocess.check_output(["java", tmp_path / "Ask.java", str(client.base_url.join("/v1/vectors")), BODY])
    assert json.loads(output)["results"][0]["word"] == "the"


def test_plain_uvicorn_can_use_our_connections(english, tmp_path):
    arguments = ["uvicorn", "wordvane.app.main:app", "--http", "wordvane.app.service.connection:Connection"]
    with (
        connected([*arguments, "--port", 0], tmp_path / "log", env={"WORDVANE_MODELS": str(english.path)}) as client,
        connect(client, post(BODY, UPGRADE)) as connection,
    ):
        assert reply(connection) == (200, None)
