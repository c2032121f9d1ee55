"""Real ranks under torchrun, on loopback."""

import os
import signal
import socket

import psutil
import pytest

import wordvane
from tests.helpers import running, topic_purity, wait_for


def torchrun(ranks, corpus, output, *flags):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [
        "torchrun",
        "--nproc-per-node",
        ranks,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
        "--monitor-interval",
        2,  # seconds in which a rank can say why it stops, before torchrun kills it
        "--no-python",
    ]
    return [*launcher, "wordvane", "train", corpus, "-o", output, "--dim", 12, "--sample", 0, "--threads", 1, *flags]


@pytest.mark.parametrize(("algorithm", "ranks"), [("word2vec", 2), ("fasttext", 2), ("glove", 3)])
def test_ranks_train_one_model(topics, tmp_path, algorithm, ranks):
    with running(
        torchrun(ranks, topics, tmp_path / "m", "--algorithm", algorithm, "--epochs", 12), tmp_path / "log"
    ) as job:
        assert job.wait(180) == 0, (tmp_path / "log").read_text()
    assert topic_purity(wordvane.load(tmp_path / "m")) > 0.95
    assert (tmp_path / "log").read_text().count("Saved") == 1


def test_a_killed_rank_ends_the_job_and_resume_finishes_it(topics, tmp_path):
    flags = ["--epochs", 60, "--checkpoint-every", 0]
    with running(torchrun(2, topics, tmp_path / "m", *flags), tmp_path / "log") as job:
        wait_for((tmp_path / "m" / "checkpoint.npz").exists, 120)
        (second,) = (rank for rank in psutil.Process(job.pid).children() if rank.environ().get("RANK") == "1")
        os.kill(second.pid, signal.SIGKILL)
        assert job.wait(60) != 0
    assert "lost contact with another rank" in (tmp_path / "log").read_text()
    with running(torchrun(2, topics, tmp_path / "m", *flags, "--resume"), tmp_path / "log") as job:
        assert job.wait(180) == 0, (tmp_path / "log").read_text()
    assert topic_purity(wordvane.load(tmp_path / "m")) > 0.95
