"""Single processor instructions that Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hopinion.compiling.internals import cgutils
from hopinion.compiling.views import WORD, View, address, make_view


def item_address(context: Any, builder: Any, kind: Any, array: Any, index: Any, items: int = 1) -> Any:
    """The address of `items` values from `index` on, in a flat array. Obeys NUMBA_BOUNDSCHECK."""
    if context.enable_boundscheck:
        address(context, builder, kind, array, [builder.add(index, WORD(items - 1))])
    return address(context, builder, kind, array, [index])[0]


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), build


@intrinsic
def leading_zeros(_: Any, word: Any) -> Any:
    """The number of clear bits above the highest set one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctlz(args[0], cgutils.false_bit)

    return types.int64(types.uint64), build


def _choice(sign: str) -> Any:
    def choose(_: Any, first: Any, second: Any) -> Any:
        kind = types.float64 if types.float64 in (first, second) else types.int64

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            compare = builder.fcmp_ordered if kind == types.float64 else builder.icmp_signed
            return builder.select(compare(sign, *args), *args)

        return kind(kind, kind), build

    return intrinsic(choose)


# Of two numbers that are not NaN. Numba's `max` and `min` are slower, and take 40 ms each to compile.
larger, smaller = _choice(">"), _choice("<")


@intrinsic
def high_product(_: Any, first: Any, second: Any) -> Any:
    """The upper word of the 128-bit product of two words."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), args[0].type)

    return types.uint64(types.uint64, types.uint64), build


@intrinsic
def fetch(_: Any, row: Any, index: Any) -> Any:
    """Start to bring row[index] into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(item_address(context, builder, row, *args), cgutils.voidptr_t)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [place, number(0), number(3), number(1)])  # to read, kept close, data
        return context.get_dummy_value()

    return types.none(row, types.intp), build


@intrinsic
def assume(_: Any, truth: Any) -> Any:
    """Let the compiler rely on something, such as the length of an array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.assume(args[0])
        return context.get_dummy_value()

    return types.none(types.boolean), build


def _on_stack(item: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(item), size=count.literal_value)
        data.align = 64
        return make_view(builder, data, [WORD(count.literal_value)])

    return View(item, 1)(count), build


@intrinsic(prefer_literal=True)
def local_words(_: Any, count: Any) -> Any:
    """A constant number of uint64 on the stack, which the compiler can keep in registers. Never return it."""
    return _on_stack(types.uint64, count)


@intrinsic(prefer_literal=True)
def local_ints(_: Any, count: Any) -> Any:
    """As `local_words`, of int64."""
    return _on_stack(types.int64, count)


@intrinsic(prefer_literal=True)
def local_floats(_: Any, count: Any) -> Any:
    """As `local_words`, of float64."""
    return _on_stack(types.float64, count)


@intrinsic
def atomic_read(_: Any, array: Any, index: Any) -> Any:
    """array[index], read afresh each time, as another thread may write it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(item_address(context, builder, array, *args), "acquire", 8)

    return array.dtype(array, types.intp), build


@intrinsic
def atomic_write(_: Any, array: Any, index: Any, value: Any) -> Any:
    """array[index] = value. A thread that reads this value also sees all that was written before it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store_atomic(args[2], item_address(context, builder, array, *args[:2]), "release", 8)
        return context.get_dummy_value()

    return types.none(array, types.intp, array.dtype), build


@intrinsic
def atomic_increment(_: Any, array: Any, index: Any) -> Any:
    """Add one to array[index] as a single act, and return the value before."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", item_address(context, builder, array, *args), WORD(1), "acq_rel")

    return types.int64(array, types.intp), build
