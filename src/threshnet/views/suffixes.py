"""The file endings of pictures, which can be checked without loading Matplotlib."""

import os
from pathlib import Path

PICTURE_SUFFIXES = ".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"


def picture_format(path: str | os.PathLike[str]) -> str:
    """The format that a file's ending stands for."""
    if (suffix := Path(path).suffix.lower()) not in PICTURE_SUFFIXES:
        known = ", ".join(PICTURE_SUFFIXES)
        raise ValueError(f"A picture's name ends in one of {known}; got {path}.")
    return suffix[1:]
