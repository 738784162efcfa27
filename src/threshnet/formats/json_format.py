"""Our own JSON format, which holds every network exactly."""

import collections
import contextlib
import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

from threshnet.formats.source import FilePath, located
from threshnet.network import Network
from threshnet.network.constructors import weights_from_positions
from threshnet.network.conventions import CONVENTIONS
from threshnet.network.names import Names, suggestion
from threshnet.network.weights import Numbers, as_scalars, entries_of
from threshnet.runtime.memory import require_memory

# Version 2 adds `rules` and `has_scale`. A network that needs neither is written as version 1.
VERSIONS = (1, 2)
_STORAGE = ("sparse", "weight_type", "threshold_type")
_NOTES = ("description", "citation", "notes")
_KEYS = ("format", "version", "nodes", *CONVENTIONS)
_OF_WEIGHTS = ("thresholds", "edges", "inputs", "has_scale", *_STORAGE)
_TYPES = ("int64", "float64", "float32")
_FEW_EDGES = 2000  # up to here, named edges are kept for the reader's sake
_dumps = json.JSONEncoder(ensure_ascii=False).encode


def heading(network: Network) -> dict[str, Any]:
    """What our JSON and .npz files share: all of a network but its weights and thresholds."""
    document = {"format": "threshnet", "version": 1, **network.conventions()}
    document["nodes"] = list(network.names)
    if not network.has_weights:
        from threshnet.logic.notation import as_text
        from threshnet.logic.rules import formulas_of

        rules = dict(zip(network.names, map(as_text, formulas_of(network)), strict=True))
        document |= {"version": 2, "rules": rules}
    elif not network.has_scale:
        document |= {"version": 2, "has_scale": False}
    return document


def parse_heading(path: FilePath, text: str) -> dict[str, Any]:
    """Parse a document, and check its version and its keys."""
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        found = text[error.pos :][:20].partition("\n")[0]
        raise located(path, error.lineno, f"this is not JSON. {error.msg}: {found!r}.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}.") from None
    if not isinstance(document, dict) or document.get("format") != "threshnet":
        raise ValueError(f'{path} is not a threshnet network, which has "format": "threshnet".')
    if document.get("version") not in VERSIONS:
        raise ValueError(
            f"{path} has the format version {document.get('version')!r}, and this release of "
            f"threshnet reads the versions up to {VERSIONS[-1]}."
        )
    if "rules" in document and document["version"] == 1:
        raise ValueError(f'{path} has rules, so it needs "version": 2.')
    known = (*_KEYS, "rules") if "rules" in document else (*_KEYS, *_OF_WEIGHTS)
    for key in document.keys() - {*known, *_NOTES}:
        if key in _OF_WEIGHTS:
            raise ValueError(f"{path} has rules, and so cannot have {key!r} as well.")
        raise ValueError(f"{path} has the unknown key {key!r}.{suggestion(key, known)}")
    for key in {"nodes", "coding", "tie"} - document.keys():
        raise ValueError(f"{path} lacks the key {key!r}.")
    nodes = document["nodes"]
    if not (isinstance(nodes, list) and nodes and set(map(type, nodes)) == {str}):
        raise ValueError(f"{path}: 'nodes' must be a list of names in quotes, with at least one.")
    return document


def stated_fields(document: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Network` that a heading gives."""
    fields = {"names": document["nodes"]} | {key: document.get(key) for key in CONVENTIONS}
    return fields | {key: document[key] for key in document.keys() & {"has_scale"}}


def network_with_rules(path: FilePath, document: dict[str, Any]) -> Network:
    """The network of a heading that has rules."""
    from threshnet.logic.rules import network_from_texts

    try:
        listed = Names(document["nodes"])
        network = network_from_texts(document["rules"], **stated_fields(document))
        listed.indices(network.names)  # refuses an unknown node
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None
    return network


def parse_document(path: FilePath, text: str) -> dict[str, Any] | Network:
    """The arguments of `Network` in a JSON file, or the network itself if it has rules."""
    document = parse_heading(path, text)
    if "rules" in document:
        return network_with_rules(path, document)
    try:
        names = Names(document["nodes"])
        weights, thresholds = _weights(document, names), _thresholds(document, names)
    except ValueError as error:
        raise type(error)(f"{path}: {error}") from None
    return stated_fields(document) | {"weights": weights, "thresholds": thresholds}


def write_document(network: Network, path: Path) -> None:
    """Save a network as JSON, with one rule, edge or row of weights on each line."""
    document = heading(network)
    if "rules" in document:
        rules = [f"{_dumps(name)}: {_dumps(rule)}" for name, rule in document.pop("rules").items()]
        key, rows, opening, closing = "rules", rules, "{", "}"
    else:
        sparse = not isinstance(network.weights, np.ndarray)
        storage = sparse, str(network.weights.dtype), str(network.thresholds.dtype)
        document["thresholds"] = network.thresholds.tolist()
        document |= dict(zip(_STORAGE, storage, strict=True))
        (key, rows), opening, closing = _weight_lines(network), "[", "]"
    lines = [f'  "{name}": {_dumps(value)},\n' for name, value in document.items()]
    last = f'  "{key}": {opening}\n    ' + ",\n    ".join(rows) + f"\n  {closing}\n"
    text = "{\n" + "".join(lines) + last + "}\n"
    path.write_text(text, "utf-8", errors="backslashreplace", newline="\n")


def _weight_lines(network: Network) -> tuple[str, list[str]]:
    """The key that the weights go under, and its lines."""
    weights = network.weights
    if (
        isinstance(weights, np.ndarray)
        and np.count_nonzero(weights) > _FEW_EDGES + weights.size / 8
    ):
        return "inputs", [_dumps(row.tolist()) for row in weights]
    targets, sources, values = entries_of(weights)
    names = np.array(list(map(json.encoder.encode_basestring, network.names)), object)
    edges = zip(names[sources].tolist(), names[targets].tolist(), as_scalars(values), strict=True)
    return "edges", [f"[{source}, {target}, {weight}]" for source, target, weight in edges]


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        ((key, _),) = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is repeated")
    return found


def _weights(document: dict[str, Any], names: Names) -> Any:
    size, kind = len(names.names), document.get("weight_type")
    if ("edges" in document) == ("inputs" in document):
        raise ValueError("The weights must be under either 'edges' or 'inputs'.")
    if "inputs" in document:
        rows = _lists(document["inputs"], size, f"Each row of 'inputs' has {size} weights")
        matrix: Any = _numbers(list(itertools.chain.from_iterable(rows)), kind, "weight")
        if len(rows) != size:
            raise ValueError(f"There are {size} nodes, but {len(rows)} rows of 'inputs'.")
        matrix = matrix.reshape(size, size)
    else:
        matrix = _from_edges(document["edges"], names, kind)
    sparse, dense = document.get("sparse"), isinstance(matrix, np.ndarray)
    if sparse is False and not dense:
        require_memory(40 * size * size, f"A dense network of {size:,} nodes")
        return matrix.toarray()
    if sparse is True and dense:
        from scipy.sparse import csr_array

        return csr_array(matrix)
    return matrix


def _from_edges(listed: object, names: Names, kind: object) -> Any:
    edges, size = _lists(listed, 3, "Each of 'edges' is [source, target, weight]"), len(names.names)
    cells = list(itertools.chain.from_iterable(edges))
    ends = cells[::3], cells[1::3]
    if others := [node for end in ends if set(map(type, end)) - {str} for node in end]:
        culprit = next(node for node in others if not isinstance(node, str))
        raise ValueError(f"An edge names its nodes in quotes, got {culprit!r:.60}.")
    sources, targets = map(names.indices, ends)
    values = _numbers(cells[2::3], kind, "weight")
    keys = np.sort(targets * size + sources)
    for key in keys[1:][keys[1:] == keys[:-1]][:1]:
        source, target = names.names[key % size], names.names[key // size]
        raise ValueError(f"The edge {source} -> {target} is listed more than once.")
    return weights_from_positions(sources, targets, values, size)


def _thresholds(document: dict[str, Any], names: Names) -> Numbers:
    given, size = document.get("thresholds", 0), len(names.names)
    if isinstance(given, dict):
        names.indices(list(given))  # refuses an unknown node
        given = [given.get(name, 0) for name in names.names]
    levels = given if isinstance(given, list) else [given] * size
    return _numbers(levels, document.get("threshold_type"), "threshold")


def _lists(value: object, length: int, rule: str) -> list[list[Any]]:
    items: list[Any] = value if isinstance(value, list) else [value]
    if set(map(type, items)) - {list} or set(map(len, items)) - {length}:
        culprit = next(item for item in items if type(item) is not list or len(item) != length)
        raise ValueError(f"{rule}, got {culprit!r:.60}.")
    return items


def _numbers(values: list[Any], kind: object, what: str) -> Numbers:
    """An array of the stated type, unless an edit has made that type too narrow."""
    if kind is not None and kind not in _TYPES:
        raise ValueError(f"'{what}_type' must be one of {', '.join(_TYPES)}; got {kind!r:.60}.")
    types = set(map(type, values))
    if types <= {int, float}:
        whole = types <= {int} and kind in (None, "int64")
        with contextlib.suppress(OverflowError):
            array = np.array(values, np.int64 if whole else np.float64)
            with np.errstate(over="ignore"):
                array = array.astype(np.float32) if kind == "float32" else array
            if np.isfinite(array).all():
                return array
    limit = float(np.finfo(np.float32 if kind == "float32" else np.float64).max)
    limits = {int: 2**63 - 1, float: limit}
    culprit = next(v for v in values if type(v) not in limits or not abs(v) <= limits[type(v)])
    raise ValueError(f"A {what} must be a finite number, below 2^63 if whole; got {culprit!r:.60}.")
