"""Forks, unwritable places, full disks, logs and terminals."""

import errno
import io
import multiprocessing
import sys

import numpy as np
import pytest

import threshnet as tn
from threshnet.runtime import progress
from threshnet.runtime.extras import require
from threshnet.runtime.files import atomic_write
from threshnet.runtime.parallel import spread


def basins():
    net = tn.Network(np.random.default_rng(0).normal(size=(20, 20)))
    return tn.landscape(net, threads=2).basins.tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_sweeps_after_its_parent():
    expected = basins()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(basins).get(timeout=120) == expected


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def fill_the_disk():
        with atomic_write(path) as draft:
            draft.write_text("half")
            raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "results.csv").write_text("old")
    with pytest.raises(OSError, match=r"No space.*results\.csv"):
        fill_the_disk()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    (real := tmp_path / "real").touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(real)
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_gives_the_time_left(terminal, monkeypatch):
    clock, screen = [0.0], io.StringIO()
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])
    monkeypatch.setattr(screen, "isatty", lambda: terminal)
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with progress.reporting(True, "Sweeping") as report:
        report(40, 100)  # resumed from a checkpoint
        clock[0] = 20.0
        report(40, 100)  # still compiling
        assert screen.getvalue() == ""
        clock[0] = 50.0
        report(50, 100)
    assert "Sweeping: 50%, about 0:02:30 left" in screen.getvalue()


def test_spreading_does_each_item_once_and_stops_with_its_caller():
    assert sorted(spread(abs, range(-50, 0), threads=3)) == [(k, -k) for k in range(-50, 0)]
    items = iter(range(1000))
    next(spread(abs, items, threads=2))
    assert next(items) < 10


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(ModuleNotFoundError, match=r"pip install '\.\[cluster\]'"):
        require("threshnet_has_no_such_module", extra="cluster")
