"""A cluster that has no worker, or goes away."""

import threading

import pytest
from distributed import Client, LocalCluster

from threshnet.runtime.parallel import spread


def test_waiting_for_workers_is_announced_and_a_lost_scheduler_is_an_error():
    options = {"n_workers": 0, "processes": False, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as local:
        client = Client(local.scheduler_address, timeout=1, set_as_default=False)
        (closing := threading.Timer(0.5, local.close)).start()
        with (
            client,
            pytest.warns(UserWarning, match="no worker yet"),
            pytest.raises(ConnectionError, match="scheduler was lost"),
        ):
            list(spread(abs, range(3), client=client))
        closing.join()
