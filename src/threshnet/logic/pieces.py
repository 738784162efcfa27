"""Nested text, joined only at the end: joining at every bracket would take quadratic time."""

from typing import Any, TypeAlias

from threshnet.errors import TooLarge

Pieces: TypeAlias = str | tuple[int, list[Any]]
"""Text, or a total length and the pieces that add up to it."""

_LONGEST = 1 << 27  # characters
_SHORT = 1000  # such texts are copied faster than they are listed


def joined(opening: str, separator: str, operands: list[Pieces], closing: str) -> Pieces:
    """The operands with a separator between them, after an opening and before a closing."""
    texts = [text for text in operands if isinstance(text, str) and len(text) < _SHORT]
    if len(texts) == len(operands):
        return f"{opening}{separator.join(texts)}{closing}"
    pieces = [opening, *[p for operand in operands for p in (operand, separator)][:-1], closing]
    length = sum(len(piece) if isinstance(piece, str) else piece[0] for piece in pieces)
    if length > _LONGEST:
        raise TooLarge(f"A rule would take over {_LONGEST:,} characters to write.")
    return length, pieces


def written_out(pieces: Pieces) -> str:
    """The text that the pieces make."""
    texts, waiting = [], [pieces]
    while waiting:
        if isinstance(piece := waiting.pop(), str):
            texts.append(piece)
        else:
            waiting += reversed(piece[1])
    return "".join(texts)
