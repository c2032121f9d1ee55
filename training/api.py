"""`wordvane.train`. Its keywords are the fields of `Settings`, spelt out so that an editor can complete them."""

from pathlib import Path

from wordvane.arrays import PathLike
from wordvane.gensim_names import translating
from wordvane.model import Model
from wordvane.storage.manifest import PoolingRule, UnseenRule
from wordvane.textfiles.opening import Errors
from wordvane.training.corpus.sources import CorpusSource
from wordvane.training.run import Destination, train_model
from wordvane.training.settings import Algorithm, Architecture, Backend, LossName, Settings, Subwords, TokenizerName

GENSIM_KEYWORDS = {
    "sentences": "corpus",
    "corpus_file": "corpus",
    "vector_size": "dim",
    "size": "dim",
    "iter": "epochs",
    "sg": "architecture='skipgram' or 'cbow'",
    "hs": "loss='hierarchical'",
    "ns_exponent": "negative_power",
    "min_alpha": "learning_rate, which always falls to nearly 0",
    "workers": "threads",
    "bucket": "buckets",
}


@translating(GENSIM_KEYWORDS)
def train(
    corpus: CorpusSource,
    output: PathLike,
    *,
    overwrite: bool = False,
    resume: bool = False,
    restart: bool = False,
    update: PathLike | None = None,
    quiet: bool = False,
    distributed: bool = False,
    algorithm: Algorithm | None = None,
    architecture: Architecture | None = None,
    loss: LossName | None = None,
    dim: int | None = None,
    window: int | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    min_count: int | None = None,
    sample: float | None = None,
    negative: int | None = None,
    negative_power: float | None = None,
    context_weight: float | None = None,
    x_max: float | None = None,
    alpha: float | None = None,
    weight_decay: float | None = None,
    subwords: Subwords | None = None,
    min_n: int | None = None,
    max_n: int | None = None,
    buckets: int | None = None,
    unseen: UnseenRule | None = None,
    pooling: PoolingRule | None = None,
    fade: float | None = None,
    tokenizer: TokenizerName | None = None,
    items: bool | None = None,
    phrases: bool | None = None,
    phrase_threshold: float | None = None,
    encoding: str | None = None,
    errors: Errors | None = None,
    text_field: str | None = None,
    plain_text: bool | None = None,
    seed: int | None = None,
    deterministic: bool | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    checkpoint_every: float | None = None,
    device: str | None = None,
    backend: Backend | None = None,
    recall: float | None = None,
) -> Model:
    """Train word vectors on a corpus, publish them at `output`, and return the model.

    The keywords from `algorithm` on are the fields of `Settings`, which describes each. One that is left out gets
    its default, which may depend on the algorithm and the corpus.

    Args:
        corpus: A path or several (files, folders, globs, "-"), or any iterable of texts or of token lists. It is
            read once.
        output: The model folder to write.
        overwrite: Replace a model that is already there.
        resume: Go on from the checkpoint in `output`.
        restart: Discard the checkpoint in `output`.
        update: A model or vector file to start from. With `overwrite`, it may be `output` itself.
        quiet: Print only warnings.
        distributed: Train with the other ranks that `torchrun` started. The first rank writes the model, and the
            others raise `SystemExit(0)` once training ends.
    """
    given = Settings.among(locals())
    destination = Destination(Path(output), overwrite, resume, restart)
    return train_model(corpus, destination, given, None if update is None else Path(update), quiet, distributed)
