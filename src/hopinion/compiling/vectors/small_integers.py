"""A chunk read as unsigned integers, one for each neuron: 64 bytes, or 32 shorts of 16 bits.

A comparison gives a word, with one bit for each.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from hopinion.compiling.calls import inline
from hopinion.compiling.internals import has_instructions
from hopinion.compiling.vectors.chunks import CHUNK, Chunk
from hopinion.compiling.vectors.operations import call_llvm, filled, lane_at, reinterpret, select, shuffle
from hopinion.compiling.vectors.values import Vector


@inline
def bytes_equal(chunk: Chunk, number: int) -> np.uint64:
    """Which bytes are this number."""
    return reinterpret(chunk, np.uint8) == number


@inline
def bytes_below(chunk: Chunk, limits: Chunk) -> np.uint64:
    """Which bytes are less than those of another chunk."""
    return reinterpret(chunk, np.uint8) < reinterpret(limits, np.uint8)


@inline
def count_bits(counts: Chunk, added: np.uint64, taken: np.uint64) -> Chunk:
    """Add to each byte its bit of one word, and take away that of another."""
    minus = filled(np.int8(-1), 64)
    changed = reinterpret(counts, np.int8) - select(added, minus, 0) + select(taken, minus, 0)
    return reinterpret(changed, np.uint64)


@inline
def either_short(mask: np.uint64, chosen: int, other: int) -> Any:
    """A number for each short, to compare it with: `chosen` where its bit of the mask is set."""
    return select(mask, filled(np.uint16(chosen), 32), other)


@inline
def shorts_equal(chunk: Chunk, number: Any) -> np.uint64:
    """Which shorts are this number."""
    return reinterpret(chunk, np.uint16) == number


@inline
def shorts_below(chunk: Chunk, number: Any) -> np.uint64:
    """Which shorts are less than this number."""
    return reinterpret(chunk, np.uint16) < number


@inline
def short_at(chunk: Chunk, lane: int) -> Any:
    """One of the shorts."""
    return np.int64(lane_at(reinterpret(chunk, np.uint16), lane))


@intrinsic
def _upper_halves(_: Any, first: Any, second: Any) -> Any:
    """Of the products of shorts. In a loop, the compiler does not find AVX-512's one instruction for it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if has_instructions("avx512bw"):
            return call_llvm(builder, "x86.avx512.pmulhu.w.512", *args)
        wide = context.get_value_type(Vector(types.uint32, 32))
        products = builder.mul(*(builder.zext(each, wide) for each in args))
        return builder.trunc(builder.lshr(products, wide([16] * 32)), args[0].type)

    return first(first, second), build


@inline
def multiply_shorts(chunk: Chunk, factor: int) -> tuple[Chunk, Chunk]:
    """The upper and the lower half of each short's product with a factor."""
    shorts, factors = reinterpret(chunk, np.uint16), filled(np.uint16(factor), 32)
    return reinterpret(_upper_halves(shorts, factors), np.uint64), reinterpret(shorts * factors, np.uint64)


@intrinsic
def to_bytes(_: Any, first: Any, second: Any) -> Any:
    """The shorts of two chunks as the bytes of one."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        low, high = (
            builder.bitcast(chunk, context.get_value_type(Vector(types.uint8, 64))) for chunk in args
        )
        return builder.bitcast(shuffle(builder, low, high, range(0, 128, 2)), args[0].type)

    return CHUNK(CHUNK, CHUNK), build
