import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.sweep import networks
from threshnet.runtime.cluster import connect

NET = networks.of_kind("symmetric", 22)
KILLED_RUN = """
import os, signal, sys, threshnet as tn
from tests.dynamics.sweep import networks
from threshnet.dynamics.sweep import checkpoint
checkpoint._LEAST_INTERVAL = checkpoint._WORK_A_SAVE = 0
die = lambda done, total: 2 * done > total and os.kill(os.getpid(), signal.SIGKILL)
tn.landscape(networks.of_kind("symmetric", 22), checkpoint=sys.argv[1], progress=die)
"""


def interrupt_halfway(done, total):
    if 2 * done > total:
        raise KeyboardInterrupt


@pytest.fixture
def half_done(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        tn.landscape(NET, checkpoint=tmp_path / "run", progress=interrupt_halfway)
    return tmp_path / "run"


def assert_resumes(checkpoint, **options):
    shares = []
    land = tn.landscape(
        NET, checkpoint=checkpoint, progress=lambda d, t: shares.append(d / t), **options
    )
    assert min(shares) > 0.5
    assert land.to_dict() == tn.landscape(NET).to_dict()


def test_resume_after_an_interrupt_and_again_when_complete(half_done):
    assert_resumes(half_done)
    assert_resumes(half_done)


def test_resume_after_a_kill(tmp_path):
    program = [sys.executable, "-c", KILLED_RUN, tmp_path / "run"]
    root = Path(__file__).parents[3]
    assert subprocess.run(program, cwd=root).returncode == -signal.SIGKILL
    assert_resumes(tmp_path / "run")


def test_a_cluster_survives_the_loss_of_a_worker_and_resumes_a_checkpoint(cluster, half_done):
    victims = list(cluster.run(os.getpid).values())[:1]

    def kill_one(done, total):
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)

    land = tn.landscape(NET, client=cluster, progress=kill_one)
    assert not victims
    assert land.to_dict() == tn.landscape(NET).to_dict()
    assert_resumes(half_done, client=cluster)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def rewrite(path, **changes):
    with np.load(path) as saved:
        arrays = dict(saved) | changes
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize(
    ("net", "spoil", "message"),
    [
        (NET.hold({0: True}), lambda path: None, "another network"),
        (NET.replace(thresholds=500), lambda path: None, "another network"),
        (NET, flip_a_byte, "damaged"),
        (NET, lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged"),
        (NET, lambda path: path.write_text("my notes"), "not a checkpoint"),
        (NET, lambda path: rewrite(path, shards=np.array([0])), "do not add up"),
        (NET, lambda path: rewrite(path, shards=np.array([{}])), "not a checkpoint"),
    ],
)
def test_a_wrong_checkpoint_is_refused_and_kept(half_done, net, spoil, message):
    spoil(half_done)
    before = half_done.read_bytes()
    with pytest.raises(ValueError, match=message):
        tn.landscape(net, checkpoint=half_done)
    assert half_done.read_bytes() == before


def test_a_scheduler_that_does_not_answer():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ValueError, match="No Dask scheduler answers"):
            connect(f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_a_checkpoint_of_version_1_still_resumes(tmp_path):
    """The file pins the order of bits and the cut into shards. Never write it afresh."""
    shutil.copy(Path(__file__).with_name("emt-22-version-1.checkpoint"), tmp_path / "run")
    net, shares = tn.model("emt-22"), []
    land = tn.landscape(
        net, checkpoint=tmp_path / "run", progress=lambda d, t: shares.append(d / t)
    )
    assert min(shares) > 0.5
    assert land.to_dict() == tn.landscape(net).to_dict()
