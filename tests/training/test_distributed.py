"""Real ranks under torchrun, on loopback."""

import os
import signal
import socket

import psutil
import pytest

import wordvane
from tests.helpers import TINY, running, topic_purity, wait_for
from wordvane.cpu import available_cpus
from wordvane.training.backends.cluster import join_cluster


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
    return [*launcher, "wordvane", "train", corpus, "-o", output, "--dim", 12, "--sample", 0, *flags]


@pytest.mark.parametrize(("algorithm", "ranks"), [("word2vec", 2), ("fasttext", 2), ("glove", 3)])
def test_ranks_train_one_model(topics, tmp_path, algorithm, ranks):
    with running(
        torchrun(ranks, topics, tmp_path / "m", "--algorithm", algorithm, "--epochs", 12), tmp_path / "log"
    ) as job:
        assert job.wait(180) == 0, (tmp_path / "log").read_text()
    assert topic_purity(wordvane.load(tmp_path / "m")) > 0.95
    assert (tmp_path / "log").read_text().count("Saved") == 1
    assert f", {max(1, available_cpus() // ranks)} threads" in (tmp_path / "log").read_text()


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


@pytest.fixture
def inside_a_job(monkeypatch):
    for name, value in {"WORLD_SIZE": "2", "RANK": "1", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0"}.items():
        monkeypatch.setenv(name, value)


def test_a_call_inside_someone_elses_job_trains_alone(topics, tmp_path, monkeypatch, inside_a_job):
    monkeypatch.delattr("torch.distributed.init_process_group")
    assert topic_purity(wordvane.train(topics, tmp_path / "m", **TINY)) > 0.95


def test_a_name_that_resolves_to_loopback_is_blamed_when_ranks_cannot_connect(monkeypatch, inside_a_job):
    def refused(backend):
        raise RuntimeError("Gloo connectFullMesh failed")

    monkeypatch.setattr("torch.distributed.init_process_group", refused)
    monkeypatch.setattr("socket.gethostbyname", lambda name: "127.0.1.1")
    with pytest.raises(wordvane.WordvaneError, match=r"127\.0\.1\.1.*GLOO_SOCKET_IFNAME.*Mesh"), join_cluster(True):
        pass
