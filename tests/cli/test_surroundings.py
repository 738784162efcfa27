"""The command as a process of its own, where things around it go wrong."""

import os
import subprocess
import sys
import threading
from pathlib import Path

import numba
import numpy as np
import pytest

import threshnet as tn
from threshnet.cli import compiling

COMMAND = [sys.executable, "-m", "threshnet"]


def imported(*arguments, program=COMMAND[1:]):
    command = [sys.executable, "-X", "importtime", *program, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_list_of_commands_cuts_no_description_short(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    commands = cli("--help").out.split("Commands:")[1]
    assert "landscape" in commands
    assert "..." not in commands


def test_only_what_is_needed_is_imported():
    for_help = imported("--help")
    assert "typer" in for_help
    assert not for_help & {"numpy", "numba"}
    tn.landscape(tn.model("budding-yeast"))  # so that the kernels are compiled once, and here
    heavy = {"pandas", "scipy.sparse", "matplotlib", "sklearn", "openpyxl", "distributed"}
    # Numba imports scipy.linalg, which in older versions of SciPy brings scipy.sparse.
    heavy -= imported(program=["-c", "import scipy.linalg"])
    assert imported("landscape", "budding-yeast") & {"numba", *heavy} == {"numba"}


def test_a_closed_pipe_is_quiet_and_the_file_is_still_saved(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "run", "budding-yeast", "--csv", tmp_path / "run.csv"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, "rror" in done.stderr) == (1, False)
    assert (tmp_path / "run.csv").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "models"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("Error: No space left on device.\n")


def test_an_output_encoding_that_lacks_a_name(tmp_path):
    tn.write(tn.Network(np.zeros((1, 1)), -1, names=["TGFβ"]), tmp_path / "net.json")
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [*COMMAND, "run", tmp_path / "net.json"]
    done = subprocess.run(command, capture_output=True, env=environment, check=True)
    assert done.stdout.rstrip().endswith(rb"TGF\u03b2")


def test_long_compilation_is_announced_once_and_short_compilation_never(monkeypatch):
    said, heard = [], threading.Event()
    monkeypatch.setattr(compiling, "note", lambda text: (said.append(text), heard.set()))
    for patience, count in (600, 0), (0, 1):
        monkeypatch.setattr(compiling, "_PATIENCE", patience)
        with compiling.announcing_compilation():
            assert numba.njit(lambda x: x + 1)(1) + numba.njit(lambda x: x + 2)(1) == 5
        heard.wait(5 * count)
        assert len(said) == count
