"""Reaching a Dask cluster."""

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


def slot_count(client: "Client") -> int:
    """How many tasks the cluster runs at once now; 1 while it waits for its first worker."""
    return max(1, sum(client.nthreads().values()))
