"""The published models that come with threshnet."""

import json
from pathlib import Path
from typing import Any

from threshnet.formats.reading import read
from threshnet.network import Network
from threshnet.network.names import suggestion

_FOLDER = Path(__file__).parent / "published"


def model(name: str, **conventions: Any) -> Network:
    """Load a published model, with the coding and tie rule of its paper.

    Parameters
    ----------
    name
        One of `model_names()`, such as "budding-yeast".
    **conventions
        Options of `read`, such as `tie`, which take the place of the paper's.

    Examples
    --------
    >>> model("budding-yeast")
    Network(11 nodes; coding binary; tie keep; synchronous updates; held: none)
    """
    return read(_file(name), **conventions)


def model_names() -> list[str]:
    """List the names that `model` takes."""
    return sorted(path.stem for path in _FOLDER.glob("*.json"))


def model_notes(name: str) -> dict[str, str]:
    """Return a model's description, its citation, and notes on where its numbers come from.

    Parameters
    ----------
    name
        One of `model_names()`.
    """
    document = json.loads(_file(name).read_bytes())
    return {key: document[key] for key in ("description", "citation", "notes")}


def _file(name: str) -> Path:
    if name not in (names := model_names()):
        hint = suggestion(str(name), names)
        raise ValueError(f"There is no model {name!r}.{hint} The models are {', '.join(names)}.")
    return _FOLDER / f"{name}.json"
