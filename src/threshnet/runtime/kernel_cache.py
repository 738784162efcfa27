"""Keeping the kernels' machine code on disk.

Numba's own cache does not notice a change to a constant or helper in another file. It also writes
its index before the code, so a save that fails can leave old code listed as new. Here each
compiled kernel is one file. The file starts with a seal: a digest of the kernel's fingerprint and
of the rest of the file. A stale or damaged file does not match its seal, and is never unpickled.
"""

import contextlib
import hashlib
import pickle
import sys
from pathlib import Path
from typing import Any

from numba.core import config, serialize
from numba.core.caching import FunctionCache

from threshnet.runtime.files import atomic_write
from threshnet.runtime.fingerprint import fingerprint

_SEAL_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel, in the folder that Numba chooses."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel
        self._fingerprints: dict[Any, str] = {}  # as they were just before each compilation

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel, or None. Numba calls this before every compilation."""
        context.refresh()
        self._fingerprints[signature] = fingerprint(self._kernel, signature)
        try:
            content = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        seal, code = content[:_SEAL_BYTES], content[_SEAL_BYTES:]
        if seal != self._seal(signature, code):
            return None
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store a compiled kernel, unless the disk is full or read-only."""
        unchanged = self._fingerprints[signature] == fingerprint(self._kernel, signature)
        if unchanged and self._impl.check_cachable(compiled):
            code = serialize.dumps(self._impl.reduce(compiled))
            with contextlib.suppress(OSError):
                self._impl.locator.ensure_cache_path()
                with atomic_write(self._path(signature, compiled.codegen)) as draft:
                    draft.write_bytes(self._seal(signature, code) + code)

    def _seal(self, signature: Any, code: bytes) -> bytes:
        return hashlib.sha256(self._fingerprints[signature].encode() + code).digest()

    def _path(self, signature: Any, codegen: Any) -> Path:
        """Variants that can be in use side by side get a file each. A new version replaces it."""
        function = self._kernel.py_func
        target = codegen.magic_tuple(), sys.implementation.cache_tag, config.BOUNDSCHECK
        variant = repr((function.__module__, function.__qualname__, str(signature), target))
        digest = hashlib.sha256(variant.encode()).hexdigest()
        return Path(self.cache_path, f"{function.__name__.strip('<>')}-{digest[:32]}.kernel")
