"""The one place where an exception becomes a message and an exit status."""

import contextlib
import os
import sys
import warnings
from collections.abc import Iterator
from typing import NoReturn

from threshnet.cli.output import note
from threshnet.errors import Undecided, Unrealizable

_BAD_INPUT, _IMPOSSIBLE, _UNDECIDED = 2, 3, 4
_INTERRUPTED = 130  # as a shell reports SIGINT


@contextlib.contextmanager
def reporting_failures() -> Iterator[None]:
    """End the process without a traceback on any failure that is not a fault in threshnet."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Unrealizable as error:
        _fail(str(error), _IMPOSSIBLE)
    except Undecided as error:
        _fail(str(error), _UNDECIDED)
    except (ValueError, ModuleNotFoundError) as error:
        _fail(str(error))
    except MemoryError as error:
        _fail(f"Out of memory. {error}".strip())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror}." if error.strerror else str(error))
    finally:
        _settle_streams()


def _show_warning(message: Warning | str, *where: object, **more: object) -> None:
    note(f"Warning: {message}")


def _fail(message: str, status: int = _BAD_INPUT) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(status)


def _settle_streams() -> None:
    """Drop what a closed pipe or full disk refused, or Python would complain again as it exits."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
