"""Vectors of float32 for Numba. LLVM splits them into whatever registers the processor has.

The operators + - * / and < work lane by lane, and a product fuses with the sum that takes it.
Where two operands differ in length, the shorter is repeated; a number is a vector of one lane.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, codegen, config

LANES = 16  # one cache line
WIDE, STRIP = 2 * LANES, 4 * LANES
# AVX-512's registers hold 32 lines. AVX2's and NEON's hold 8, so their blocks are smaller.
ROOMY = "+avx512f" in (config.CPU_FEATURES or codegen.get_host_cpu_features())
Vector = Any

FLOAT, INT, BIT = ir.FloatType(), ir.IntType(32), ir.IntType(1)


class VectorType(types.Type):
    def __init__(self, lanes: int, is_mask: bool = False) -> None:
        super().__init__(f"{'mask' if is_mask else 'vector'}{lanes}")
        self.lanes, self.is_mask = lanes, is_mask


@extending.register_model(VectorType)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = BIT if vector.is_mask else FLOAT
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _lanes(*operands: Any) -> int:
    return max(getattr(operand, "lanes", 1) for operand in operands)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    order = list(lanes)
    return builder.shuffle_vector(first, second, ir.VectorType(INT, len(order))(order))


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    if not isinstance(value.type, ir.VectorType):
        value = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INT(0))
    count = value.type.count
    if count == lanes:
        return value
    return _shuffle(builder, value, value, (lane % count for lane in range(lanes)))


def _operands(context: Any, builder: Any, kinds: Any, values: Any, lanes: int) -> list[Any]:
    """Vectors and numbers, all made `lanes` long."""
    values = [
        value if isinstance(kind, VectorType) else context.cast(builder, value, kind, types.float32)
        for kind, value in zip(kinds, values, strict=True)
    ]
    return [_repeat(builder, value, lanes) for value in values]


def call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _define(functions: list[Any], emit: Callable[..., Any], is_mask: bool = False) -> None:
    def typer(left: Any, right: Any) -> Any:
        if isinstance(left, VectorType) or isinstance(right, VectorType):
            return VectorType(_lanes(left, right), is_mask)
        return None

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = signature.return_type.lanes
        return emit(builder, *_operands(context, builder, signature.args, args, lanes))

    for function in functions:
        extending.type_callable(function)(lambda _: typer)
        extending.lower_builtin(function, VectorType, VectorType)(lower)
        extending.lower_builtin(function, VectorType, types.Number)(lower)
        extending.lower_builtin(function, types.Number, VectorType)(lower)


_define([operator.add, operator.iadd], lambda b, x, y: b.fadd(x, y, flags=["contract"]))
_define([operator.sub, operator.isub], lambda b, x, y: b.fsub(x, y, flags=["contract"]))
_define([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y, flags=["contract"]))
_define([operator.truediv, operator.itruediv], lambda b, x, y: b.fdiv(x, y))
_define([operator.lt], lambda b, x, y: b.fcmp_ordered("<", x, y), is_mask=True)


def operation(result: Any, kinds: tuple[Any, ...], emit: Callable[..., Any]) -> Any:
    """What an intrinsic returns, for `emit(builder, *arguments)`."""
    return result(*kinds), lambda _, builder, __, args: emit(builder, *args)


def _lanewise(name: str) -> Any:
    def function(_: Any, x: Any) -> Any:
        return operation(x, (x,), lambda b, v: call(b, f"llvm.{name}.v{x.lanes}f32", v.type, v))

    function.__name__ = name
    return extending.intrinsic(function)


absolute, nearest_integer, square_root = map(_lanewise, ["fabs", "rint", "sqrt"])
sized = extending.intrinsic(prefer_literal=True)  # `lanes` must be a constant


@sized
def zeros(_: Any, lanes: Any) -> Any:
    count = lanes.literal_value
    return operation(VectorType(count), (lanes,), lambda *_: ir.VectorType(FLOAT, count)(None))


@sized
def load(_: Any, pointer: Any, lanes: Any) -> Any:
    def emit(builder: Any, address: Any, _: Any) -> Any:
        kind = ir.VectorType(FLOAT, lanes.literal_value)
        return builder.load(builder.bitcast(address, kind.as_pointer()), align=4)

    return operation(VectorType(lanes.literal_value), (pointer, lanes), emit)


@extending.intrinsic
def load_first(_: Any, pointer: Any, count: Any) -> Any:
    """LANES floats, of which only the first `count` are read; the rest are zero."""

    def emit(builder: Any, address: Any, limit: Any) -> Any:
        kind, lanes = ir.VectorType(FLOAT, LANES), ir.VectorType(INT, LANES)(list(range(LANES)))
        mask = builder.icmp_signed("<", lanes, _repeat(builder, limit, LANES))
        name = f"llvm.masked.load.v{LANES}f32.p0"
        address = builder.bitcast(address, kind.as_pointer())
        return call(builder, name, kind, address, INT(4), mask, kind(None))

    return operation(VectorType(LANES), (pointer, types.int32), emit)


@extending.intrinsic
def store(_: Any, pointer: Any, vector: Any) -> Any:
    def emit(builder: Any, address: Any, value: Any) -> None:
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)

    return operation(types.void, (pointer, vector), emit)


def _prefetcher(to_write: bool) -> Any:
    def prefetch(_: Any, pointer: Any) -> Any:
        """Ask for the cache line at any address, valid or not."""

        def emit(builder: Any, address: Any) -> None:
            line = builder.bitcast(address, cgutils.voidptr_t)
            hints = INT(int(to_write)), INT(3), INT(1)  # into every level, as data
            call(builder, "llvm.prefetch.p0", ir.VoidType(), line, *hints)

        return operation(types.void, (pointer,), emit)

    return extending.intrinsic(prefetch)


prefetch, prefetch_to_write = _prefetcher(False), _prefetcher(True)


@extending.intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*_operands(context, builder, signature.args, args, mask.lanes))

    return VectorType(mask.lanes)(mask, chosen, otherwise), lower


@extending.intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """For whole exponents from -126 to 127."""

    def emit(builder: Any, value: Any) -> Any:
        integers = ir.VectorType(INT, exponents.lanes)
        biased = builder.add(builder.fptosi(value, integers), integers(127))
        return builder.bitcast(builder.shl(biased, integers(23)), value.type)

    return operation(exponents, (exponents,), emit)


@extending.intrinsic
def to_bits(_: Any, mask: Any) -> Any:
    """An integer whose bit i is lane i."""
    bits, wide = ir.IntType(mask.lanes), ir.IntType(64)
    return operation(types.int64, (mask,), lambda b, m: b.zext(b.bitcast(m, bits), wide))


@sized
def from_bits(_: Any, bits: Any, lanes: Any) -> Any:
    count = lanes.literal_value

    def emit(builder: Any, value: Any, _: Any) -> Any:
        return builder.bitcast(builder.trunc(value, ir.IntType(count)), ir.VectorType(BIT, count))

    return operation(VectorType(count, is_mask=True), (types.int64, lanes), emit)


@extending.intrinsic
def join(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Four numbers, or four vectors of one length, end to end."""
    lanes = _lanes(a)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        parts = _operands(context, builder, signature.args, args, lanes)
        halves = [_shuffle(builder, parts[i], parts[i + 1], range(2 * lanes)) for i in (0, 2)]
        return _shuffle(builder, halves[0], halves[1], range(4 * lanes))

    return VectorType(4 * lanes)(a, b, c, d), lower


@extending.intrinsic
def interleave(_: Any, vector: Any) -> Any:
    """Transposes 4 × n lanes into n × 4."""
    count = vector.lanes // 4
    order = [row * count + column for column in range(count) for row in range(4)]
    return operation(vector, (vector,), lambda builder, v: _shuffle(builder, v, v, order))


@sized
def run_sums(_: Any, vector: Any, lanes: Any) -> Any:
    """The sum of each run of so many lanes: 16 vectors become one in 15 additions."""
    sums = vector.lanes // lanes.literal_value

    def emit(builder: Any, value: Any, _: Any) -> Any:
        while (count := value.type.count) > sums:
            even, odd = (_shuffle(builder, value, value, range(i, count, 2)) for i in (0, 1))
            value = builder.fadd(even, odd)
        return value

    return operation(VectorType(sums), (vector, lanes), emit)


@extending.intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of all lanes."""

    def emit(builder: Any, value: Any) -> Any:
        while (count := value.type.count) > 1:
            halves = range(count // 2), range(count // 2, count)
            value = builder.fadd(*(_shuffle(builder, value, value, half) for half in halves))
        return builder.extract_element(value, INT(0))

    return operation(types.float32, (vector,), emit)


@extending.intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return operation(types.int64, (types.int64,), lambda builder, x: builder.ctpop(x))


@extending.intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The index of the lowest bit that is set."""
    return operation(types.int64, (types.int64,), lambda builder, x: builder.cttz(x, BIT(0)))
