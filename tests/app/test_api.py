"""The HTTP API of a real server, against the Python API, the OpenAI client and its own schema."""

import base64
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest

from tests.helpers import ENVIRONMENT, serving


@pytest.fixture(scope="module")
def client(english, korean, plain, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("api") / "log", english.path, korean.path, plain.path) as client:
        yield client


def ask(client, method, route, /, model="english", **values):
    values["model"] = model
    return client.request(method, f"/v1/{route}", **{"params" if method == "GET" else "json": values})


def get(client, route, **values):
    return ask(client, "GET", route, **values).raise_for_status().json()


def post(client, route, **values):
    return ask(client, "POST", route, **values).raise_for_status().json()


def same(reply, found):
    assert [neighbor["word"] for neighbor in reply["neighbors"]] == [word for word, _ in found]
    assert [neighbor["score"] for neighbor in reply["neighbors"]] == pytest.approx(
        [score for _, score in found], abs=1e-5
    )


@pytest.mark.parametrize(
    ("name", "word", "others", "known"),
    [
        ("english", "france", ["he", "his"], True),
        ("english", "goverment", ["he", "his"], False),
        ("korean", "강아쥐는", ["서울", "부산"], False),
    ],
)
def test_every_route_answers_as_python_does(client, request, name, word, others, known):
    model, (a, b) = request.getfixturevalue(name), others
    on = {"model": model.name}
    vector = get(client, "vector", word=word, **on)
    assert (vector["word"], vector["known"], "ngram_coverage" in vector) == (word, known, not known)
    np.testing.assert_array_equal(np.float32(vector["vector"]), model.vector(word))
    (packed,) = post(client, "vectors", words=[word], encoding_format="base64", **on)["results"]
    assert base64.b64decode(packed["vector"]) == model.vector(word).tobytes()

    for reply, found in [
        (get(client, "neighbors", word=word, k=4, **on), model.neighbors(word, 4)),
        (get(client, "neighbors", word=word, within=others, exclude=[a], **on), model.neighbors(word, within=[b])),
        (post(client, "batch-neighbors", words=[word], exact=True, **on)["results"][0], model.neighbors(word)),
        (get(client, "analogy", a=a, b=b, c=word, method="3cosmul", **on), model.analogy(a, b, word, method="3cosmul")),
        (
            post(
                client,
                "search",
                positive=[{"word": word, "weight": 2}, vector["vector"]],
                negative=[a],
                most_frequent=40,
                **on,
            ),
            model.search([(word, 2), model.vector(word)], [a], most_frequent=40),
        ),
    ]:
        same(reply, found)
        assert (reply["known"], reply["exact"]) == (known, True)
    assert get(client, "similarity", a=word, b=a, **on)["similarity"] == model.similarity(word, a)
    assert post(client, "set-similarity", a=[word], b=others, **on)["similarity"] == model.set_similarity(
        [word], others
    )
    np.testing.assert_allclose(
        post(client, "similarity-matrix", words=[word, a], **on)["matrix"],
        model.similarity_matrix([word, a]),
        atol=1e-6,
    )
    assert post(client, "odd-one-out", words=[a, word, b], **on)["word"] == word
    assert post(client, "text-vectors", texts=[f"{word}, {a}!"], **on)["results"][0]["words"] == [word, a]
    assert get(client, "word", word=a, **on) == model.word_info(a)._asdict()
    assert get(client, "ngrams", word=word, **on)["ngrams"] == [ngram._asdict() for ngram in model.ngrams(word)]
    assert get(client, "vocabulary", offset=2, limit=1, **on) == {
        "words": [model.vocabulary()[2]._asdict()],
        "next_offset": 3,
    }
    assert get(client, "info", **on)["losses"] == model.manifest.description.losses


@pytest.mark.parametrize("word", ["a/b", "100%", "c++", "new york", "😀", "<b>x</b>", "a&b=c"])
def test_any_word_can_be_asked_for(client, word):
    assert get(client, "vector", word=word, model="plain")["word"] == word


def test_spellings_are_data_and_a_request_can_ask_for_less(client, english):
    expected = [spelling._asdict() for spelling in english.lookup("goverment").spellings]
    assert get(client, "vector", word="goverment")["spellings"] == expected and expected[0]["word"] == "government"
    assert get(client, "similarity", a="he", b="goverment")["inputs"][1]["spellings"] == expected
    assert ask(client, "GET", "neighbors", word="goverment", unseen="none").json()["error"]["spellings"] == expected
    plain = get(client, "vector", word="goverment", unseen="ngrams")
    assert plain["spellings"] == []
    np.testing.assert_array_equal(np.float32(plain["vector"]), english.with_unseen("ngrams")["goverment"])
    assert post(client, "text-vectors", texts=["he goverment"], unseen="none")["results"][0]["skipped"] == ["goverment"]
    refused = ask(client, "GET", "vector", word="paris", model="plain", unseen="spelling")
    assert (refused.status_code, refused.json()["error"]["param"]) == (422, "unseen")


def test_a_text_can_give_its_words_weights(client):
    (result,) = post(client, "text-vectors", texts=["the navy and teh army"], weights=True)["results"]
    the, navy, _, teh, army = result["weights"]
    assert sum(result["weights"]) == pytest.approx(1) and max(the, teh) < min(navy, army) / 2


def test_a_batch_item_fails_alone(client):
    for route, values in ("vectors", "words"), ("batch-neighbors", "words"), ("text-vectors", "texts"):
        results = post(client, route, **{values: ["he", "გამარჯობა", "she"]})["results"]
        assert ["error" in result for result in results] == [False, True, False]
        assert "გამარჯობა" in results[1]["error"]["message"]


@pytest.mark.parametrize(
    ("method", "route", "values", "status", "message"),
    [
        ("GET", "vector", {"word": "გამარჯობა"}, 404, "გამარჯობა"),
        ("GET", "analogy", {"a": "he", "b": "გამარჯობა", "c": "she"}, 404, "გამარჯობა"),
        ("GET", "neighbors", {"word": "pariss", "model": "plain"}, 404, "Did you mean: paris"),
        ("GET", "vector", {"word": "he", "model": "nope"}, 404, "no model 'nope'"),
        ("POST", "vectors", {"words": ["he"], "model": None}, 422, "name one"),
        ("GET", "vector", {}, 422, "word"),
        ("GET", "neighbors", {"word": "he", "topn": 3}, 422, "topn"),
        ("GET", "neighbors", {"word": "he", "k": 1001}, 422, "limit of 1,000"),
        ("GET", "vector", {"word": "x" * 257}, 422, "limit of 256"),
        ("GET", "neighbors", {"word": "he", "most_frequent": 0}, 422, "most_frequent: "),
        ("GET", "neighbors", {"word": "he", "within": ["x" * 257]}, 422, "within: 257"),
        ("GET", "analogy", {"a": "he", "b": "his", "c": "x" * 257}, 422, "c: 257"),
        ("GET", "vocabulary", {"limit": 2049}, 422, "limit of 2,048"),
        ("GET", "vector", {"word": ["he", "she"]}, 422, "more than once"),
        ("POST", "embeddings", {"input": ["he"] * 2049}, 400, "limit of 2,048"),
        ("POST", "set-similarity", {"a": ["he"], "b": ["he"] * 2049}, 422, "b: 2,049"),
        ("POST", "vectors", {"words": ["he"] * 2049}, 422, "limit of 2,048"),
        ("POST", "search", {"positive": [{"word": "x" * 257}]}, 422, "limit of 256"),
        ("POST", "text-vectors", {"texts": [["x" * 257]]}, 422, "limit of 256"),
        ("POST", "batch-neighbors", {"words": ["he"] * 2000, "k": 1000}, 422, "limit of 262,144"),
        ("POST", "similarity-matrix", {"words": ["he"] * 513}, 422, "limit of 262,144"),
        ("POST", "embeddings", {"input": "x" * (17 << 20)}, 413, "max_text_bytes"),
        ("POST", "vectors", {"words": ["x" * (3 << 20)]}, 413, "max_body_bytes"),
        ("GET", "ngrams", {"word": "w1", "model": "plain"}, 422, "no n-grams"),
        ("POST", "vector", {}, 405, "POST"),
        ("GET", "nothing", {}, 404, "no such route"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_have_one_shape_and_name_the_cause(client, method, route, values, status, message):
    response = ask(client, method, route, **values)
    assert response.status_code == status
    error = response.json()["error"]
    assert set(error) - {"spellings"} == {"message", "type", "param", "code"} and message in error["message"]
    assert ("spellings" in error) == (error["code"] == "word_not_found")


def test_a_reply_names_the_generation_that_answered(client, english, plain):
    for model, response, status in [
        (english, ask(client, "GET", "vector", word="he"), 200),
        (english, client.head("/v1/vector?word=he&model=english"), 200),
        (english, ask(client, "POST", "vectors", words=["he"] * 900), 200),
        (english, ask(client, "GET", "neighbors", word="he"), 200),
        (plain, ask(client, "GET", "vector", word="pariss", model="plain"), 404),
        (plain, ask(client, "GET", "ngrams", word="w1", model="plain"), 422),
        (plain, client.get("/v1/models/plain"), 200),
    ]:
        assert (response.status_code, response.headers["wordvane-generation"]) == (status, model.manifest.generation)


def test_a_chunked_body_is_limited_too(client):
    assert client.post("/v1/vectors", content=iter([b" " * (1 << 20)] * 3)).status_code == 413


def test_concurrent_searches_get_their_own_answers(client, english):
    asked = [(word, 1 + n % 20) for n, word in enumerate(english.words()[500:700])]
    with ThreadPoolExecutor(16) as pool:
        for (word, k), reply in zip(
            asked, pool.map(lambda q: get(client, "neighbors", word=q[0], k=q[1]), asked), strict=True
        ):
            assert [found["score"] for found in reply["neighbors"]] == pytest.approx(
                [s for _, s in english.neighbors(word, k)], abs=1e-5
            )


def test_the_openai_client_works_unmodified(client, english):
    api = openai.OpenAI(base_url=str(client.base_url.join("/v1")), api_key="unused", max_retries=0)
    assert [model.id for model in api.models.list()] == ["english", "한국어", "plain"]
    assert api.models.retrieve("한국어").created > 0
    texts = ["The State of the Union", "goverment"]
    for options in {}, {"encoding_format": "float"}, {"dimensions": english.dim, "user": "x"}:
        reply = api.embeddings.create(model="english", input=texts, **options)
        np.testing.assert_allclose(
            [item.embedding for item in reply.data], [english.text_vector(text).vector for text in texts], atol=1e-7
        )
        assert ([item.index for item in reply.data], reply.usage.total_tokens, reply.model) == ([0, 1], 6, "english")
    with pytest.raises(openai.NotFoundError) as caught:
        api.embeddings.create(model="text-embedding-3-small", input="he")
    assert caught.value.code == "model_not_found"
    with pytest.raises(openai.BadRequestError, match="token ids"):
        api.embeddings.create(model="english", input=[[1, 2]])


def test_cors_is_off(client):
    assert "access-control-allow-origin" not in client.get("/v1/models", headers={"origin": "http://a.test"}).headers


def test_schemathesis_finds_no_crash_and_no_reply_outside_the_schema(english, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(tmp_path / "log", english.path) as client:
        arguments = [
            str(client.base_url.join("/openapi.json")),
            "--checks",
            checks,
            "--max-examples",
            "15",
            "--seed",
            "1",
        ]
        result = subprocess.run(
            ["schemathesis", "run", *arguments, "--phases", "examples,coverage,fuzzing"],
            cwd=tmp_path,
            env=ENVIRONMENT,
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0, result.stdout
