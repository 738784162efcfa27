from distributed import get_task_stream

import threshnet as tn


def test_a_cluster_gives_the_local_result(cluster):
    yeast = tn.model("budding-yeast")
    for study in (
        lambda **on: tn.sample(tn.model("sclc-33"), 50_000, asynchronous=True, **on),
        lambda **on: tn.screen(yeast, **on),
        lambda **on: tn.screen(yeast, asynchronous=True, method="sample", runs=200, **on),
        lambda **on: tn.screen(yeast, asynchronous=True, **on),
        lambda **on: tn.ensemble([5, 8], 20, symmetry=[0, 1], **on),
        lambda **on: tn.ensemble(yeast, 10, null="rewired", **on),
    ):
        local = study()
        with get_task_stream(cluster) as tasks:
            assert study(client=cluster).to_dict() == local.to_dict()
        assert tasks.data
