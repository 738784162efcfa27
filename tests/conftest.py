import json
import os
from dataclasses import dataclass

import pytest

from threshnet.cli import main
from threshnet.runtime.first_runs import ALWAYS_COMPILE

# Tests and their child processes run the compiled kernels, whatever is cached, unless they ask.
os.environ[ALWAYS_COMPILE] = "1"


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def cluster():
    """A client of two worker processes on the loopback interface."""
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as local, Client(local) as client:
        yield client


@pytest.fixture(autouse=True)
def patience_for_the_compiler(request, monkeypatch):
    """Under emulation, one kernel can take longer to compile than a search waits for a step."""
    if request.node.get_closest_marker("kernels"):
        monkeypatch.setattr("threshnet.dynamics.asynchronous.job.PATIENCE", 3600.0)
