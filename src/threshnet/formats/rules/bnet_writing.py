"""Writing BoolNet's `targets, factors` files."""

import json
from pathlib import Path

from threshnet.formats.renaming import identifier, renamed
from threshnet.formats.rules.building import formulas_to_write
from threshnet.logic.notation import as_text
from threshnet.network import Network


def write_bnet(network: Network, path: Path) -> list[str]:
    """Save a network as rules, and return the names that it has there.

    Other tools see a held node as a constant. A comment tells our reader that it is held.
    """
    ids = dict(zip(network.names, renamed(network.names, identifier), strict=True))
    lines = ["targets, factors"]
    lines += [f"# {ids[name]} stands for {json.dumps(name)}" for name in ids if ids[name] != name]
    for name, formula in zip(network.names, formulas_to_write(network), strict=True):
        rule = as_text(formula, ids.__getitem__)
        if name in network.held:
            lines.append(f"# {ids[name]} is held. Its own rule is: {rule}")
            rule = f"{network.held[name]:d}"
        lines.append(f"{ids[name]}, {rule}")
    path.write_text("\n".join(lines) + "\n", "ascii", newline="\n")
    return list(ids.values())
