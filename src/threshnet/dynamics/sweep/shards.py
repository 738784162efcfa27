"""A sweep in shards, which can run on a cluster and be saved between them."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from threshnet.dynamics.sweep.checkpoint import Checkpoint
from threshnet.dynamics.sweep.engine import BasinCounts, Engine
from threshnet.dynamics.sweep.layout import Layout
from threshnet.dynamics.sweep.plan import Plan, plan_sweep
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Report

if TYPE_CHECKING:
    from distributed import Client

# In a worker process: the engine of the current sweep, whose memo all its shards share.
_engines: dict[str, Engine] = {}
_engines_lock = threading.Lock()


def sweep_in_shards(
    form: IntegerForm,
    plan: Plan,
    checkpoint: Checkpoint,
    threads: int,
    client: "Client | None",
    deadline: Deadline,
    report: Report,
) -> BasinCounts:
    """Sweep the shards that the checkpoint lacks, and return the counts of all shards."""
    total, missing = plan.block_count, checkpoint.missing()
    done = total - len(missing) * plan.blocks_per_shard

    def on_this_machine() -> Iterator[tuple[int, BasinCounts]]:
        engine = Engine(plan)
        for shard in missing:
            blocks = plan.shard(shard)
            yield shard, engine.run(blocks, threads, deadline, lambda n: report(done + n, total))

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(checkpoint.save)
        results = on_this_machine()
        if client is not None:
            cleanup.callback(_release_engines, client)
            task = functools.partial(_sweep_shard, form, plan.layout, checkpoint.digest)
            results = cleanup.enter_context(
                contextlib.closing(spread(task, missing, client=client, deadline=deadline))
            )
        for shard, counts in results:
            checkpoint.add(shard, counts)
            done += plan.blocks_per_shard
            report(done, total)
    return checkpoint.total()


def _sweep_shard(form: IntegerForm, layout: Layout, digest: str, shard: int) -> BasinCounts:
    with _engines_lock:
        engine = _engines.get(digest)
        if engine is None:
            _engines.clear()
            engine = _engines[digest] = Engine(plan_sweep(form, layout))
    return engine.run(engine.plan.shard(shard), 1, Deadline(None), lambda done: None)


def _release_engines(client: "Client") -> None:
    with contextlib.suppress(OSError):  # a worker that is gone has no memory to free
        client.run(_forget_engines, on_error="ignore")


def _forget_engines() -> None:
    _engines.clear()  # without the lock, which a worker may hold for as long as it compiles
