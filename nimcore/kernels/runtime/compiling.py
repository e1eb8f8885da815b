"""Compiling kernels once for each machine."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from time import perf_counter
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import codegen, compiler, event
from numba.core.compiler_lock import global_compiler_lock

from nimcore.base import jobs
from nimcore.kernels import PURPOSES, compile_hook
from nimcore.kernels.runtime.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts a kernel compiles faster and calls cost nothing, but it cannot
# allocate: callers pass in its scratch space.
_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_POLL_SECONDS = 0.05
# LLVM aborts the process if it lacks memory, so NumPy first asks for this much, and can raise.
_COMPILER_BYTES = 3 << 26
_IS_JIT_DISABLED = bool(numba.config.DISABLE_JIT)

# A program that is about to exit sets this, so that none of its threads waits for the compiler.
abandoned = threading.Event()


def kernel(function: Function) -> Function:
    """Compile `function` on first use, for calls from Python. It releases the GIL."""
    compiled: Any = passing_kernel(function)
    # These attributes are Numba's private ones. Without them the kernel works, but is not kept.
    if hasattr(compiled, "_cache") and hasattr(compiled, "targetctx"):
        compiled._cache = KernelCache(function)
        compiled.compile = partial(_load_or_compile, compiled, compiled.compile)
    return cast(Function, compiled)


def passing_kernel(function: Function) -> Function:
    """A kernel that is not kept on disk, since it holds a user's code."""
    compiled = jit(function, **_OPTIONS)
    if hasattr(compiled, "_compile_for_args"):
        compiled._compile_for_args = partial(_aside, compiled._compile_for_args)
    return cast(Function, compiled)


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Do what `numba.njit` does, even under NUMBA_DISABLE_JIT."""
    with _jit_enabled():
        return numba.njit(**options)(function)


@contextmanager
def _jit_enabled() -> Iterator[None]:
    """Kernels are built from LLVM's instructions, so Python cannot run them uncompiled.

    NUMBA_DISABLE_JIT is therefore lifted for them alone, and still holds for a user's other code.
    """
    if not _IS_JIT_DISABLED:
        yield
        return
    with global_compiler_lock:
        before, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, 0
        try:
            yield
        finally:
            numba.config.DISABLE_JIT = before


def _load_or_compile(compiled: Any, load_or_compile: Callable[[Any], Any], signature: Any) -> Any:
    """Before a kernel is compiled, tell the user, and see that no other process compiles it too."""
    files, place = compiled._cache, (signature, compiled.targetctx)
    if files.holds(*place):
        return load_or_compile(signature)
    compile_hook.get()()
    with global_compiler_lock, _WATCH.timing():
        _announce(compiled.py_func.__module__, files.is_writable())
        with files.claiming(*place):
            return load_or_compile(signature)


def _announce(module: str, is_kept: bool) -> None:
    folder = module.removeprefix("nimcore.kernels.").partition(".")[0]
    unkept = "on every run, until NIMCORE_CACHE names a writable cache folder"
    when = "once for this machine" if is_kept else unkept
    jobs.tell_once(f"Compiling the kernels for {PURPOSES.get(folder, folder)} ({when})...")


def _aside(compile_for: Callable[..., Any], *arguments: Any) -> Any:
    """Compile on another thread. On this one, LLVM would delay Ctrl-C and may swallow it."""
    result: Future[Any] = Future()
    np.empty(_COMPILER_BYTES, np.uint8)  # The array is never touched, so it takes no memory.

    def compile_here() -> Any:
        with _jit_enabled():
            return compile_for(*arguments)

    def work() -> None:
        try:
            result.set_result(compile_here())
        except BaseException as error:
            result.set_exception(error)

    try:
        in_context = partial(copy_context().run, work)
        threading.Thread(target=in_context, name="nimcore-compiler", daemon=False).start()
    except RuntimeError:  # The system allows no more threads.
        return compile_here()
    while not wait([result], _POLL_SECONDS).done:
        if abandoned.is_set() and threading.current_thread() is not threading.main_thread():
            raise KeyboardInterrupt
    return result.result()


def helper(function: Function) -> Function:
    """Compile `function` for calls from kernels only."""
    return _for_kernels(function, forceinline=False, pipeline_class=_HelperCompiler)


def inlined(function: Function) -> Function:
    """A helper that always becomes part of its caller."""
    return _for_kernels(function, forceinline=True, pipeline_class=_HelperCompiler)


def inlined_with_lists(function: Function) -> Function:
    """An inlined helper that counts references, which lists and new arrays need."""
    return _for_kernels(function, forceinline=True, _nrt=True)


class _HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A helper's LLVM code, which is optimised and assembled only as part of each kernel.

    Numba would do both for the helper alone as well, which takes a fifth of all compiling.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx  # This copy belongs to the one helper.
        self.state.library = _HelperLibrary(context.codegen(), "helper")
        # Python never calls a helper, so Numba needs only some built-in method to name it by.
        context.get_executable = lambda library, *_: library.__sizeof__


def _for_kernels(function: Function, **options: Any) -> Function:
    compiled = jit(function, **_OPTIONS | options, no_cpython_wrapper=True)
    if hasattr(compiled, "get_call_template"):
        # Otherwise Numba would compile the helper again for each constant that it is called with.
        template = compiled.get_call_template
        compiled.get_call_template = lambda kinds, named: template(
            [numba.types.unliteral(kind) for kind in kinds], named
        )
    return cast(Function, compiled)


class _CompileWatch(event.Listener):  # type: ignore[misc]
    """Adds up the time spent on compiling. Only the holder of Numba's compiler lock may call it."""

    def __init__(self) -> None:
        self._began, self._depth = 0.0, 0

    def on_start(self, _: Any) -> None:
        if not self._depth:
            self._began = perf_counter()
        self._depth += 1

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        if not self._depth:
            jobs.compiling_seconds += perf_counter() - self._began

    @contextmanager
    def timing(self) -> Iterator[None]:
        self.on_start(None)
        try:
            yield
        finally:
            self.on_end(None)


_WATCH = _CompileWatch()
event.register("numba:compile", _WATCH)
