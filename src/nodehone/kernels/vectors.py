"""A SIMD vector type for Numba.

LLVM will not keep a row in registers across a loop over neighbours unless it is told to.
It maps these vectors onto whatever registers the processor has, so the code stays portable.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

VECTOR_BYTES = 64  # a cache line, and one AVX-512 register
LANES = VECTOR_BYTES // 4  # of float32

Code = Callable[..., Any]
_INT32 = ir.IntType(32)


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> Any:
    """An array whose vectors do not straddle cache lines."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    buffer = np.zeros(size + VECTOR_BYTES, dtype=np.uint8)
    start = -buffer.ctypes.data % VECTOR_BYTES
    return buffer[start : start + size].view(dtype).reshape(shape)


class Vector(types.Type):  # type: ignore[misc]
    """``width`` floats. ``+ - * /`` work between vectors, and with a number on the right."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Vector({dtype}, {width})")

    @property
    def llvm(self) -> Any:
        scalar = ir.FloatType() if self.dtype.bitwidth == 32 else ir.DoubleType()
        return ir.VectorType(scalar, self.width)


register_model(Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.llvm))


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, to: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), to.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(order))(order))


def _broadcast(builder: Any, scalar: Any, width: int) -> Any:
    empty = ir.VectorType(scalar.type, width)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, scalar, _INT32(0)), [0] * width)


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    return _broadcast(builder, context.cast(builder, value, given, vector.dtype), vector.width)


def _first_lanes(builder: Any, count: Any, width: int) -> Any:
    lanes = ir.VectorType(_INT32, width)(list(range(width)))
    return builder.icmp_signed("<", lanes, _broadcast(builder, builder.trunc(count, _INT32), width))


def _vector_of(array: Any) -> Vector:
    """Numba has no float16, so an array of uint16 stands for one. Its vectors are of float32."""
    dtype = types.float32 if array.dtype == types.uint16 else array.dtype
    return Vector(dtype, VECTOR_BYTES * 8 // dtype.bitwidth)


def _stored_as(array: Any) -> Any:
    vector = _vector_of(array)
    return (
        ir.VectorType(ir.HalfType(), vector.width) if array.dtype == types.uint16 else vector.llvm
    )


def _read(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, skip: int) -> Any:
    vector = _vector_of(array_type)
    offset = builder.add(offset, offset.type(skip * vector.width))
    stored = _stored_as(array_type)
    address = _address(context, builder, array_type, array, offset, stored)
    value = builder.load(address, align=array_type.dtype.bitwidth // 8, typ=stored)
    return builder.fpext(value, vector.llvm)


def _load(typing: Any, array: Any, offset: Any) -> Any:
    """The vector at ``offset`` in a flat array."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _read(context, builder, array, args[0], args[1], 0)

    return _vector_of(array)(array, types.intp), generate


def _load_one(typing: Any, array: Any, offset: Any) -> Any:
    """The number at ``offset``, as :func:`load` would read it."""
    vector = _vector_of(array)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        stored = _stored_as(array).element
        address = _address(context, builder, array, args[0], args[1], stored)
        return builder.fpext(builder.load(address, typ=stored), vector.llvm.element)

    return vector.dtype(array, types.intp), generate


def _repeated(typing: Any, vector: Any, count: Any) -> Any:
    """A tuple of ``count`` copies, which LLVM keeps in registers; ``count`` is a constant."""
    if not isinstance(count, types.IntegerLiteral):
        return None
    run = types.UniTuple(vector, count.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return context.make_tuple(builder, run, [args[0]] * run.count)

    return run(vector, count), generate


def _accumulate(typing: Any, run: Any, array: Any, offset: Any, weight: Any) -> Any:
    """A tuple of vectors, plus ``weight`` times as many consecutive ones from ``offset`` on."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        factor = _as_vector(context, builder, args[3], weight, run.dtype)
        rows = (_read(context, builder, array, args[1], args[2], k) for k in range(run.count))
        sums = [
            _add(builder, total, _multiply(builder, row, factor))
            for total, row in zip(cgutils.unpack_tuple(builder, args[0]), rows, strict=True)
        ]
        return context.make_tuple(builder, run, sums)

    return run(run, array, types.intp, weight), generate


def _load_first(typing: Any, like: Any, array: Any, offset: Any, count: Any) -> Any:
    """A vector such as ``like`` of at most ``count`` values, then zeros. It reads no further."""
    stored = Vector(array.dtype, like.width).llvm

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[1], args[2], stored)
        operands = [address, _INT32(4), _first_lanes(builder, args[3], like.width), stored(None)]
        masked_load = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(stored, [operand.type for operand in operands]),
            f"llvm.masked.load.v{like.width}f{array.dtype.bitwidth}.p0",
        )
        values = builder.call(masked_load, operands)
        if stored == like.llvm:
            return values
        widen = array.dtype.bitwidth < like.dtype.bitwidth
        return (builder.fpext if widen else builder.fptrunc)(values, like.llvm)

    return like(like, array, types.intp, types.intp), generate


def _store(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Write a vector, or a tuple of them, at ``offset``."""
    vector = _vector_of(array)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        run = [args[2]] if value == vector else cgutils.unpack_tuple(builder, args[2])
        for k, part in enumerate(run):
            start = builder.add(args[1], args[1].type(k * vector.width))
            stored = builder.fptrunc(part, _stored_as(array))
            address = _address(context, builder, array, args[0], start, stored.type)
            builder.store(stored, address, align=array.dtype.bitwidth // 8)

    return types.void(array, types.intp, value), generate


def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start bringing the cache line at ``offset`` closer."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        signature = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.intp), generate


def _filled(typing: Any, like: Any, number: Any) -> Any:
    """A vector such as ``like``, with ``number`` in every lane."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[1], number, like)

    return like(like, number), generate


def _first(typing: Any, vector: Any, count: Any, rest: Any) -> Any:
    """The first ``count`` lanes, and the number ``rest`` in the others."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        filler = _as_vector(context, builder, args[2], rest, vector)
        return builder.select(_first_lanes(builder, args[1], vector.width), args[0], filler)

    return vector(vector, types.intp, rest), generate


def _where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """``then`` in the lanes where ``left`` exceeds ``right``, and ``otherwise`` in the rest."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return then(left, right, then, otherwise), generate


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.fadd(left, right, flags=["contract"])


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    return builder.fsub(left, right, flags=["contract"])


def _multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.fmul(left, right, flags=["contract"])


def _divide(builder: Any, left: Any, right: Any) -> Any:
    return builder.fdiv(left, right)


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _smaller(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


def _lanewise(emit: Code) -> Any:
    def operation(typing: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return emit(builder, args[0], _as_vector(context, builder, args[1], right, left))

        return left(left, right), generate

    return intrinsic(operation)


def _across_lanes(emit: Code) -> Any:
    def reduction(typing: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            value = args[0]
            for bit in reversed(range(vector.width.bit_length() - 1)):
                partner = [lane ^ (1 << bit) for lane in range(vector.width)]
                value = emit(builder, value, _shuffle(builder, value, partner))
            return value

        return vector(vector), generate

    return intrinsic(reduction)


def _lane_zero(typing: Any, vector: Any) -> Any:
    """The first lane, as a number."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.extract_element(args[0], _INT32(0))

    return vector.dtype(vector), generate


def _load_short(typing: Any, array: Any, offset: Any) -> Any:
    """The 16-bit integers from ``offset`` on, as a vector of float32."""
    vector = Vector(types.float32, LANES)
    stored = ir.VectorType(ir.IntType(16), vector.width)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], stored)
        return builder.sitofp(builder.load(address, align=2, typ=stored), vector.llvm)

    return vector(array, types.intp), generate


def _positive_bits(typing: Any, vector: Any) -> Any:
    """An integer whose bit k says that lane k is positive or NaN."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        positive = builder.fcmp_unordered(">", args[0], vector.llvm(None))
        return builder.zext(builder.bitcast(positive, ir.IntType(vector.width)), ir.IntType(64))

    return types.int64(vector), generate


def _exp(typing: Any, vector: Any) -> Any:
    """e^x for x ≤ 0, as 2ⁿ·2ᶠ with a polynomial for 2ᶠ.

    Results stay far above the denormal numbers, which are a hundred times slower to compute with.
    """
    single = vector.dtype.bitwidth == 32
    lowest, mantissa_bits, degree = (-30.0, 23, 6) if single else (-500.0, 52, 13)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        def constant(value: float) -> Any:
            return vector.llvm([value] * vector.width)

        integers = ir.VectorType(ir.IntType(vector.dtype.bitwidth), vector.width)
        x = _larger(builder, args[0], constant(lowest))
        power = _multiply(builder, x, constant(math.log2(math.e)))
        # Adding this constant leaves the nearest whole number in the low bits.
        shifter = constant(1.5 * 2**mantissa_bits)
        shifted = _add(builder, power, shifter)
        fraction = _subtract(builder, power, builder.fsub(shifted, shifter))
        series = [constant(math.log(2) ** k / math.factorial(k)) for k in range(degree + 1)]
        total = series.pop()
        for term in reversed(series):
            total = _add(builder, _multiply(builder, total, fraction), term)
        shift = integers([mantissa_bits] * vector.width)
        exponent = builder.shl(builder.bitcast(shifted, integers), shift)
        return builder.bitcast(builder.add(builder.bitcast(total, integers), exponent), vector.llvm)

    return vector(vector), generate


def _define_operator(symbol: Code, emit: Code) -> None:
    operation = _lanewise(emit)
    overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Vector) else None)


load, load_one, load_first = map(intrinsic, (_load, _load_one, _load_first))
store, prefetch, accumulate = map(intrinsic, (_store, _prefetch, _accumulate))
repeated = intrinsic(prefer_literal=True)(_repeated)
filled, first, where_greater, exp = map(intrinsic, (_filled, _first, _where_greater, _exp))
lane_zero, load_short, positive_bits = map(intrinsic, (_lane_zero, _load_short, _positive_bits))
maximum, minimum = _lanewise(_larger), _lanewise(_smaller)
# Each gives its result in every lane.
sum_of_lanes, largest_lane = _across_lanes(_add), _across_lanes(_larger)

_define_operator(operator.add, _add)
_define_operator(operator.sub, _subtract)
_define_operator(operator.mul, _multiply)
_define_operator(operator.truediv, _divide)
