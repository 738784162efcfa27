"""NumPy's files: .npy for a bare matrix, and .npz for a whole network. Nothing is unpickled."""

import json
import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from threshnet.formats import json_format
from threshnet.formats.source import FilePath, Source, check_archive, library_reading
from threshnet.formats.square_matrices import BYTES_A_WEIGHT, matrix_fields, square_numbers
from threshnet.network import Network
from threshnet.network.weights import Numbers, as_dense
from threshnet.runtime.memory import require_memory

_LARGEST_UNPACKED = 64 << 30
_SPARSE_PARTS = ("data", "indices", "indptr")


def read_npy(source: Source) -> dict[str, Any]:
    """Return the arguments of `Network` for a file of one square matrix."""
    path = source.path
    with library_reading(path, "a NumPy array of numbers"), Path(path).open("rb") as file:
        matrix = _load(path, file, Path(path).stat().st_size)
    return matrix_fields(source, square_numbers(path, matrix))


def write_npy(network: Network, names: list[str], path: Path) -> None:
    """Save the weights as a bare matrix, which has no place for the names."""
    with path.open("wb") as file:
        np.save(file, as_dense(network.weights), allow_pickle=False)


def read_npz(path: FilePath) -> dict[str, Any] | Network:
    """The arguments of `Network` in a file of `write_npz`, or the network if it has rules."""
    with library_reading(path, "an .npz archive of numbers"):
        check_archive(path, largest=_LARGEST_UNPACKED, ratio=100)
        with zipfile.ZipFile(path) as archive:
            arrays = {
                member.filename.removesuffix(".npy"): _load(path, file, member.file_size)
                for member in archive.infolist()
                for file in [archive.open(member)]
            }
    sparse = arrays.keys() == {"heading", "thresholds", *_SPARSE_PARTS}
    if not sparse and arrays.keys() not in ({"heading", "thresholds", "weights"}, {"heading"}):
        raise ValueError(
            f"{path} is not a threshnet network: it has the arrays {list(arrays)}. "
            "Save a bare matrix as .npy, with numpy.save."
        )
    with library_reading(path, "a threshnet network"):
        text = arrays["heading"].tobytes().decode("ascii")
    document = json_format.parse_heading(path, text)
    if ("rules" in document) != (len(arrays) == 1):
        raise ValueError(f"{path} is damaged: a network has either rules or weights.")
    if "rules" in document:
        return json_format.network_with_rules(path, document)
    fields = json_format.stated_fields(document)
    weights = _sparse(path, arrays, len(fields["names"])) if sparse else arrays["weights"]
    return fields | {"weights": weights, "thresholds": arrays["thresholds"]}


def write_npz(network: Network, path: Path) -> None:
    """Save a network with its arrays as they are in memory."""
    arrays: dict[str, Any] = {}
    if network.has_weights:
        arrays["thresholds"], weights = network.thresholds, network.weights
        if isinstance(weights, np.ndarray):
            arrays["weights"] = weights
        else:
            arrays |= {part: getattr(weights, part) for part in _SPARSE_PARTS}
    text = np.frombuffer(json.dumps(json_format.heading(network)).encode("ascii"), np.uint8)
    with path.open("wb") as file:
        np.savez(file, heading=text, **arrays)


def _load(path: FilePath, file: IO[bytes], size: int) -> Numbers:
    """Load an array, after checking that the file is large enough for the shape it declares."""
    first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects, which are never loaded")
    if math.prod(shape) * max(1, dtype.itemsize) > size:
        raise ValueError(f"it declares the shape {shape}, but has only {size:,} bytes")
    require_memory(math.prod(shape) * BYTES_A_WEIGHT, f"Reading {path}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _sparse(path: FilePath, arrays: dict[str, Numbers], size: int) -> Any:
    from scipy.sparse import csr_array

    data, indices, indptr = (arrays[part] for part in _SPARSE_PARTS)
    with library_reading(path, "a threshnet network"):
        matrix = csr_array((data, indices, indptr), shape=(size, size))
        matrix.check_format(full_check=True)
    return matrix
