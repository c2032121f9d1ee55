"""The scorecard's tables."""

from collections.abc import Iterable, Iterator
from itertools import chain, product
from pathlib import Path
from statistics import fmean

from gensim.models import Word2Vec

import wordvane
from benchmarks.measure import print_header, print_scores
from benchmarks.scorecard import measures
from benchmarks.scorecard.shop import Shop
from benchmarks.scorecard.trainers import Bench, Trained
from wordvane.evaluation.testsets import Pairs, read_test_set
from wordvane.text.korean import HANGUL

ENGLISH_PAIRS = ("wordsim353.tsv", "simlex999.txt", "EN-MEN-TR-3k.txt", "EN-RW-STANFORD.txt")
KOREAN_PAIRS = "WS353_korean.csv"
OTHER_EPOCHS = (8, 30, 100)
VISITS, MOVED, NIGHTS = 30_000, 60, 7


def _seeded(bench: Bench, corpus: Path, algorithm: str) -> Iterator[tuple[Trained, ...]]:
    """Each trainer's models, one for each seed."""
    return zip(*(bench.both(corpus, algorithm, seed) for seed in bench.seeds), strict=True)


def _head(bench: Bench, name: str, kilobytes: int) -> Path:
    with (bench.data / f"{name}.txt").open("rb") as file:
        lines = file.read(kilobytes * 1000).split(b"\n")[:-1]
    return bench.corpus(f"{name}-{kilobytes}kB", map(bytes.decode, lines))


def _analogies(bench: Bench, model: wordvane.Model) -> tuple[float, float, float]:
    return measures.analogy_halves(model, bench.data / "eval" / "questions-words.txt")


def _pairs(bench: Bench, models: Iterable[Trained], corpus: Path) -> float:
    with corpus.open(encoding="utf-8") as file:
        korean = len(HANGUL.findall(file.read(10_000))) > 1000
    files = [bench.data / "eval" / name for name in ([KOREAN_PAIRS] if korean else ENGLISH_PAIRS)]
    return fmean(measures.word_pairs(trained.model, files) for trained in models)


def small(bench: Bench) -> None:
    """Small corpora"""
    heads = [_head(bench, "en", 130), _head(bench, "en", 700), _head(bench, "ko", 210), _head(bench, "ko", 1100)]
    print_header(
        [
            "Corpus",
            "Tokens",
            "Algorithm",
            "Epochs",
            "Loss",
            "Mean cosine",
            "Word pairs",
            "Best of 8, 30, 100 epochs",
            "Peer",
        ]
    )
    corpora = bench.corpora or [*heads, bench.column("sst2-train"), bench.column("nsmc-train")]
    for corpus, algorithm in product(corpora, bench.algorithms):
        *peers, ours = _seeded(bench, corpus, algorithm)
        description, scores = ours[0].model.manifest.description, ["", "", ""]
        tokens, losses = description.corpus["tokens"], description.losses
        if tokens >= 100_000:  # a smaller vocabulary holds too few of the pairs
            others = (
                [bench.ours(corpus, algorithm=algorithm, seed=s, epochs=e) for s in bench.seeds] for e in OTHER_EPOCHS
            )
            best = max(_pairs(bench, models, corpus) for models in others)
            scores = [_pairs(bench, ours, corpus), best, _pairs(bench, peers[0], corpus) if peers else ""]
        cosine = max(measures.mean_cosine(trained.model) for trained in ours)
        print_scores(
            corpus.stem, f"{tokens:,}", algorithm, len(losses), f"{losses[0]:.2f} → {losses[-1]:.2f}", cosine, *scores
        )


def tasks(bench: Bench) -> None:
    """Tasks, with a model trained on the task's own text"""
    print_header(["Algorithm", "Trainer", "NSMC sentiment", "Cranfield nDCG@10"])
    reviews = bench.rows("nsmc-train"), bench.rows("nsmc-test")
    for algorithm in bench.algorithms:
        corpora = bench.column("nsmc-train"), bench.column("cranfield-docs", 1)
        for korean, english in zip(*(_seeded(bench, corpus, algorithm) for corpus in corpora), strict=True):
            accuracy = fmean(measures.sentiment(trained, *reviews) for trained in korean)
            print_scores(
                algorithm, korean[0].trainer, accuracy, fmean(measures.cranfield(bench, trained) for trained in english)
            )


def large(bench: Bench) -> None:
    """Larger corpora"""
    print_header(["Corpus", "Algorithm", "Trainer", "Analogies", "Meaning", "Grammar", "Word pairs"])
    for corpus, algorithm in product(bench.corpora or [bench.data / "en.txt"], bench.algorithms):
        for trained in bench.both(corpus, algorithm):
            scores = *_analogies(bench, trained.model), _pairs(bench, [trained], corpus)
            print_scores(corpus.name, algorithm, trained.trainer, *scores)


def korean(bench: Bench) -> None:
    """Korean"""
    print_header(
        [
            "Algorithm",
            "Trainer",
            "Time",
            "Words",
            "WS-353",
            "Neighbours with a particle",
            "한국 : 서울 :: 일본",
        ]
    )
    file = bench.data / "eval" / KOREAN_PAIRS
    pairs = read_test_set(file)
    assert isinstance(pairs, Pairs)
    for algorithm in bench.algorithms:
        for trained in bench.both(bench.data / "ko.txt", algorithm):
            model = trained.model
            scores = (
                model.evaluate(file, unseen=True).spearman,
                measures.particle_neighbors(model, sorted(set(chain(*pairs.words)))),
            )
            answer = model.analogy("한국", "서울", "일본", 1)[0].word
            print_scores(algorithm, trained.trainer, f"{trained.seconds:.0f} s", f"{len(model):,}", *scores, answer)


def unspaced(bench: Bench) -> None:
    """STS-B test in other languages, with a model trained on its 2,758 sentences and none of their scores"""
    print_header(["Language", "Tokenizer", "Spearman"])
    for language in "en", "zh", "ja":
        rows = bench.rows(f"stsb-{language}-test")
        corpus = bench.corpus(f"stsb-{language}", chain.from_iterable(row[:2] for row in rows))
        models = [bench.ours(corpus, seed=seed) for seed in bench.seeds]
        tokenizer = models[0].model.manifest.description.text.tokenizer
        print_scores(language, tokenizer, fmean(measures.sentence_pairs(trained, rows) for trained in models))


def items(bench: Bench) -> None:
    """Shop visits: precision at 10"""
    print_header(["Trainer", "At first", "Moved items, after 7 nightly updates", "All items then"])
    trainers = {"gensim": _gensim_nights} if bench.peers else {}
    for name, nights in (trainers | {"Wordvane": _our_nights}).items():
        runs = []
        for seed in bench.seeds:
            shop, path = Shop(seed=seed), bench.folder / "shop"
            models = nights(path, seed, shop)
            first, moved = measures.precision(next(models), shop.categories), shop.move(MOVED)
            last = [next(models) for _ in range(NIGHTS)][-1]
            runs.append([first, *(measures.precision(last, shop.categories, asked) for asked in (moved, None))])
        print_scores(name, *map(fmean, zip(*runs, strict=True)))


def _our_nights(path: Path, seed: int, shop: Shop) -> Iterator[wordvane.Model]:
    yield wordvane.train(shop.visits(VISITS), path, overwrite=True, quiet=True, seed=seed)
    while True:
        yield wordvane.train(shop.visits(VISITS // 10), path, update=path, overwrite=True, quiet=True, seed=seed)


def _gensim_nights(path: Path, seed: int, shop: Shop) -> Iterator[wordvane.Model]:
    model = Word2Vec([visit.split() for visit in shop.visits(VISITS)], sg=1, seed=seed)
    while True:
        yield wordvane.from_arrays(model.wv.index_to_key, model.wv.vectors, path, overwrite=True)
        night = [visit.split() for visit in shop.visits(VISITS // 10)]
        model.build_vocab(night, update=True)
        model.train(night, total_examples=len(night), epochs=model.epochs)


def update(bench: Bench) -> None:
    """Updating the English model with a small corpus"""
    print_header(["Algorithm", "Model", "Analogies", "Cranfield nDCG@10", "SST-2 sentiment"])
    corpora, reviews = (bench.column("cranfield-docs", 1), bench.column("sst2-train")), bench.rows("sst2-train")
    for algorithm in bench.algorithms:
        base = bench.ours(bench.data / "en.txt", algorithm=algorithm)
        bare = bench.folder / f"{algorithm}-vectors"
        wordvane.from_arrays(base.model.words(), base.model.vectors(), bare, overwrite=True, pooling="weighted")
        models = {
            "The small corpus alone": [bench.ours(corpus, algorithm=algorithm) for corpus in corpora],
            "English": [base, base],
            "English, updated": [bench.ours(corpus, update=base.model.path) for corpus in corpora],
            "Its word vectors alone, updated": [bench.ours(corpus, update=bare) for corpus in corpora],
        }
        for name, (abstracts, films) in models.items():
            analogies = _analogies(bench, abstracts.model)[0] if len(abstracts.model) >= len(base.model) else ""
            accuracy = measures.sentiment(films, reviews[::2], reviews[1::2])
            print_scores(algorithm, name, analogies, measures.cranfield(bench, abstracts), accuracy)
