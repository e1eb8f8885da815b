"""A pass over Numba's own form of a user's function.

Numba knows no `self`, and its generators yield one type only. So the pass puts a constant for each
attribute, and a call to `marking` for each `yield` and `return`. It also guards the arithmetic.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numba.core import ir, ir_utils
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.errors import NumbaError, TypingError

from nimcore.kernels.rules import overflows
from nimcore.kernels.rules.marking import mark, mark_all

# Past any heap of a table. Two such numbers add up without a guard, which would cost a branch.
_SMALL = 1 << 60
# What takes a member out of an array or a tuple, or leads to that.
_PICKS = "getiter", "iternext", "pair_first", "exhaust_iter", "getitem", "static_getitem"


class Subject(NamedTuple):
    """`attribute` is None for a function that is no method. It gives the constant for a name of
    `self`, and whether that is a method."""

    attribute: Callable[[str], tuple[Any, bool]] | None
    is_options: bool


@register_pass(mutates_CFG=False, analysis_only=False)
class Rewriting(FunctionPass):  # type: ignore[misc]
    _name = "nimcore_own_rules"

    def __init__(self) -> None:
        FunctionPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        code = state.func_ir
        code._definitions = ir_utils.build_definitions(code.blocks)
        rewriter = _Rewriter(code, state.own_rules)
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


def _holds_small_numbers(constant: Any) -> bool:
    if isinstance(constant, tuple):
        return all(map(_holds_small_numbers, constant))
    if isinstance(constant, np.ndarray) and constant.dtype.kind == "i":
        return _holds_small_numbers((int(constant.min(initial=0)), int(constant.max(initial=0))))
    return isinstance(constant, int) and abs(constant) < _SMALL


class _Rewriter:
    def __init__(self, code: Any, subject: Subject) -> None:
        self._code, self._subject, self.is_options = code, subject, subject.is_options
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
            is_sum = operation in (operator.add, operator.sub)
            is_safe = is_sum and self._is_small(value.lhs) and self._is_small(value.rhs)
            if operation in overflows.TESTS and not is_safe:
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
        assert self._subject.attribute
        try:
            return self._subject.attribute(name)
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
        return bool(self._subject.attribute) and isinstance(found, ir.Arg) and not found.index

    def _is_method(self, variable: Any) -> bool:
        found = self._definition(variable)
        is_attribute = isinstance(found, ir.Expr) and found.op == "getattr"
        return is_attribute and self._is_self(found.value) and self._attribute(found.attr)[1]

    def _is_small(self, variable: Any) -> bool:
        """Whether it is the heap, a pile, or a small constant or one of its members."""
        found = self._definition(variable)
        if isinstance(found, ir.Arg):
            return self.is_options and found.index == 1
        if isinstance(found, ir.Const | ir.Global | ir.FreeVar):
            return _holds_small_numbers(found.value)
        if isinstance(found, ir.Expr) and found.op == "getattr" and self._is_self(found.value):
            return _holds_small_numbers(self._attribute(found.attr)[0])
        return isinstance(found, ir.Expr) and found.op in _PICKS and self._is_small(found.value)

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
