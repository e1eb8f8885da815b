"""Vectors for Numba, written as portable LLVM IR. LLVM cuts each to fit the processor's registers.

Numba's own vectoriser does not keep an accumulator in registers across a loop of scattered
loads, so the kernels spell their vectors out. Sizes are constants, in bytes.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from nimcore.kernels.runtime.memory import address, number_primitive, primitive

# No processor has a register of more bytes than this.
VECTOR = 64

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, size: int) -> None:
        self.dtype, self.size, self.lanes = dtype, size, 8 * size // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {size})")

    @property
    def ir(self) -> Any:
        return ir.VectorType(ir.IntType(self.dtype.bitwidth), self.lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.ir)


def _pointer(context: Any, builder: Any, array: Any, args: Any, vector: Vector) -> Any:
    first = address(context, builder, array, args[0], args[1], vector.size)
    return builder.bitcast(first, vector.ir.as_pointer())


def _shuffle(builder: Any, low: Any, high: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(low, high, ir.Constant(ir.VectorType(_I32, len(order)), order))


def _splat(builder: Any, word: Any, vector: Vector) -> Any:
    lane = builder.trunc(word, vector.ir.element)
    first = builder.insert_element(ir.Constant(vector.ir, None), lane, _I32(0))
    return _shuffle(builder, first, first, [0] * vector.lanes)


def _loader(array: Any, shape: Any, vector: Vector) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, array, args, vector), align=1)

    return vector(array, types.int64, shape), emit


@primitive
def load(_: Any, array: Any, index: Any, size: Any) -> Any:
    """The `size` bytes from `array[index]` on, in lanes of the array's type."""
    return _loader(array, size, Vector(array.dtype, size.literal_value))


@primitive
def load_lanes(_: Any, array: Any, index: Any, count: Any) -> Any:
    """The `count` cells from `array[index]` on, in lanes of the array's type."""
    size = count.literal_value * array.dtype.bitwidth // 8
    return _loader(array, count, Vector(array.dtype, size))


@primitive
def load_words(_: Any, array: Any, index: Any, size: Any) -> Any:
    """The `size` bytes from `array[index]` on, in lanes of 64 bits."""
    return _loader(array, size, Vector(types.uint64, size.literal_value))


@primitive
def load_like(_: Any, array: Any, index: Any, like: Any) -> Any:
    """The bytes from `array[index]` on, as a vector of the type of `like`."""
    return _loader(array, like, like)


@primitive
def load_widened(_: Any, array: Any, index: Any, like: Any) -> Any:
    """A vector of the type of `like`, with each lane from one narrower cell of `array`."""
    narrow = Vector(array.dtype, like.lanes * array.dtype.bitwidth // 8)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        cells = builder.load(_pointer(context, builder, array, args, narrow), align=1)
        return builder.zext(cells, like.ir)

    return like(array, types.int64, like), emit


@primitive
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, array, args, vector), align=1)

    return types.void(array, types.int64, vector), emit


@primitive
def store_narrowed(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Store the low bits of each lane in one cell of `array`."""
    narrow = Vector(array.dtype, vector.lanes * array.dtype.bitwidth // 8)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        cells = builder.trunc(args[2], narrow.ir)
        builder.store(cells, _pointer(context, builder, array, args, narrow), align=1)

    return types.void(array, types.int64, vector), emit


@number_primitive
def lanes(_: Any, array: Any) -> Any:
    """How many cells of `array` fill VECTOR bytes, as a constant."""
    return types.int64(array), lambda *_: _I64(8 * VECTOR // array.dtype.bitwidth)


@primitive
def splat(_: Any, word: Any, like: Any) -> Any:
    """A vector of the type of `like`, with `word` in every lane."""
    return like(types.int64, like), lambda _, builder, __, args: _splat(builder, args[0], like)


@primitive
def words(_: Any, word: Any, size: Any) -> Any:
    """`size` bytes, with `word` in every lane of 64 bits."""
    vector = Vector(types.uint64, size.literal_value)
    return vector(types.int64, size), lambda _, builder, __, args: _splat(builder, args[0], vector)


@primitive
def reverse(_: Any, vector: Any) -> Any:
    order = list(range(vector.lanes))[::-1]
    return vector(vector), lambda _, builder, __, args: _shuffle(builder, args[0], args[0], order)


@primitive
def next_lanes(_: Any, vector: Any) -> Any:
    """Each lane takes the value of the one above it, and the last takes 0."""
    order, zero = list(range(1, vector.lanes + 1)), ir.Constant(vector.ir, None)
    return vector(vector), lambda _, builder, __, args: _shuffle(builder, args[0], zero, order)


@number_primitive
def first_lane(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.zext(builder.extract_element(args[0], _I32(0)), _I64)

    return types.int64(vector), emit


@number_primitive
def equal_lanes(_: Any, vector: Any, word: Any) -> Any:
    """Bit i is set where lane i equals `word`."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        equal = builder.icmp_unsigned("==", args[0], _splat(builder, args[1], vector))
        return builder.zext(builder.bitcast(equal, ir.IntType(vector.lanes)), _I64)

    return types.int64(vector, types.int64), emit


@primitive
def where_equal(_: Any, vector: Any, word: Any) -> Any:
    """All ones in the lanes that equal `word`, and 0 in the others."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        equal = builder.icmp_unsigned("==", args[0], _splat(builder, args[1], vector))
        return builder.sext(equal, vector.ir)

    return vector(vector, types.int64), emit


def _least(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", left, right), left, right)


@primitive
def least(_: Any, left: Any, right: Any) -> Any:
    """The smaller of two unsigned numbers, in each lane."""
    return left(left, right), lambda _, builder, __, args: _least(builder, *args)


@number_primitive
def has_zero(_: Any, vector: Any) -> Any:
    """1 if any lane is 0. A vector of several registers is first folded into one."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        folded, count = args[0], vector.lanes
        while count * vector.dtype.bitwidth > 8 * VECTOR:
            count //= 2
            halves = (_shuffle(builder, folded, folded, [*range(n, n + count)]) for n in (0, count))
            folded = _least(builder, *halves)
        zeros = builder.icmp_unsigned("==", folded, ir.Constant(folded.type, None))
        bits = builder.bitcast(zeros, ir.IntType(count))
        return builder.zext(builder.icmp_unsigned("!=", bits, bits.type(0)), _I64)

    return types.int64(vector), emit


@number_primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit, or 64 if there is none."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(
        args[0], ir.IntType(1)(0)
    )


@primitive
def one_bits(_: Any, places: Any) -> Any:
    """Turn each lane n into 1 << n, or into 0 if the lane has no bit n."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        none, one, end = (_splat(builder, _I64(n), places) for n in (0, 1, places.dtype.bitwidth))
        is_inside = builder.icmp_unsigned("<", args[0], end)
        return builder.select(is_inside, builder.shl(one, args[0]), none)

    return places(places), emit


@primitive
def lowest_bits(_: Any, vector: Any) -> Any:
    """Turn each lane of 32 bits into the position of its lowest set bit, or far past 32 for 0."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        # Few processors count zeros in vectors, but all convert a power of two to a float, exactly.
        sign, fraction, bias = (_splat(builder, _I64(n), vector) for n in (1, 24, 127))
        bit = builder.and_(args[0], builder.sub(ir.Constant(vector.ir, None), args[0]))
        real = builder.sitofp(bit, ir.VectorType(ir.FloatType(), vector.lanes))
        exponent = builder.lshr(builder.shl(builder.bitcast(real, vector.ir), sign), fraction)
        return builder.sub(exponent, bias)

    return vector(vector), emit


@number_primitive
def count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, args: builder.ctpop(args[0])


@number_primitive
def count_all_bits(_: Any, vector: Any) -> Any:
    """The number of set bits in all the lanes of a vector of 64-bit words."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        counts = _call(builder, f"llvm.ctpop.v{vector.lanes}i64", vector.ir, args[0])
        return _call(builder, f"llvm.vector.reduce.add.v{vector.lanes}i64", _I64, counts)

    return types.int64(vector), emit


def _call(builder: Any, name: str, result: Any, operand: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [operand])


def _define(instruction: str, *operations: Any) -> None:
    """Give vectors an operator. An integer as the right operand is repeated in every lane."""

    def result(left: Any, right: Any) -> Any:
        is_ours = isinstance(left, Vector) and (right == left or isinstance(right, types.Integer))
        return left if is_ours else None

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (vector, kind), right = signature.args, args[1]
        if kind != vector:
            right = _splat(builder, context.cast(builder, right, kind, types.int64), vector)
        return getattr(builder, instruction)(args[0], right)

    for operation in operations:
        type_callable(operation)(lambda _: result)
        lower_builtin(operation, Vector, Vector)(emit)
        lower_builtin(operation, Vector, types.Integer)(emit)


_define("add", operator.add, operator.iadd)
_define("mul", operator.mul)
_define("or_", operator.or_, operator.ior)
_define("and_", operator.and_, operator.iand)
_define("xor", operator.xor)
_define("shl", operator.lshift)
_define("lshr", operator.rshift)
