"""Opening an input file, within limits."""

import contextlib
import os
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias

from threshnet.errors import TooLarge
from threshnet.runtime.memory import require_memory

FilePath: TypeAlias = str | os.PathLike[str]
Axis: TypeAlias = Literal["sources", "targets"]
Values: TypeAlias = Literal["signs", "weights"]

TOPO_SUFFIXES = (".topo", ".tpo")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_LARGEST_TEXT = 512 << 20
_BYTES_A_CHARACTER = 16  # once the text is cut into Python strings


class OptionNeeded(ValueError):
    """The file does not settle something that changes the answer."""


def read_text(path: FilePath) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with line feeds for line ends."""
    from charset_normalizer import from_bytes

    # A few names are too little for statistics, which take TGFβ for TGFÎ². With nothing to
    # sample, the first of these encodings in which the whole file is valid wins.
    match = from_bytes(
        _read_bytes(path),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise ValueError(
            f"{path} is not plain text: it has NUL characters or bytes of an unknown encoding. "
            "Save it as UTF-8 text, or as a workbook whose name ends in .xlsx."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def check_text_size(path: FilePath, size: int) -> None:
    """Refuse text that is past the limit, or that would not fit in memory when parsed."""
    if size > _LARGEST_TEXT:
        raise TooLarge(
            f"{path} is larger than {_LARGEST_TEXT >> 20} MiB, the limit for text. "
            "Use .npy or .npz for a network of that size."
        )
    require_memory(size * _BYTES_A_CHARACTER, f"Reading {path}")


def check_archive(path: FilePath, *, largest: int, ratio: int) -> None:
    """Refuse a zip file that unpacks to over `largest` bytes, or to `ratio` times its size."""
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > min(largest, max(8 << 20, ratio * Path(path).stat().st_size)):
        raise TooLarge(
            f"{path} would unpack to {size >> 20:,} MiB. The limit is {largest >> 20:,} MiB, and "
            f"{ratio} times the file's own size."
        )
    require_memory(3 * size, f"Reading {path}")


@contextlib.contextmanager
def library_reading(path: FilePath, kind: str) -> Iterator[None]:
    """Name the file when a library gives up on it, which libraries do with any exception."""
    with Path(path).open("rb"):  # a missing file is an OSError, as everywhere
        pass
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # on styles, say
            yield
    except (TooLarge, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is not {kind}: {error}") from None


def warn_if_given(path: FilePath, kind: str, **options: object) -> None:
    """Say so where options do not apply, lest the user believe that they changed something."""
    for name, value in options.items():
        if value is not None:
            warnings.warn(f"--{name} has no effect on {Path(path).name}, {kind}.", stacklevel=5)


def located(path: FilePath, line: int, message: str) -> ValueError:
    """An error at a line of a file."""
    return ValueError(f"{path}, line {line}: {message}")


def quoted(text: str) -> str:
    """A piece of a file as a message shows it."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def _read_bytes(path: FilePath) -> bytes:
    with Path(path).open("rb") as file:
        check_text_size(path, size := os.fstat(file.fileno()).st_size)
        pieces = [file.read(size)]
        while piece := file.read(1 << 24):  # a pipe does not know its size
            pieces.append(piece)
            check_text_size(path, size := size + len(piece))
    return b"".join(pieces)
