"""Short vectors for numba kernels, which LLVM maps to any processor's SIMD registers.

Numba vectorises only an innermost loop, so a loop over neighbours sends every partial result
through memory. With these, a block of voxels stays in registers while its neighbours are visited.
`+`, `-`, `*` on floats and `|`, `&` on integers work lane by lane. A right operand may be a scalar.
"""

import operator
from collections.abc import Callable, Sequence
from sys import byteorder
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

MAX_LANES = 32
FEW = 4

# A call to an intrinsic leaves out its first parameter, which the decorator's own types miss.
intrinsic: Any = extending.intrinsic


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _block(array: Any) -> Lanes:
    """At most two 256-bit registers, so that seven blocks fit in the sixteen of AVX2."""
    return Lanes(array.dtype, min(MAX_LANES, 512 // array.dtype.bitwidth))


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    """A scalar or lanes, as lanes of the type `target`."""
    kind = context.get_value_type(target)
    if not isinstance(source, Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(kind(None), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), kind.count)(None))
    if source == target:
        return value
    if isinstance(source.dtype, types.Float):
        return builder.fpext(value, kind)
    if isinstance(target.dtype, types.Float):
        return (builder.sitofp if source.dtype.signed else builder.uitofp)(value, kind)
    return builder.trunc(value, kind)


def _compare(builder: Any, test: str, lanes: Lanes, left: Any, right: Any) -> Any:
    if isinstance(lanes.dtype, types.Float):
        return builder.fcmp_ordered(test, left, right)
    return (builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned)(test, left, right)


def _define(operation: Callable[[Any, Any], Any], emit: Callable[[Any, Any, Any], Any]) -> None:
    @type_callable(operation)
    def typing(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    @lower_builtin(operation, Lanes, Lanes)
    @lower_builtin(operation, Lanes, types.Number)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, other = signature.args
        return emit(builder, args[0], _convert(context, builder, args[1], other, lanes))


def lesser(left: Any, right: Any) -> Any:
    """The less of two floats, and `left` if either is NaN."""
    raise NotImplementedError("only for compiled code")


def greater(left: Any, right: Any) -> Any:
    """The greater of two floats, and `left` if either is NaN."""
    raise NotImplementedError("only for compiled code")


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(lesser, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a))
_define(greater, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a))


@intrinsic
def block_size(typing: Any, array: Any) -> Any:
    """How many elements `load` takes."""
    return types.intp(array), lambda context, *_: context.get_constant(
        types.intp, _block(array).count
    )


def _block_pointer(context: Any, builder: Any, array: Any, args: Any) -> Any:
    first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
    return builder.bitcast(first, context.get_value_type(_block(array)).as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """The block from `array[start]` on, all of which must exist."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_block_pointer(context, builder, array, args), align=1)

    return _block(array)(array, types.intp), lower


@intrinsic
def load_few(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """`FEW` lanes from `array[start]` on. Those past `count` are 0, and need not exist."""
    result = Lanes(array.dtype, FEW)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        kind, word = context.get_value_type(result), ir.IntType(32)
        limit = _convert(context, builder, args[2], types.intp, Lanes(types.int32, FEW))
        wanted = builder.icmp_signed("<", ir.VectorType(word, FEW)(list(range(FEW))), limit)
        arguments = [builder.bitcast(first, kind.as_pointer()), word(1), wanted, kind(None)]
        form = ir.FunctionType(kind, [argument.type for argument in arguments])
        name = f"llvm.masked.load.v{FEW}f{array.dtype.bitwidth}.p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, form, name), arguments)

    return result(array, types.intp, types.intp), lower


@intrinsic
def prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Start bringing `array[start]` into the second-level cache. It need not exist."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(_block_pointer(context, builder, array, args), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, word(0), word(2), word(1)])
        return context.get_dummy_value()

    return types.none(array, types.intp), lower


@intrinsic
def put(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The opposite of `load`."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _block_pointer(context, builder, array, args), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, _block(array)), lower


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write from `array[start]` on, dropping the lanes that fall past the array's end."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        target = context.make_array(array)(context, builder, args[0])
        value = _convert(context, builder, args[2], lanes, Lanes(array.dtype, lanes.count))
        first, room = builder.gep(target.data, [args[1]]), builder.sub(target.nitems, args[1])
        fits = builder.icmp_signed(">=", room, room.type(lanes.count))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(value, builder.bitcast(first, value.type.as_pointer()), align=1)
            with part:
                spare = cgutils.alloca_once_value(builder, value)
                cgutils.raw_memcpy(builder, first, spare, room, target.itemsize)
        return context.get_dummy_value()

    return types.none(array, types.intp, lanes), lower


@intrinsic
def zeros(typing: Any, like: Any) -> Any:
    return like(like), lambda context, *_: context.get_value_type(like)(None)


def _bit_lanes(lanes: Lanes) -> Lanes:
    """As wide as `lanes`, so that a comparison's mask needs no packing."""
    return Lanes(types.Integer.from_bitwidth(lanes.dtype.bitwidth, signed=False), lanes.count)


@intrinsic
def no_bits(typing: Any, like: Any) -> Any:
    """An empty code for `where_at_least` of such lanes."""
    lanes = _bit_lanes(like)
    return lanes(like), lambda context, *_: context.get_value_type(lanes)(None)


def _float_lanes(lanes: Lanes) -> Lanes:
    return lanes if isinstance(lanes.dtype, types.Float) else Lanes(types.float64, lanes.count)


@intrinsic
def floats(typing: Any, lanes: Any) -> Any:
    """Floats as they are, and integers rounded to float64."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[0], lanes, _float_lanes(lanes))

    return _float_lanes(lanes)(lanes), lower


@intrinsic
def widened(typing: Any, lanes: Any) -> Any:
    """float32 as float64, and anything else as it is."""
    result = Lanes(types.float64, lanes.count) if lanes.dtype == types.float32 else lanes

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _convert(context, builder, args[0], lanes, result)

    return result(lanes), lower


# The order in which one AVX2 instruction packs two registers. It is its own inverse.
_PACKED = (0, 1, 4, 5, 2, 3, 6, 7)


def _shuffled(builder: Any, value: Any, order: Sequence[int]) -> Any:
    return builder.shuffle_vector(
        value, value, ir.VectorType(ir.IntType(32), len(order))(list(order))
    )


@intrinsic
def halved(typing: Any, lanes: Any) -> Any:
    """The high halves of 64-bit lanes, in the order `_PACKED`. 32-bit lanes stay as they are.

    Read as a float32, a double's high half keeps its sign and rank, except that sizes under
    2**-1042 become 0, and sizes from 2**1017 on become infinite or NaN.
    """
    half = types.float32 if isinstance(lanes.dtype, types.Float) else types.uint32

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if lanes.dtype == half:
            return args[0]
        halves = builder.bitcast(args[0], context.get_value_type(Lanes(half, 2 * lanes.count)))
        return _shuffled(builder, halves, [2 * lane + (byteorder == "little") for lane in _PACKED])

    return Lanes(half, lanes.count)(lanes), lower


@intrinsic
def in_order(typing: Any, halves: Any) -> Any:
    """What was computed from `halved` lanes, with each lane back in its place."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _shuffled(builder, args[0], _PACKED) if halves.count == len(_PACKED) else args[0]

    return halves(halves), lower


@intrinsic
def magnitude(typing: Any, lanes: Any) -> Any:
    """The absolute value of floats."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        width = lanes.dtype.bitwidth
        bits = ir.VectorType(ir.IntType(width), lanes.count)
        unsigned = builder.and_(builder.bitcast(args[0], bits), bits(2 ** (width - 1) - 1))
        return builder.bitcast(unsigned, args[0].type)

    return lanes(lanes), lower


@intrinsic
def where_at_least(typing: Any, left: Any, right: Any, bit: Any) -> Any:
    """`bit` where `left >= right`, and 0 elsewhere."""
    result = _bit_lanes(left)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bound = _convert(context, builder, args[1], right, left)
        bits = _convert(context, builder, args[2], bit, result)
        return builder.select(_compare(builder, ">=", left, args[0], bound), bits, bits.type(None))

    return result(left, right, bit), lower


def _seldom(builder: Any, condition: Any) -> Any:
    flag = condition.type
    expect = builder.module.declare_intrinsic(
        "llvm.expect", [flag], ir.FunctionType(flag, [flag] * 2)
    )
    return builder.call(expect, [condition, flag(0)])


@intrinsic
def any_short_of(typing: Any, left: Any, right: Any) -> Any:
    """Whether some lane is below `right`, or NaN. The compiler is told that this is rare."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.fcmp_unordered("<", *args), ir.IntType(left.count))
        return _seldom(builder, cgutils.is_not_null(builder, mask))

    return types.boolean(left, right), lower


@intrinsic
def unless_short_of(typing: Any, left: Any, right: Any, other: Any) -> Any:
    """`left` where it is at least `right`, and `other` elsewhere."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">=", *args[:2]), args[0], args[2])

    return left(left, right, other), lower


@intrinsic
def difference(typing: Any, left: Any, right: Any) -> Any:
    """`left - right` as floats. Integers are subtracted first, and never overflow."""
    result = _float_lanes(left)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if left == result:
            return builder.fsub(*args)
        kind = context.get_value_type(result)
        rise = builder.uitofp(builder.sub(args[0], args[1]), kind)
        fall = builder.uitofp(builder.sub(args[1], args[0]), kind)
        return builder.select(_compare(builder, ">=", left, *args), rise, builder.fneg(fall))

    return result(left, right), lower


@intrinsic
def multiply_add(typing: Any, left: Any, factor: Any, addend: Any) -> Any:
    """`left * factor + addend`, in one instruction where the processor has it."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        scale = _convert(context, builder, args[1], factor, left)
        product = builder.fmul(args[0], scale, flags=["contract"])
        return builder.fadd(product, args[2], flags=["contract"])

    return left(left, factor, addend), lower


@intrinsic
def negative(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, builder, signature, args: builder.fneg(args[0])
