"""The baselines: two FastAPI wrappers round gensim. $VECTORS names the file.

`plain` is as people write one. `tuned` has async handlers and orjson, and skips FastAPI's encoder.
"""

import os
from base64 import b64encode
from typing import Annotated

import orjson
from fastapi import Body, FastAPI, Response
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

FILE = os.environ["VECTORS"]
vectors = (
    load_facebook_vectors(FILE) if os.environ.get("FASTTEXT") else KeyedVectors.load_word2vec_format(FILE, binary=True)
)
vectors.fill_norms()
plain, tuned = FastAPI(), FastAPI()


def as_json(reply: dict[str, object]) -> Response:
    return Response(orjson.dumps(reply, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")


@plain.get("/readyz")
@tuned.get("/readyz")
def ready():
    return {}


@plain.get("/v1/vector")
def vector(word: str):
    return {"word": word, "vector": vectors[word].tolist()}


@plain.get("/v1/similarity")
def similarity(a: str, b: str):
    return {"similarity": float(vectors.similarity(a, b))}


@plain.get("/v1/neighbors")
def neighbors(word: str, k: int = 10):
    return {"neighbors": [{"word": w, "score": s} for w, s in vectors.most_similar(word, topn=k)]}


@plain.get("/v1/analogy")
def analogy(a: str, b: str, c: str, k: int = 10):
    return {"neighbors": [{"word": w, "score": s} for w, s in vectors.most_similar([b, c], [a], topn=k)]}


@plain.post("/v1/vectors")
def batch(words: Annotated[list[str], Body(embed=True)]):
    return {"results": [{"word": word, "vector": b64encode(vectors[word]).decode()} for word in words]}


@tuned.get("/v1/vector")
async def tuned_vector(word: str):
    return as_json({"word": word, "vector": vectors[word]})


@tuned.get("/v1/similarity")
async def tuned_similarity(a: str, b: str):
    return as_json(similarity(a, b))


@tuned.get("/v1/neighbors")
async def tuned_neighbors(word: str, k: int = 10):
    return as_json(neighbors(word, k))


@tuned.get("/v1/analogy")
async def tuned_analogy(a: str, b: str, c: str, k: int = 10):
    return as_json(analogy(a, b, c, k))


@tuned.post("/v1/vectors")
async def tuned_batch(words: Annotated[list[str], Body(embed=True)]):
    return as_json(batch(words))
