"""From a user's `options`, and all that it names, to what Numba compiles."""

import sys
from collections.abc import Set
from contextlib import suppress
from functools import cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import compiler
from numba.core.errors import TypingError
from numba.core.untyped_passes import InlineClosureLikes

from nimcore.games.fingerprints import names_in
from nimcore.kernels.rules import integers  # noqa: F401
from nimcore.kernels.rules.rewriting import Rewriting, Subject

# Numba has its own forms of the functions of these, if it takes them at all.
_KNOWN_PACKAGES = {*sys.stdlib_module_names, "numpy", "numba", "nimcore"}
# Each member of a tuple is compiled by itself.
_LONGEST_TUPLE = 64
# As in Python, a user's code may make lists, and a wrong index or a division by 0 is an error.
_SETTINGS = {"_nrt": True, "boundscheck": True, "error_model": "python"}
_SETTINGS |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class Translation:
    """Compiles, when they are first called, `options` and the plain functions that it names."""

    def __init__(self) -> None:
        self.codes: list[CodeType] = []
        self._made: dict[tuple[FunctionType, int], Any] = {}
        # Numba takes a large array by its address, and does not keep it alive.
        self._attributes: dict[tuple[int, str], tuple[Any, bool]] = {}

    def options(self, method: Any) -> Any:
        """A function of a `Cell` and a heap or piles, which gives the options' marks."""
        if not isinstance(method, MethodType):
            raise TypingError("`options` must be a method, which takes `self`.")
        return self._compiled(_plain(method.__func__), method.__self__, is_options=True)

    def constant(self, thing: Any) -> Any:
        """`thing` in a form that Numba takes. Arrays are copied, so that they stay as they are."""
        if isinstance(thing, np.ndarray):
            return thing.copy()
        if isinstance(thing, range):
            return np.arange(thing.start, thing.stop, thing.step)
        if isinstance(thing, list | Set) or type(thing) is tuple:
            members = tuple(thing)
            if type(thing) is tuple and 0 < len(members) <= _LONGEST_TUPLE:
                return tuple(map(self.constant, members))
            if all(type(member) is int for member in members):
                return np.array(members, np.int64)
            if len(members) > _LONGEST_TUPLE or all(map(np.isscalar, members)):
                return np.array(members)
            return tuple(map(self.constant, members))
        if isinstance(thing, ModuleType) and not _is_known(thing.__name__):
            twin = ModuleType(thing.__name__)
            vars(twin)["__getattr__"] = cache(lambda name: self._if_possible(getattr(thing, name)))
            return twin
        if numba.extending.is_jitted(thing) or not isinstance(_plain(thing), FunctionType):
            return thing
        return thing if _is_known(_plain(thing).__module__) else self._compiled(_plain(thing), None)

    def _attribute(self, owner: object, name: str) -> tuple[Any, bool]:
        if (key := (id(owner), name)) not in self._attributes:
            self._attributes[key] = self._translated(getattr(owner, name))
        return self._attributes[key]

    def _translated(self, found: Any) -> tuple[Any, bool]:
        if isinstance(found, MethodType):
            return self._compiled(_plain(found.__func__), found.__self__), True
        numba.typeof(constant := self.constant(found))
        return constant, False

    def _compiled(self, function: Any, owner: object, is_options: bool = False) -> Any:
        key = function, 0 if is_options else id(owner)
        if key in self._made:
            return self._made[key]
        code = function.__code__
        subject = Subject(None if owner is None else partial(self._attribute, owner), is_options)
        self.codes.append(code)

        class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
            def define_pipelines(self) -> list[Any]:
                self.state.own_rules = subject
                passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
                passes.add_pass_after(Rewriting, InlineClosureLikes)
                passes.finalize()
                return [passes]

        # The copy is entered before what it names is translated, since that may be itself.
        names, cells = dict(function.__globals__), [CellType() for _ in code.co_freevars]
        twin = FunctionType(code, names, code.co_name, function.__defaults__, tuple(cells))
        settings = _SETTINGS | {"forceinline": is_options}
        made = self._made[key] = numba.njit(pipeline_class=Pipeline, **settings)(twin)
        for name in names.keys() & names_in(code):
            names[name] = self._if_possible(names[name])
        for cell, original in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = self._if_possible(original.cell_contents)
        return made

    def _if_possible(self, thing: Any) -> Any:
        """What has no constant is left for Numba, which refuses it at the line that uses it."""
        with suppress(ValueError, OverflowError):
            return self.constant(thing)
        return thing


def _is_known(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _KNOWN_PACKAGES


def _plain(function: Any) -> Any:
    """A function without its `functools.cache`."""
    return function.__wrapped__ if hasattr(function, "cache_info") else function
