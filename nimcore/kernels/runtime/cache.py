"""Keeping compiled kernels on disk.

Numba's own cache misses changes in other files, and finds code through an index that a full disk
or a race can leave pointing at another processor's. Here a file is named by all that its code
depends on, is written whole, and carries its checksum.
"""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import llvmlite
import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from platformdirs import user_cache_dir

_DIGEST_BYTES = 32


@cache
def cache_folder(home: Path = Path(__file__).parent) -> Path | None:
    """A folder named by all the sources that a kernel in `home` may call, if it can be written."""
    tools = sys.version, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
    digest = hashlib.sha256(repr(tools).encode())
    for source in sorted({*Path(__file__).parent.glob("*.py"), *home.glob("*.py")}):
        digest.update(source.read_bytes())
    base = os.environ.get("NIMCORE_CACHE") or numba.config.CACHE_DIR
    folder = Path(base or user_cache_dir("nimcore", appauthor=False)) / digest.hexdigest()[:16]
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Any failure means only that the kernel is compiled again. That includes a Numba whose
    private methods have changed."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self._function, self._folder = function, folder

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            # Numba's own cache imports all of its compiler here, and SciPy: half a second.
            # Compiled code needs only the runtime, unless it hashes text, as no kernel does.
            rtsys.initialize(context)
            path = self._path(signature, context.codegen())
            kept = path.read_bytes()
            payload = kept[_DIGEST_BYTES:]
            if kept[:_DIGEST_BYTES] == _digest(path, payload):
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        draft = self._folder / f"{uuid4().hex}.draft"
        with suppress(Exception):
            try:
                if not compiled.library.has_dynamic_globals:  # those are addresses in this process
                    path = self._path(signature, compiled.codegen)
                    payload = serialize.dumps(compiled._reduce())
                    draft.write_bytes(_digest(path, payload) + payload)
                    draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function, processor = self._function, codegen.magic_tuple()
        place = function.__module__, function.__qualname__, function.__code__.co_firstlineno
        digest = hashlib.sha256(repr((place, signature, processor)).encode())
        if function.__closure__:
            digest.update(serialize.dumps([cell.cell_contents for cell in function.__closure__]))
        return self._folder / f"{function.__name__.strip('<>')}-{digest.hexdigest()[:32]}.nbc"


def _digest(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()
