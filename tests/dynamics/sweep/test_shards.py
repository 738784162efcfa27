import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.sweep import networks
from threshnet.dynamics import exact_landscape
from threshnet.dynamics.sweep import plan
from threshnet.dynamics.sweep.layout import Layout
from threshnet.runtime.cluster import connect

NET = networks.of_kind("symmetric", 22)
KILLED_RUN = """
import os, signal, sys, threshnet as tn
from tests.dynamics.sweep import networks
from threshnet.dynamics.sweep import checkpoint
checkpoint._LEAST_INTERVAL = checkpoint._WORK_PER_SAVE = 0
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


def test_a_cluster_survives_the_loss_of_a_worker_and_resumes_a_checkpoint(
    cluster, half_done, request
):
    victims = list(cluster.run(os.getpid).values())[:1]

    def kill_one(done, total):
        if victims:
            os.kill(victims.pop(), signal.SIGKILL)

    land = tn.landscape(NET, client=cluster, progress=kill_one)
    assert not victims
    assert land.to_dict() == tn.landscape(NET).to_dict()
    request.getfixturevalue("changed_planner")  # so the workers must use the stored layout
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
        (NET, lambda path: rewrite(path, nodes=np.arange(22)), "another network"),
        (NET, lambda path: rewrite(path, swept=np.arange(22)), "damaged"),
        (NET, lambda path: rewrite(path, format="threshnet checkpoint 3"), "reads formats up to"),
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


@pytest.fixture
def changed_planner(monkeypatch):
    """A planner that orders the bits, uses symmetry and cuts shards unlike today's."""

    def choose_layout(form, free):
        return Layout(free[::-1].copy(), len(free), False, len(free) - 3)

    monkeypatch.setattr(exact_landscape, "choose_layout", choose_layout)
    monkeypatch.setattr(plan, "block_bits", lambda swept: 12)


@pytest.mark.parametrize(
    ("name", "version"),
    [("emt-22", 1), ("real", 1), ("symmetric", 1), ("scheduled", 1), ("sparse", 1), ("emt-22", 2)],
)
def test_stored_checkpoints_resume_under_another_planner(name, version, tmp_path, request):
    """The files were written by the versions that introduced each format. Never replace them."""
    net = tn.model(name) if name == "emt-22" else networks.of_kind(name, 19).hold({4: True})
    expected = tn.landscape(net).to_dict()
    request.getfixturevalue("changed_planner")
    stored = Path(__file__).with_name("stored") / f"{name}-version-{version}.checkpoint"
    path, shares = shutil.copy(stored, tmp_path), []
    for _ in "as stored", "as saved again":
        land = tn.landscape(net, checkpoint=path, progress=lambda d, t: shares.append(d / t))
        assert land.to_dict() == expected
    assert 0.5 < min(shares) < 1


def test_a_timeout_saves_the_checkpoint(tmp_path, monkeypatch):
    def run_out_halfway(done, total):
        clock.monotonic = lambda: 120 * done / total

    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr("threshnet.runtime.clock.time", clock)
    with pytest.raises(tn.Undecided, match=r"saved in .*run; run again"):
        tn.landscape(NET, checkpoint=tmp_path / "run", timeout=61, progress=run_out_halfway)
    assert_resumes(tmp_path / "run")


def test_a_timeout_ends_the_wait_for_a_cluster_without_workers():
    from distributed import Client, LocalCluster

    options = {"n_workers": 0, "processes": False, "dashboard_address": None}
    with (
        LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as local,
        Client(local) as client,
        pytest.warns(UserWarning, match="no worker yet"),
        pytest.raises(tn.Undecided),
    ):
        tn.landscape(NET, client=client, timeout=0.1)


def test_the_command_exits_with_4_when_time_runs_out(cli):
    outcome = cli("landscape", "emt-22", "--timeout", 0, "--checkpoint", "run")
    assert (outcome.status, Path("run").exists()) == (4, True)
