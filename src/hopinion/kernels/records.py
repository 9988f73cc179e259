"""Records: named numbers, arrays, records and hooks, which Python and compiled code both see.

    class Walk(Record):
        position: int                  # either side may write a number
        path: Floats                   # only Python may replace an array, a record or a hook, between calls
        move: Callable[[Any], None]    # a hook holds a kernel, or a Python function without arguments
        rivals: list[Rival]            # records or hooks

A field that was never set is zero or empty. A subclass adds fields, and may stand for its parent. In a hook's
signature `Any` is any record, which the kernel may take for the subclass that it is.
"""

import inspect
import math
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_cast, lower_getattr_generic, lower_setattr_generic

from hopinion.kernels.calls import Hook, Kernel, Reference, callback, type_of, words_of
from hopinion.kernels.views import WORD, View, make_view

_LINE = 128  # bytes that processors fetch together


def aligned_zeros(*shape: int, dtype: Any = np.uint64) -> np.ndarray:
    """Zeros on cache lines of their own: no chunk straddles two, and no other thread's array shares one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    padded = np.zeros(size + 2 * _LINE, np.uint8)
    skip = -padded.ctypes.data % _LINE
    return padded[skip : skip + size].view(dtype).reshape(shape)


class _Field:
    def __init__(self, name: str, kind: Any, place: int) -> None:
        self.name, self.kind, self.place = name, kind, place
        self.is_number = isinstance(kind, types.Number | types.Boolean)
        self.format = {types.float64: "d", types.uint64: "Q"}.get(kind, "q")
        self.end = place + 1 + (kind.ndim if isinstance(kind, View) else 0)

    def __get__(self, record: "Record", _: type) -> Any:
        if self.is_number:
            value = record._words[self.format][self.place]
            return bool(value) if self.kind == types.boolean else value
        if self.name not in record._held and isinstance(self.kind, View):
            listed = isinstance(self.kind.dtype, Reference | Hook)
            return [] if listed else np.empty((0,) * self.kind.ndim, self.kind.dtype.name)
        return record._held.get(self.name, (None,))[0]

    def __set__(self, record: "Record", value: Any) -> None:
        if self.is_number:
            record._words[self.format][self.place] = value if self.format == "d" else int(value)
            return
        held: tuple
        if isinstance(self.kind, View) and isinstance(value, list):
            targets = [_target(item, self.kind.dtype) for item in value]
            target = np.array([each.address for each in targets], np.int64)
            held, words = (value, target, targets), (target.ctypes.data, len(target))
        else:
            target = _target(value, self.kind)
            held, words = (value, target), words_of(target, self.kind)
        record._held[self.name] = held  # alive for as long as their addresses are in use
        for place, word in enumerate(words, self.place):
            record._words["q"][place] = word


def _target(value: Any, kind: Any) -> Any:
    if not isinstance(kind, Hook):
        return value
    return value.entry if isinstance(value, Kernel) else callback(value, kind.signature)


class Record:
    """The parent of all records. Its arguments set fields."""

    fields: ClassVar[dict[str, _Field]] = {}

    def __init_subclass__(cls) -> None:
        cls.fields = dict(cls.fields)
        for name, annotation in inspect.get_annotations(cls).items():
            if getattr(annotation, "__origin__", None) is not ClassVar:
                place = max((field.end for field in cls.fields.values()), default=0)
                cls.fields[name] = _Field(name, type_of(annotation), place)
                setattr(cls, name, cls.fields[name])

    def __init__(self, *leading: Any, **values: Any) -> None:
        memory = aligned_zeros(max(field.end for field in self.fields.values()))
        self._words = {code: memory.data.cast("B").cast(code) for code in "qQd"}  # type: ignore[call-overload]
        self._held: dict[str, tuple] = {}
        self.address = memory.ctypes.data
        self.set(**dict(zip(self.fields, leading, strict=False)), **values)

    def set(self, **values: Any) -> None:
        """Set several fields."""
        for name, value in values.items():
            self.fields[name].__set__(self, value)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        field = reference.record.fields.get(name)
        return field and field.kind


def _fixed_word(builder: Any, record: Any, place: int) -> Any:
    """A word that no kernel writes, so that loops need not read it again."""
    word = builder.load(builder.gep(record, [WORD(place)], inbounds=True))
    word.set_metadata("invariant.load", builder.module.add_metadata([]))
    return word


def _number_at(context: Any, builder: Any, record: Any, field: _Field) -> Any:
    place = builder.gep(record, [WORD(field.place)], inbounds=True)
    return builder.bitcast(place, context.get_data_type(field.kind).as_pointer())


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, reference: Reference, record: Any, name: str) -> Any:
    field = reference.record.fields[name]
    if field.is_number:
        return context.unpack_value(builder, field.kind, _number_at(context, builder, record, field))
    first, *shape = (_fixed_word(builder, record, place) for place in range(field.place, field.end))
    if not shape:
        return builder.inttoptr(first, WORD.as_pointer())
    return make_view(
        builder, builder.inttoptr(first, context.get_data_type(field.kind.dtype).as_pointer()), shape
    )


@lower_setattr_generic(Reference)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    field = signature.args[0].record.fields[name]
    assert field.is_number, f"compiled code cannot replace {name}"
    value = context.cast(builder, args[1], signature.args[1], field.kind)
    context.pack_value(builder, field.kind, value, _number_at(context, builder, args[0], field))


lower_cast(Reference, Reference)(lambda context, builder, source, target, record: record)
