"""Records: named numbers, arrays, records and hooks, which Python and compiled code both see.

    class Walk(Record):
        position: int                  # either side may write a number
        path: Floats                   # only Python may replace an array, a record or a hook, between calls
        move: Callable[[Any], None]    # a hook holds a kernel, or a Python function without arguments
        rivals: list[Rival]            # records or hooks

A field that was never set is zero or empty. A subclass adds fields, and may stand for its parent. In a hook's
signature, `Any` is the record that holds the hook, unless the kernel is `Bound` to another. A kernel that was
written for a different record, or for other arguments, is refused.
"""

import inspect
import math
from array import array
from struct import Struct
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numba import types
from numba.extending import infer_getattr, lower_getattr_generic, lower_setattr_generic

from hopinion.compiling.arguments import Hook, Reference, address_of, type_of, words_of
from hopinion.compiling.calls import Kernel, callback, entry_for
from hopinion.compiling.internals import AttributeTemplate
from hopinion.compiling.views import WORD, View, make_view

_LINE = 128  # bytes that processors fetch together


def aligned_zeros(*shape: int, dtype: Any = np.uint64) -> np.ndarray:
    """Zeros on cache lines of their own: no chunk straddles two, and no other thread's array shares one."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    padded = np.zeros(size + 2 * _LINE, np.uint8)
    return np.ndarray(shape, dtype, padded, -address_of(padded) % _LINE)


class Bound(NamedTuple):
    """A kernel for a hook that is not called with the record that holds it, but with one of this class."""

    kernel: Any
    record: type


class _Field:
    """A place in a record, which holds a number."""

    def __init__(self, name: str, kind: Any, place: int, code: str) -> None:
        self.name, self.kind, self.place, self.end = name, kind, place, place + len(code)
        self.pack, self.unpack = Struct(code).pack_into, Struct(code).unpack_from
        self.offset = _LINE + 8 * place

    def __get__(self, record: "Record", _: type) -> Any:
        return self.unpack(record._memory, self.offset)[0]

    def __set__(self, record: "Record", value: Any) -> None:
        self.pack(record._memory, self.offset, value)


class _Array(_Field):
    """It holds the address and shape of an array, and keeps that alive."""

    def __get__(self, record: "Record", _: type) -> Any:
        if self.name in record._held:
            return record._held[self.name][0]
        return np.empty((0,) * self.kind.ndim, self.kind.dtype.name)

    def __set__(self, record: "Record", value: Any) -> None:
        if (held := record._held.get(self.name)) and held[0] is value:
            return
        self.pack(record._memory, self.offset, *words_of(value, self.kind))
        record._held[self.name] = (value,)


class _Address(_Field):
    """It holds the address of a record or a hook, and keeps that alive."""

    def __get__(self, record: "Record", _: type) -> Any:
        return record._held.get(self.name, (None,))[0]

    def __set__(self, record: "Record", value: Any) -> None:
        if (held := record._held.get(self.name)) and held[0] is value:
            return
        target = _target(value, self.kind, record)
        self.pack(record._memory, self.offset, *words_of(target, self.kind))
        record._held[self.name] = value, target


class _List(_Field):
    """It holds the addresses of several records or hooks."""

    def __get__(self, record: "Record", _: type) -> Any:
        return record._held.get(self.name, ([],))[0]

    def __set__(self, record: "Record", values: list) -> None:
        if not values and self.name not in record._held:
            return
        targets = [_target(value, self.kind.dtype, record) for value in values]
        addresses = array("q", [words_of(target, self.kind.dtype)[0] for target in targets])
        self.pack(record._memory, self.offset, *addresses.buffer_info())
        record._held[self.name] = values, targets, addresses


def _target(value: Any, kind: Any, holder: "Record") -> Any:
    if type(kind) is not Hook:
        return value
    function, record = value if type(value) is Bound else (value, type(holder))
    return (
        entry_for(function, kind, record) if type(function) is Kernel else callback(function, kind.signature)
    )


def _field(name: str, kind: Any, place: int) -> _Field:
    if isinstance(kind, View):
        listed = isinstance(kind.dtype, Reference | Hook)
        return (_List if listed else _Array)(name, kind, place, "q" * (1 + kind.ndim))
    codes = {types.float64: "d", types.int64: "q", types.uint64: "Q", types.boolean: "?"}
    return _Field(name, kind, place, codes[kind]) if kind in codes else _Address(name, kind, place, "q")


class Record:
    """The parent of all records. Its arguments set fields. No kernel writes the numbers of a `fixed` one."""

    fields: ClassVar[dict[str, _Field]] = {}
    fixed: ClassVar[bool] = False
    _size: ClassVar[int] = 0

    def __init_subclass__(cls, fixed: bool = False) -> None:
        cls.fields, cls.fixed = dict(cls.fields), fixed
        for name, annotation in inspect.get_annotations(cls).items():
            if getattr(annotation, "__origin__", None) is not ClassVar:
                cls.fields[name] = _field(name, type_of(annotation), cls._size)
                cls._size = cls.fields[name].end
                setattr(cls, name, cls.fields[name])

    def __init__(self, *leading: Any, **values: Any) -> None:
        self._memory = array("B", bytes(8 * self._size + 2 * _LINE))  # with margins, as in `aligned_zeros`
        self._held: dict[str, tuple] = {}
        self.address = self._memory.buffer_info()[0] + _LINE
        for field, value in zip(self.fields.values(), leading, strict=False):
            field.__set__(self, value)
        if values:
            self.set(**values)

    def set(self, **values: Any) -> None:
        """Set several fields."""
        fields = self.fields
        for name, value in values.items():
            if name not in fields:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            fields[name].__set__(self, value)

    def __reduce__(self) -> tuple:
        """A copy sets its fields anew, so that it holds the addresses of its own arrays."""
        numbers = [name for name, field in self.fields.items() if type(field) is _Field]
        return type(self), (), {name: getattr(self, name) for name in (*numbers, *self._held)}

    def __setstate__(self, values: dict[str, Any]) -> None:
        self.set(**values)


@infer_getattr
class _Fields(AttributeTemplate):
    key = Reference

    def generic_resolve(self, reference: Reference, name: str) -> Any:
        field = reference.record.fields.get(name)
        return field and field.kind


def _place(builder: Any, record: Any, place: int, kind: Any = WORD) -> Any:
    return builder.bitcast(builder.gep(record, [WORD(place)], inbounds=True), kind.as_pointer())


def _load(builder: Any, place: Any, fixed: bool = True) -> Any:
    """Loops need not read again what is fixed."""
    value = builder.load(place)
    if fixed:
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(Reference)
def _read(context: Any, builder: Any, reference: Reference, record: Any, name: str) -> Any:
    field = reference.record.fields[name]
    if type(field) is _Field:
        place = _place(builder, record, field.place, context.get_data_type(field.kind))
        value = _load(builder, place, reference.record.fixed)
        return context.data_model_manager[field.kind].from_data(builder, value)
    first, *shape = (
        _load(builder, _place(builder, record, place)) for place in range(field.place, field.end)
    )
    if not shape:
        return builder.inttoptr(first, WORD.as_pointer())
    data = builder.inttoptr(first, context.get_data_type(field.kind.dtype).as_pointer())
    return make_view(builder, data, shape)


@lower_setattr_generic(Reference)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    record = signature.args[0].record
    field = record.fields[name]
    assert type(field) is _Field and not record.fixed, f"compiled code cannot write {name}"
    place = _place(builder, args[0], field.place, context.get_data_type(field.kind))
    context.pack_value(
        builder, field.kind, context.cast(builder, args[1], signature.args[1], field.kind), place
    )
