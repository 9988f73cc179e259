"""Eight float64 side by side, as one value in compiled code.

They take + − * with each other and with a number on the right. Each lane is rounded as a plain float would
be, so the results are the same on all processors.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hopinion.kernels.machine import item_address
from hopinion.kernels.views import WORD

GROUP = 8

_REAL = ir.DoubleType()
_VECTOR = ir.VectorType(_REAL, GROUP)
_INT, _MASK = ir.IntType(32), ir.IntType(GROUP)


class _RealsType(types.Type):
    pass


_REALS = _RealsType("Reals")


@register_model(_RealsType)
class _RealsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _everywhere(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, GROUP)(None))


def _define(operation: Any, instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return _REALS if left == _REALS and right in (_REALS, types.float64) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        right = args[1] if signature.args[1] == _REALS else _everywhere(builder, args[1])
        return getattr(builder, instruction)(args[0], right)

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, _RealsType, _RealsType)(build)
    lower_builtin(operation, _RealsType, types.float64)(build)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, row: Any, args: Any) -> Any:
    first = item_address(context, builder, row, args[0], args[1], GROUP)
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def read(_: Any, row: Any, place: Any) -> Any:
    """The numbers from this place on, in a flat array."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, row, args), align=8)

    return _REALS(row, types.intp), build


@intrinsic
def write(_: Any, row: Any, place: Any, values: Any) -> Any:
    """Put the numbers into a flat array, from this place on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, row, args), align=8)
        return context.get_dummy_value()

    return types.none(row, types.intp, _REALS), build


@intrinsic
def masked(_: Any, bits: Any, number: Any) -> Any:
    """The number in each lane whose bit is set, among the lowest eight of a word, and 0 in the others."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask = builder.bitcast(builder.trunc(args[0], _MASK), ir.VectorType(ir.IntType(1), GROUP))
        # Adding −0 changes no number, so the compiler can make one instruction of this and a sum.
        return builder.select(mask, _everywhere(builder, args[1]), _VECTOR([-0.0] * GROUP))

    return _REALS(types.int64, types.float64), build


@intrinsic
def below(_: Any, left: Any, right: Any) -> Any:
    """A bit for each lane, set where the left number is less than the right."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered("<", *args), _MASK), WORD)

    return types.int64(_REALS, _REALS), build


@intrinsic
def bits_of(_: Any, number: Any) -> Any:
    """The bits of one plain float64, as an int64."""
    return types.int64(types.float64), lambda context, builder, _, args: builder.bitcast(*args, WORD)


@intrinsic
def real_of(_: Any, bits: Any) -> Any:
    """The float64 that has these bits."""
    return types.float64(types.int64), lambda context, builder, _, args: builder.bitcast(*args, _REAL)
