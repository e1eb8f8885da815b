"""From a user's `options` to a function that Numba compiles.

Numba knows no `self`, and its generators yield one type only. So a pass over its own form of the
code puts a constant for each attribute, and a call to `marking` for each `yield` and `return`.
"""

import sys
from collections.abc import Iterator, Set
from contextlib import suppress
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

import numba
import numpy as np
from numba.core import compiler, ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError, TypingError
from numba.core.untyped_passes import InlineClosureLikes

from nimcore.games.fingerprints import names_in
from nimcore.kernels.rules import overflows
from nimcore.kernels.rules.marking import mark, mark_all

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

    def options(self, method: Any) -> Any:
        """A function of a `Cell` and a heap or piles, which gives the options' marks."""
        if not isinstance(method, MethodType):
            raise TypingError("`options` must be a method, which takes `self`.")
        return self._compiled(_plain(method.__func__), method.__self__, is_options=True)

    def constant(self, thing: Any) -> Any:
        """`thing` in a form that Numba takes. Arrays are copied, so that they stay as they are."""
        if isinstance(thing, np.ndarray):
            return thing.copy()
        if isinstance(thing, list | range | Set) or type(thing) is tuple:
            members = tuple(thing)
            if type(thing) is tuple and 0 < len(members) <= _LONGEST_TUPLE:
                return tuple(map(self.constant, members))
            if all(type(member) is int for member in members):
                return np.array(members, np.int64)
            if len(members) > _LONGEST_TUPLE or all(map(np.isscalar, members)):
                return np.array(members)
            return tuple(map(self.constant, members))
        if numba.extending.is_jitted(thing) or not isinstance(_plain(thing), FunctionType):
            return thing
        is_known = (_plain(thing).__module__ or "").partition(".")[0] in _KNOWN_PACKAGES
        return thing if is_known else self._compiled(_plain(thing), None)

    def attribute(self, owner: object, name: str) -> tuple[Any, bool]:
        """The constant for `owner.name`, and whether it is a method, which wants a `self`."""
        found = getattr(owner, name)
        if isinstance(found, MethodType):
            return self._compiled(_plain(found.__func__), found.__self__), True
        numba.typeof(constant := self.constant(found))
        return constant, False

    def _compiled(self, function: Any, owner: object, is_options: bool = False) -> Any:
        key = function, 0 if is_options else id(owner)
        if key in self._made:
            return self._made[key]
        code, translation = function.__code__, self
        self.codes.append(code)

        class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
            def define_pipelines(self) -> list[Any]:
                self.state.own_rules = translation, owner, is_options
                passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
                passes.add_pass_after(_Rewriting, InlineClosureLikes)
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


def _plain(function: Any) -> Any:
    """A function without its `functools.cache`."""
    return function.__wrapped__ if hasattr(function, "cache_info") else function


@register_pass(mutates_CFG=False, analysis_only=False)
class _Rewriting(FunctionPass):  # type: ignore[misc]
    _name = "nimcore_own_rules"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        rewriter = _Rewriter(code, *state.own_rules)
        for label in sorted(code.blocks):
            block = code.blocks[label]
            block.body = [new for old in block.body for new in rewriter.statements(old)]
        if rewriter.is_options:
            code.blocks[min(code.blocks)].body[:0] = rewriter.opening()
            code.is_generator = code.func_id.is_generator = False
            code.generator_info = None
        code._definitions = ir_utils.build_definitions(code.blocks)
        state.typingctx.refresh()  # the guards are new
        return True


class _Rewriter:
    def __init__(self, code: Any, translation: Translation, owner: Any, is_options: bool) -> None:
        self._code, self._translation = code, translation
        self._owner, self.is_options = owner, is_options
        self._scope, self._place = code.blocks[min(code.blocks)].scope, code.loc
        self._cell, self._marks = self._variable(), self._variable()

    def opening(self) -> Iterator[Any]:
        """The `Cell` comes in the place of `self`."""
        place = self._code.loc
        yield ir.Assign(ir.Arg(self._code.arg_names[0], 0, place), self._cell, place)
        yield ir.Assign(ir.Const(0, place, use_literal_type=False), self._marks, place)

    def statements(self, old: Any) -> Iterator[Any]:
        """What takes the place of one statement."""
        self._place = old.loc
        value: Any = old.value if isinstance(old, ir.Assign) else None
        kind = value.op if isinstance(value, ir.Expr) else type(value)
        if kind is ir.Arg and self.is_options and not value.index:
            old.value = ir.Const(None, old.loc)
        elif kind == "getattr" and self._is_self(value.value):
            old.value = ir.Global(value.attr, self._attribute(value.attr)[0], old.loc)
        elif kind == "call" and self._is_method(value.func):
            yield ir.Assign(ir.Const(None, old.loc), nothing := self._variable(), old.loc)
            value.args = [nothing, *value.args]
        elif kind in ("binop", "inplace_binop"):
            operation = value.fn if kind == "binop" else value.immutable_fn
            if operation in overflows.TESTS:
                guard = overflows.guard(operation, old.loc.filename, old.loc.line)
                yield from self._call(self._variable(), guard, value.lhs, value.rhs)
        elif kind is ir.Yield and self.is_options:
            yield from self._call(self._marks, mark, self._cell, self._marks, value.value)
            old.value = ir.Const(None, old.loc)
        elif kind == "cast" and self.is_options:  # it comes before each return
            if self._is_empty_list(value.value):
                self._definition(value.value).op = "build_tuple"  # no type could be found for it
            elif not self._code.is_generator:
                yield from self._call(self._marks, mark_all, self._cell, self._marks, value.value)
            value.value = self._marks
        yield old

    def _attribute(self, name: str) -> tuple[Any, bool]:
        try:
            return self._translation.attribute(self._owner, name)
        except (AttributeError, ValueError, OverflowError, NumbaError) as error:
            cause = (
                f"self.{name} is no number, array, list or tuple that it can take as a constant."
            )
            raise TypingError(cause, self._place) from error

    def _definition(self, variable: Any) -> Any:
        """As it was before any rewriting."""
        return ir_utils.guard(ir_utils.get_definition, self._code, variable)

    def _is_self(self, variable: Any) -> bool:
        found = self._definition(variable)
        return self._owner is not None and isinstance(found, ir.Arg) and not found.index

    def _is_method(self, variable: Any) -> bool:
        found = self._definition(variable)
        is_attribute = isinstance(found, ir.Expr) and found.op == "getattr"
        return is_attribute and self._is_self(found.value) and self._attribute(found.attr)[1]

    def _is_empty_list(self, variable: Any) -> bool:
        """The `[]` of `return []`, which has no name that could fill it."""
        made = self._code._definitions[variable.name]
        is_list = len(made) == 1 and isinstance(made[0], ir.Expr) and made[0].op == "build_list"
        return is_list and variable.name.startswith("$") and not made[0].items

    def _call(self, target: Any, function: Any, *arguments: Any) -> Iterator[Any]:
        name, place = self._variable(), self._place
        yield ir.Assign(ir.Global("nimcore", function, place), name, place)
        yield ir.Assign(ir.Expr.call(name, list(arguments), (), place), target, place)

    def _variable(self) -> Any:
        return self._scope.redefine("$nimcore", self._place)
