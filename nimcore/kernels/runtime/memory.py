"""Reading and writing cells from kernels, alone or between threads.

Numba's own indexing tests for negative indexes, and mixes signed with unsigned types. The
functions here take a flat index and give a signed 64-bit number. They check bounds only under
NUMBA_BOUNDSCHECK=1.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nimcore.kernels.runtime.method import Array

CACHE_LINE = 64

_I64 = ir.IntType(64)


def aligned_zeros(count: int, dtype: Any = np.uint8) -> Array:
    """Return zeros that start on a cache line, and share no cache line with another array."""
    size = count * np.dtype(dtype).itemsize
    room = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    skip = -room.__array_interface__["data"][0] % CACHE_LINE
    zeros: Array = room[skip : skip + size].view(dtype)
    return zeros


def primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function for kernels from one that takes types and returns (signature, emitter)."""
    made: Callable[..., Any] = intrinsic(prefer_literal=True)(define)
    return made


def number_primitive(define: Callable[..., Any]) -> Callable[..., int]:
    """Make a `primitive`, and tell the type checker that it returns an integer."""
    return primitive(define)


def address(context: Any, builder: Any, kind: Any, array: Any, index: Any, size: int = 1) -> Any:
    """Emit a pointer to the `size` bytes at `array[index]`."""
    parts = context.make_array(kind)(context, builder, array)
    if numba.config.BOUNDSCHECK:
        last = builder.add(index, _I64((size - 1) * 8 // kind.dtype.bitwidth))
        for cell in (index, last):
            with builder.if_then(builder.icmp_unsigned(">=", cell, parts.nitems), likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("out of bounds",))
    return builder.gep(parts.data, [index])


@number_primitive
def get(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cell = builder.load(address(context, builder, array, *args))
        return context.cast(builder, cell, array.dtype, types.int64)

    return types.int64(array, types.int64), emit


@number_primitive
def get_packed(_: Any, array: Any, index: Any) -> Any:
    """Read four cells as one number, or as many as fit in 64 bits. The first cell is lowest."""
    bits = min(4 * array.dtype.bitwidth, 64)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = address(context, builder, array, args[0], args[1], bits // 8)
        cells = builder.load(builder.bitcast(first, ir.IntType(bits).as_pointer()), align=1)
        return builder.zext(cells, _I64)

    return types.int64(array, types.int64), emit


@primitive
def put(_: Any, array: Any, index: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        cell = context.cast(builder, args[2], types.int64, array.dtype)
        builder.store(cell, address(context, builder, array, *args[:2]))

    return types.void(array, types.int64, types.int64), emit


@primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load the cache line of a cell. An index outside the array does no harm."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        cell = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # read, keep, data
        kind = ir.FunctionType(ir.VoidType(), [cell.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [cell, *options])

    return types.void(array, types.int64), emit


@number_primitive
def observe(_: Any, shared: Any, index: Any) -> Any:
    """Read a cell of int64. All that a thread wrote before it announced this value is visible."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load_atomic(address(context, builder, shared, *args), "acquire", 8)

    return types.int64(shared, types.int64), emit


@number_primitive
def announce(_: Any, shared: Any, index: Any, word: Any) -> Any:
    """Atomically raise a cell of int64 to at least `word`, and return what the cell held."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cell = address(context, builder, shared, *args[:2])
        return builder.atomic_rmw("max", cell, args[2], "acq_rel")

    return types.int64(shared, types.int64, types.int64), emit
