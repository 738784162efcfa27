"""A sweep in shards, which can run on a cluster and be saved between them."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from threshnet.dynamics.sweep.checkpoint import Ledger
from threshnet.dynamics.sweep.engine import Engine, Tally
from threshnet.dynamics.sweep.plan import Plan, plan_sweep
from threshnet.network import Network
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Report

if TYPE_CHECKING:
    from distributed import Client

# In a worker process: the engine of the current sweep, whose memo all its shards share.
_engines: dict[str, Engine] = {}
_engines_lock = threading.Lock()


def sweep_in_shards(
    net: Network,
    plan: Plan,
    threads: int,
    client: "Client | None",
    checkpoint: str | os.PathLike[str] | None,
    report: Report,
) -> Tally:
    """The tally of all shards, each counted once."""
    ledger = Ledger(net, plan, checkpoint)
    total, missing = plan.block_count, ledger.missing()
    done = total - len(missing) * plan.blocks_a_shard

    def here() -> Iterator[tuple[int, Tally]]:
        engine = Engine(plan)
        for shard in missing:
            yield shard, engine.run(plan.shard(shard), threads, lambda n: report(done + n, total))

    with contextlib.ExitStack() as cleanup:
        cleanup.callback(ledger.save)
        results = here()
        if client is not None:
            cleanup.callback(_release_engines, client)
            task = functools.partial(_sweep_shard, net, ledger.identity)
            results = cleanup.enter_context(
                contextlib.closing(spread(task, missing, client=client))
            )
        for shard, tally in results:
            ledger.add(shard, tally)
            done += plan.blocks_a_shard
            report(done, total)
    return ledger.total()


def _sweep_shard(net: Network, identity: str, shard: int) -> Tally:
    with _engines_lock:
        if identity not in _engines:
            plan = plan_sweep(net)
            if Ledger(net, plan, None).identity != identity:
                raise ValueError("A worker runs another version of threshnet; install the same.")
            _engines.clear()
            _engines[identity] = Engine(plan)
        engine = _engines[identity]
    return engine.run(engine.plan.shard(shard), 1, lambda done: None)


def _release_engines(client: "Client") -> None:
    with contextlib.suppress(OSError):  # a worker that is gone has no memory to free
        client.run(_forget_engines, on_error="ignore")


def _forget_engines() -> None:
    with _engines_lock:
        _engines.clear()
