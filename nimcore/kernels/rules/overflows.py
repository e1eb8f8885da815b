"""Noticing where an integer of 64 bits would part from Python's."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_I64, _FLOAT = ir.IntType(64), ir.DoubleType()
# Just under 2^63, so that rounding cannot hide a power that is too large.
_LARGEST_POWER = 2.0**63 * (1 - 2.0**-40)


class Wrapped(ArithmeticError):
    """Its arguments are the file and the line."""


def _flag(name: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, *both: builder.extract_value(getattr(builder, name)(*both), 1)


def _shifts_too_far(builder: Any, _: Any, count: Any) -> Any:
    return builder.icmp_unsigned(">=", count, _I64(64))


def _shifts_out(builder: Any, number: Any, count: Any) -> Any:
    places = builder.and_(count, _I64(63))
    is_lost = builder.icmp_signed("!=", builder.ashr(builder.shl(number, places), places), number)
    return builder.or_(is_lost, _shifts_too_far(builder, number, count))


def _power_passes(builder: Any, base: Any, exponent: Any) -> Any:
    def call(name: str, *arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOAT, [argument.type for argument in arguments])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

    capped = builder.select(_shifts_too_far(builder, base, exponent), _I64(64), exponent)
    size = call("llvm.fabs.f64", builder.sitofp(base, _FLOAT))
    power = call("llvm.powi.f64.i32", size, builder.trunc(capped, cgutils.int32_t))
    return builder.fcmp_ordered(">", power, _FLOAT(_LARGEST_POWER))


TESTS: dict[Any, Callable[[Any, Any, Any], Any]] = {
    operator.add: _flag("sadd_with_overflow"),
    operator.sub: _flag("ssub_with_overflow"),
    operator.mul: _flag("smul_with_overflow"),
    operator.lshift: _shifts_out,
    operator.rshift: _shifts_too_far,
    operator.pow: _power_passes,
}


@cache
def guard(operation: Any, file: str, line: int) -> Any:
    """A function of the two operands, which raises `Wrapped` if their result would not fit."""

    def define(_: Any, left: Any, right: Any) -> Any:
        kinds = left, right

        def emit(context: Any, builder: Any, _: Any, operands: Any) -> None:
            if all(isinstance(kind, types.Integer) and kind != types.uint64 for kind in kinds):
                wide = [
                    context.cast(builder, operand, kind, types.int64)
                    for operand, kind in zip(operands, kinds, strict=True)
                ]
                with builder.if_then(TESTS[operation](builder, *wide), likely=False):
                    context.call_conv.return_user_exc(builder, Wrapped, (file, line))

        return types.void(*kinds), emit

    return intrinsic(define)
