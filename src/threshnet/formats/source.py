"""An input file with the options for reading it, and the limits on its size."""

import contextlib
import dataclasses
import functools
import os
import warnings
import zipfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from threshnet.errors import TooLarge
from threshnet.runtime.checks import one_of
from threshnet.runtime.memory import require_memory

FilePath: TypeAlias = str | os.PathLike[str]
Axis: TypeAlias = Literal["sources", "targets"]
Values: TypeAlias = Literal["signs", "weights"]
Unsigned: TypeAlias = Literal["drop"]
Repeated: TypeAlias = Literal["sum", "drop"]
Columns: TypeAlias = Mapping[str, str | int | Sequence[str | int]]

_LARGEST_TEXT = 512 << 20
_BYTES_A_CHARACTER = 16  # once the text is cut into Python strings
_CHOICES = {
    "rows": ("sources", "targets"),
    "values": ("signs", "weights"),
    "unsigned": ("drop",),
    "repeated": ("sum", "drop"),
}
_ROLES = ("source", "target", "weight", "sign", "ignore")
_NAME_THE_ENCODING = "Give its encoding with --encoding (`encoding=` in Python)."


class OptionNeeded(ValueError):
    """The file does not settle something that changes the answer."""


@dataclasses.dataclass(frozen=True)
class Source:
    """A file to read, and the options of `read` that say how. None means not given."""

    path: FilePath
    encoding: str | None = None
    sheet: str | None = None
    rows: Axis | None = None
    values: Values | None = None
    unsigned: Unsigned | None = None
    repeated: Repeated | None = None
    columns: Columns | None = None
    thresholds: FilePath | None = None

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if (value := getattr(self, name)) is not None:
                one_of(name, value, allowed)

    @functools.cached_property
    def chosen(self) -> dict[str, list[str]]:
        """For each role in `columns`, the headings or numbers of its columns, as text."""
        if not isinstance(self.columns, Mapping | None):
            raise ValueError(f"`columns` must be like {{'weight': 'NAME'}}; got {self.columns!r}.")
        chosen = {
            one_of("A role in `columns`", role, _ROLES): (
                list(map(str, names)) if isinstance(names, list | tuple) else [str(names)]
            )
            for role, names in (self.columns or {}).items()
        }
        return {role: names for role, names in chosen.items() if names}

    @functools.cached_property
    def text(self) -> str:
        """The file's text, with a line feed at the end of each line."""
        text = _decoded(self.path, _read_bytes(self.path), self.encoding)
        if text is None or "\0" in text:
            raise ValueError(
                f"{self.path} is not plain text: it has NUL characters or bytes of an unknown "
                f"encoding. {_NAME_THE_ENCODING} A workbook's name must end in .xlsx."
            )
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text

    def warn_unless(self, applicable: Collection[str], reason: str) -> None:
        """Warn of other options that were given, which the user may believe to have an effect."""
        for field in dataclasses.fields(self):
            always = field.name in ("path", "thresholds")
            always |= field.name == "encoding" and self.thresholds is not None
            if not (always or field.name in applicable or getattr(self, field.name) is None):
                message = f"--{field.name} has no effect on {Path(self.path).name}, {reason}."
                warnings.warn(message, stacklevel=4)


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
    """Turn whatever exception a library raises on a bad file into an error that names the file."""
    with Path(path).open("rb"):  # a missing file is an OSError, as everywhere
        pass
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # on styles, say
            yield
    except (TooLarge, MemoryError):
        raise
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is not {kind}: {error}") from None


def located(path: FilePath, line: int, message: str) -> ValueError:
    """Return an error at a line of a file."""
    return ValueError(f"{path}, line {line}: {message}")


def quoted(text: str) -> str:
    """Return a piece of a file in quotes, and shortened, for a message."""
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def _decoded(path: FilePath, data: bytes, encoding: str | None) -> str | None:
    if encoding is not None:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"{path} cannot be read as {encoding}: {error}.") from None
    from charset_normalizer import from_bytes

    # A few names are too little for statistics, which take TGFβ for TGFÎ². With nothing to
    # sample, the first of these encodings in which the whole file is valid wins.
    match = from_bytes(
        data,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        language_threshold=2,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        return None
    if match.encoding == "cp1252":  # other 8-bit encodings look the same, so the user must judge
        message = f"{path} is not Unicode, and is read as Windows-1252 (cp1252)."
        warnings.warn(f"{message} {_NAME_THE_ENCODING}", stacklevel=7)
    return str(match)


def _read_bytes(path: FilePath) -> bytes:
    with Path(path).open("rb") as file:
        check_text_size(path, size := os.fstat(file.fileno()).st_size)
        pieces = [file.read(size)]
        while piece := file.read(1 << 24):  # a pipe does not know its size
            pieces.append(piece)
            check_text_size(path, size := size + len(piece))
    return b"".join(pieces)
