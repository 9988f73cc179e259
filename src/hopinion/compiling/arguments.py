"""The types of what kernels take and records hold, and how Python hands such values over."""

from collections.abc import Callable
from ctypes import addressof, c_char
from functools import cache
from typing import Annotated, Any, get_args, get_origin

import numpy as np
from numba import from_dtype, types
from numba.extending import lower_builtin, lower_cast, models, register_model

from hopinion.compiling.internals import Conversion, call_through
from hopinion.compiling.views import WORD, View

_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean, np.uint64: types.uint64}


class Reference(types.Type):
    """The type of the address of a `Record`, for Numba. Without a class, it is that of any record."""

    def __init__(self, record: Any = None) -> None:
        self.record = record
        super().__init__(f"{record.__module__}.{record.__qualname__}" if record else "record")

    @property
    def key(self) -> Any:
        return self.record

    def can_convert_to(self, context: Any, other: Any) -> Any:
        if isinstance(other, Reference) and issubclass(self.record or object, other.record or object):
            return Conversion.safe
        return None


class Hook(types.Callable):
    """The type of a place that holds the address of some kernel with this signature."""

    def __init__(self, signature: Any) -> None:
        self.signature = signature
        super().__init__(f"hook{signature}")

    @property
    def key(self) -> Any:
        return self.signature

    def __hash__(self) -> int:
        return hash(self.name)  # that of a signature is worked out anew each time a hook is set

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        fits = context.resolve_overload(self, [self.signature], args, kws)
        return fits and self.signature.replace(recvr=self)

    def get_call_signatures(self) -> tuple[list, bool]:
        return [self.signature], False

    def get_impl_key(self, signature: Any) -> type:
        return Hook


@register_model(Reference)
@register_model(Hook)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, WORD.as_pointer())


lower_cast(Reference, Reference)(lambda context, builder, source, target, record: record)


@lower_builtin(Hook, Hook, types.VarArg(types.Any))
def _call_hook(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return call_through(context, builder, args[0], signature.args[0].signature, args[1:])


def type_of(annotation: Any) -> Any:
    """Numba's type for an annotation; None for `np.ndarray`, which leaves it to the argument."""
    if get_origin(annotation) is Annotated:
        return get_args(annotation)[1]
    if get_origin(annotation) is Callable:
        arguments, returned = get_args(annotation)
        return Hook(type_of(returned)(*map(type_of, arguments)))
    if get_origin(annotation) is list:
        return View(type_of(get_args(annotation)[0]), 1)
    if hasattr(annotation, "_fields"):
        return types.NamedTuple(tuple(map(type_of, annotation.__annotations__.values())), annotation)
    if annotation in (None, type(None), np.ndarray, Any):
        return {np.ndarray: None, Any: Reference()}.get(annotation, types.none)
    return _NUMBERS.get(annotation) or Reference(annotation)


def words_of(value: Any, kind: Any) -> tuple:
    """A value as compiled code takes it."""
    if type(kind) is View:
        if view_of(value.dtype, value.ndim) is not kind or not value.flags.c_contiguous:
            raise TypeError(f"expected a {kind} in C order, not {value.dtype} of shape {value.shape}")
        return address_of(value), *value.shape
    if type(kind) is Reference:
        if kind.record and not isinstance(value, kind.record):
            raise TypeError(f"expected the record {kind}, not a {type(value).__name__}")
        return (value.address,)
    return (value.address if type(kind) is Hook else value,)


def address_of(array: Any) -> int:
    """That of its first element, or 0 if it has none."""
    if not array.size:
        return 0
    if array.flags.writeable:  # which a buffer needs; it is four times as quick
        return addressof(c_char.from_buffer(array))
    return array.ctypes.data


@cache
def view_of(dtype: np.dtype, ndim: int) -> View:
    """The type of an array."""
    return View(from_dtype(dtype), ndim)
