"""The baseline: a plain FastAPI wrapper round gensim, as people write one. $VECTORS names the file."""

import os

from fastapi import FastAPI
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

FILE = os.environ["VECTORS"]
vectors = (
    load_facebook_vectors(FILE) if os.environ.get("FASTTEXT") else KeyedVectors.load_word2vec_format(FILE, binary=True)
)
vectors.fill_norms()
app = FastAPI()


@app.get("/readyz")
def ready():
    return {}


@app.get("/v1/vector")
def vector(word: str):
    return {"word": word, "vector": vectors[word].tolist()}


@app.get("/v1/similarity")
def similarity(a: str, b: str):
    return {"similarity": float(vectors.similarity(a, b))}


@app.get("/v1/neighbors")
def neighbors(word: str, k: int = 10):
    return {"neighbors": [{"word": w, "score": s} for w, s in vectors.most_similar(word, topn=k)]}


@app.get("/v1/analogy")
def analogy(a: str, b: str, c: str, k: int = 10):
    return {"neighbors": [{"word": w, "score": s} for w, s in vectors.most_similar([b, c], [a], topn=k)]}
