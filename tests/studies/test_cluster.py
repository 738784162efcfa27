import pytest

import threshnet as tn

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(
    "study",
    [
        lambda **on: tn.sample(tn.model("sclc-33"), 50_000, asynchronous=True, **on),
        lambda **on: tn.screen(tn.model("budding-yeast"), **on),
        lambda **on: tn.screen(tn.model("budding-yeast"), asynchronous=True, runs=200, **on),
        lambda **on: tn.ensemble([5, 8], 20, symmetry=[0, 1], **on),
        lambda **on: tn.ensemble(tn.model("budding-yeast"), 10, null="rewired", **on),
    ],
)
def test_a_cluster_gives_the_local_result(client, study):
    with distributed.get_task_stream(client) as tasks:
        remote = study(client=client)
    assert remote.to_dict() == study().to_dict()
    assert tasks.data
