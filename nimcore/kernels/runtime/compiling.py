"""Compiling kernels once for each machine."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from nimcore.base import jobs
from nimcore.kernels.runtime.cache import KernelCache, cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts a kernel compiles faster and calls cost nothing, but it cannot
# allocate: callers pass in its scratch space.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_POLL_SECONDS = 0.05
# LLVM aborts the process if it lacks memory, where NumPy raises an error.
_COMPILER_BYTES = 3 << 26

# Set by a program that is about to exit, so that none of its threads waits for the compiler.
abandoned = threading.Event()


def kernel(function: Function) -> Function:
    """Compile `function` on first use, for calls from Python. It releases the GIL."""
    compiled: Any = passing_kernel(function)
    home = Path(function.__code__.co_filename).parent
    # Numba's private attributes. Where one is missing, the kernel only lacks that comfort.
    if hasattr(compiled, "_cache") and (folder := cache_folder(home)):
        compiled._cache = KernelCache(function, folder)
    return cast(Function, compiled)


def passing_kernel(function: Function) -> Function:
    """A kernel that is not kept on disk, since it holds a user's code."""
    compiled = numba.njit(**_OPTIONS)(function)
    if hasattr(compiled, "_compile_for_args"):
        compiled._compile_for_args = partial(_aside, compiled._compile_for_args)
    return cast(Function, compiled)


def _aside(compile_for: Callable[..., Any], *arguments: Any) -> Any:
    """Compile on another thread. On this one, LLVM would delay Ctrl-C and may swallow it."""
    result: Future[Any] = Future()
    np.empty(_COMPILER_BYTES, np.uint8)  # never touched, so it only asks

    def work() -> None:
        try:
            result.set_result(compile_for(*arguments))
        except BaseException as error:
            result.set_exception(error)

    try:
        threading.Thread(target=work, name="nimcore-compiler", daemon=False).start()
    except RuntimeError:  # no thread is to be had
        return compile_for(*arguments)
    while not wait([result], _POLL_SECONDS).done:
        if abandoned.is_set() and threading.current_thread() is not threading.main_thread():
            raise KeyboardInterrupt
    return result.result()


def helper(function: Function) -> Function:
    """Compile `function` for calls from kernels only."""
    return _for_kernels(function, {"forceinline": False})


def inlined(function: Function) -> Function:
    """A helper that always becomes part of its caller."""
    return _for_kernels(function, {"forceinline": True})


def inlined_with_lists(function: Function) -> Function:
    """As `inlined`, but it counts references, which lists and new arrays need."""
    return _for_kernels(function, {"forceinline": True, "_nrt": True})


def _for_kernels(function: Function, options: dict[str, bool]) -> Function:
    compiled = numba.njit(**_OPTIONS | options, no_cpython_wrapper=True)(function)
    if hasattr(compiled, "get_call_template"):
        # Numba would compile it again for each constant that it is called with.
        template = compiled.get_call_template
        compiled.get_call_template = lambda kinds, named: template(
            [numba.types.unliteral(kind) for kind in kinds], named
        )
    return cast(Function, compiled)


@numba.extending.intrinsic  # type: ignore[untyped-decorator]
def seldom_called(_: Any) -> Any:
    """Keep the helper that calls this out of its callers, so that it costs them no registers."""

    def emit(_: Any, builder: Any, *__: Any) -> None:
        builder.function.attributes.add("noinline")
        builder.function.attributes.add("cold")

    return numba.types.void(), emit


class _CompileWatch(event.Listener):  # type: ignore[misc]
    """Tells the user why they wait, and adds up the time. Numba compiles one kernel at a time."""

    def __init__(self) -> None:
        self._began, self._depth = 0.0, 0
        self._told = threading.Event()

    def on_start(self, started: Any) -> None:
        if not self._told.is_set() and not self._depth and _is_kept(started):
            self._told.set()
            unkept = "on every run, until NIMCORE_CACHE names a writable cache folder"
            kept = "once for this machine" if cache_folder() else unkept
            jobs.tell(f"Compiling kernels ({kept})...")
        if not self._depth:
            self._began = perf_counter()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            jobs.compiling_seconds += perf_counter() - self._began


def _is_kept(compiling: Any) -> bool:
    module = str(compiling.data["dispatcher"].py_func.__module__)
    return module.startswith("nimcore.") and not module.startswith("nimcore.kernels.rules")


event.register("numba:compile", _CompileWatch())
