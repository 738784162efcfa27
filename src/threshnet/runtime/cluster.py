"""Reaching a Dask cluster."""

import contextlib
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from typing import TYPE_CHECKING, cast

from threshnet.runtime.extras import require

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 4


def connect(address: str) -> "Client":
    """Return a client of the scheduler at `address`. Close it, or use it in a `with` block."""
    distributed = require("distributed", extra="cluster")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    return cast("Client", client)


@contextlib.contextmanager
def executor_of(client: "Client") -> Iterator[Executor]:
    """Yield the client's executor, and raise `ConnectionError` if the cluster fails meanwhile."""
    from distributed import KilledWorker

    if not client.nthreads():
        warnings.warn("The cluster has no worker yet. Waiting for `dask worker`.", stacklevel=2)
    try:
        yield client.get_executor(pure=False)
    except KilledWorker as error:
        raise ConnectionError(
            "Several Dask workers died on one task, perhaps for lack of memory. See their logs."
        ) from error
    except Exception as error:  # its type depends on the call that noticed the loss
        if isinstance(error, CancelledError) or client.status != "running":
            raise ConnectionError("The Dask scheduler was lost, or cancelled the work.") from error
        raise


def slot_count(client: "Client") -> int:
    """How many tasks the cluster can run at once, or 1 while it has no worker."""
    return max(1, sum(client.nthreads().values()))
