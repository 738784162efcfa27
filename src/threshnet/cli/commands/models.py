"""`threshnet models`."""

from threshnet import formats
from threshnet.cli import options, output
from threshnet.views.tables import text_table


def command(as_json: options.Json = False) -> None:
    """List the published models that any command takes by name."""
    from threshnet.results import network_fields

    networks = {name: formats.model(name) for name in formats.model_names()}
    notes = {name: formats.model_notes(name) for name in networks}
    if as_json:
        listed = [{"name": n, **notes[n], **network_fields(networks[n])} for n in networks]
        output.show_json({"models": listed})
        return
    rows = [
        [name, net.size, len(net.edges()), net.coding, net.tie, notes[name]["description"]]
        for name, net in networks.items()
    ]
    citations = "\n".join(f"{name}: {notes[name]['citation']}" for name in networks)
    output.show(text_table(["name", "nodes", "edges", "coding", "tie", "about"], rows), citations)
