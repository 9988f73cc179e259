"""Vector instructions on 64 neurons or patterns at a time, which Numba would not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hopinion.kernels.chunks import LANES
from hopinion.kernels.machine import item_address

_INT = ir.IntType(32)
_SUMS = ir.VectorType(_INT, 64)


def _address(context: Any, builder: Any, kind: Any, array: Any, word: Any, vector: Any) -> Any:
    first = builder.mul(word, word.type(64))
    return builder.bitcast(item_address(context, builder, kind, array, first, 64), vector.as_pointer())


def _minus_one_where_set(builder: Any, bits: Any) -> Any:
    return builder.sext(builder.bitcast(bits, ir.VectorType(ir.IntType(1), 64)), _SUMS)


@intrinsic
def firing_bits(_: Any, state: Any, word: Any) -> Any:
    """Neurons 64·word to 64·word + 63 of an int8 state, with a set bit for each that is +1."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        spins = ir.VectorType(ir.IntType(8), 64)
        values = builder.load(_address(context, builder, state, args[0], args[1], spins), align=1)
        return builder.bitcast(builder.icmp_signed(">", values, spins(None)), ir.IntType(64))

    return types.uint64(state, types.intp), build


@intrinsic
def add_multiple(_: Any, sums: Any, row: Any, word: Any, factor: Any) -> Any:
    """sums += factor × row, on 64 values and in the type of the sums, which Numba would widen."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, narrow = (ir.VectorType(context.get_data_type(array.dtype), 64) for array in (sums, row))
        address = _address(context, builder, sums, args[0], args[2], wide)
        values = builder.load(_address(context, builder, row, args[1], args[2], narrow), align=1)
        first = builder.insert_element(wide(ir.Undefined), args[3], _INT(0))
        factors, old = builder.shuffle_vector(first, first, _SUMS(None)), builder.load(address, align=1)
        if isinstance(sums.dtype, types.Float):
            new = builder.fadd(old, builder.fmul(values, factors))
        else:
            new = builder.add(old, builder.mul(builder.sext(values, wide), factors))
        builder.store(new, address, align=1)
        return context.get_dummy_value()

    return types.none(sums, row, types.intp, sums.dtype), build


@intrinsic
def add_inverted(_: Any, total: Any, sums: Any, word: Any, bits: Any) -> Any:
    """Add 64 int32 to the lanes of a chunk: x where its bit is clear, and ~x = −x − 1 where it is set."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_address(context, builder, sums, args[1], args[2], _SUMS), align=4)
        values = builder.xor(values, _minus_one_where_set(builder, args[3]))
        while (half := values.type.count // 2) >= LANES:
            places = [ir.VectorType(_INT, half)(list(range(first, first + half))) for first in (0, half)]
            values = builder.add(*(builder.shuffle_vector(values, values, part) for part in places))
        return builder.add(args[0], builder.sext(values, args[0].type))

    return total(total, sums, types.intp, types.uint64), build


@intrinsic
def move_by_two(_: Any, sums: Any, word: Any, up: Any, down: Any) -> Any:
    """Among 64 int32, add 2 to those with a bit in `up` and take 2 from those with a bit in `down`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, sums, args[0], args[1], _SUMS)
        half = builder.sub(_minus_one_where_set(builder, args[3]), _minus_one_where_set(builder, args[2]))
        builder.store(builder.add(builder.load(address, align=4), builder.add(half, half)), address, align=4)
        return context.get_dummy_value()

    return types.none(sums, types.intp, types.uint64, types.uint64), build
