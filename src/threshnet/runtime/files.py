"""Writing a file whole or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path


def is_read_only(path: Path) -> bool:
    """Whether a file exists and must not be replaced. Its owner's wish holds for root too."""
    return path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


@contextlib.contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, which replaces `path` if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device cannot be replaced
        yield Path(path)
        return
    if is_read_only(Path(path)):  # a rename needs only the folder's permission, not the file's
        raise PermissionError(
            errno.EACCES, "Permission denied, as the file is read-only", os.fspath(path)
        )
    target = Path(path).resolve()  # write through a symbolic link, and keep the link
    # The suffix stays because writers choose the format by it.
    draft = target.with_name(f".draft-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft, os.fspath(draft)):
            raise
        # The user knows the file by its own name, and not by the draft's.
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
