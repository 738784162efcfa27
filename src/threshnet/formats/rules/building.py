"""What the readers and the writers of all rule formats share."""

from collections.abc import Mapping, Sequence

from threshnet.formats.source import FilePath
from threshnet.logic.formulas import Expression, Formula
from threshnet.logic.rules import formulas_of, network_from_rules
from threshnet.network import Network


def network_in_file(
    path: FilePath,
    rules: Mapping[str, Expression],
    names: Sequence[str],
    held: Mapping[str, bool],
    labels: Mapping[str, str],
) -> Network:
    """Build the network that a file describes. `labels` maps identifiers to the nodes' names."""
    try:
        network = network_from_rules(rules, names, held=held)
        shown = tuple(labels.get(name, name) for name in network.names)
        return network if shown == network.names else network.replace(names=shown)
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None


def formulas_to_write(network: Network) -> Sequence[Formula]:
    """Each node's rule, for a format that has no place for a schedule."""
    if len(network.schedule or ()) > 1:
        raise ValueError(
            "Logical rules have no update order, so this network's schedule would be lost, and "
            "with it its dynamics. Save it as .json, or drop the schedule with --schedule "
            "synchronous (`replace(schedule=None)` in Python)."
        )
    return formulas_of(network)
