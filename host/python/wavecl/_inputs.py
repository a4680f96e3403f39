"""What algorithms read: buffers, their counted fronts, and lazy inputs."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _pyopencl
from ._pyopencl import ForeignArray
from ._types import ElementType, type_of

if TYPE_CHECKING:
    from ._context import Context

Events: TypeAlias = "_core.Event | Sequence[_core.Event]"
InputLike: TypeAlias = "Input | ForeignArray"
BufferLike: TypeAlias = "Buffer | ForeignArray"
Operand: TypeAlias = "Input | ForeignArray | float | np.generic[Any]"


def shape_of(given: int | Sequence[int]) -> tuple[int, ...]:
    shape = tuple(map(operator.index, given)) if isinstance(given, Sequence) else (operator.index(given),)
    if any(length < 0 for length in shape) or math.prod(shape) >= 2**63:
        raise ValueError(f"No array has the shape {shape}. Pass lengths of 0 or more, that fit the device.")
    return shape


@functools.cache
def formula_maker() -> Callable[..., Lazy]:
    """That module imports this one, and an import statement would take as long as the rest of an operator."""
    from ._formulas import apply

    return apply


def formula(function: np.ufunc, *operands: object) -> Lazy:
    return formula_maker()(function, *operands)


def unary(function: np.ufunc) -> Callable[[Input], Lazy]:
    return lambda self: formula(function, self)


def binary(function: np.ufunc) -> Callable[[Input, Operand], Lazy]:
    return lambda self, other: formula(function, self, other)


def mirrored(function: np.ufunc) -> Callable[[Input, Operand], Lazy]:
    return lambda self, other: formula(function, other, self)


class Input:
    """A Buffer or a Lazy. Its operators, and NumPy's common ufuncs, give a Lazy."""

    __slots__ = ("__weakref__", "_context", "_count", "_foreign", "_shape", "_source", "_type")

    def __init__(
        self,
        context: Context | None,
        source: _core.Source,
        kind: ElementType,
        shape: tuple[int, ...],
        foreign: tuple[ForeignArray, ...] = (),
        count: Buffer | None = None,
    ) -> None:
        """Context.buffer and lazy make inputs."""
        self._context = context
        self._source = source
        self._type = kind
        self._shape = shape
        self._foreign = foreign
        self._count = count

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of an element, as it was given."""
        return self._type.given

    @property
    def shape(self) -> tuple[int, ...]:
        """The lengths of its axes. Algorithms take the elements in C order."""
        return self._shape

    @property
    def size(self) -> int:
        """The number of elements. With a count on the device, it is the most that there can be."""
        return self._source.size

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("An input without axes has no len(). Use its size.")
        return self._shape[0]

    def read(self) -> NDArray[Any]:
        """Waits, and returns the elements."""
        raise NotImplementedError

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("The elements are on a device, so NumPy cannot have them without a copy.")
        return np.asarray(self.read(), dtype)

    def __iter__(self) -> Any:
        return iter(self.read())

    def __bool__(self) -> NoReturn:
        raise TypeError("An input has no truth value. Combine tests with & and |, and use reduce or where.")

    def __reduce__(self) -> NoReturn:
        raise TypeError("An input lives on a device, and cannot be pickled or copied like that. Use read() or store().")

    def astype(self, dtype: DTypeLike) -> Lazy:
        """Its numbers, converted. A float that does not fit an integer type becomes the nearest that does."""
        from ._formulas import convert

        return convert(self, np.dtype(dtype))

    def _like(self, source: _core.Source, shape: tuple[int, ...]) -> Self:
        if self._count is not None:
            raise TypeError("It has a count on the device. Slice or reshape it before giving it one.")
        return type(self)(self._context, source, self._type, shape, self._foreign)

    def reshape(self, *shape: Any) -> Self:
        """The same elements with other axes, of which one may be -1."""
        return self._like(self._source, np.broadcast_to(0, self.size).reshape(*shape).shape)

    def _rows(self, key: slice | int) -> Self:
        if not isinstance(key, slice) and (
            isinstance(key, (bool, Input)) or not hasattr(key, "__index__") or np.ndim(key)
        ):
            raise TypeError("Only the first axis can be indexed, by a number or a slice. Use gather or copy_if.")
        rows, inner = range(len(self))[key], math.prod(self._shape[1:])
        if isinstance(rows, int):
            return self._like(self._source.view(rows * inner, inner), self._shape[1:])
        if rows.step != 1 and len(rows) > 1:
            raise ValueError("A view is contiguous, so its step must be 1. Use gather or reverse.")
        first = rows.start if rows else 0
        return self._like(self._source.view(first * inner, len(rows) * inner), (len(rows), *self._shape[1:]))

    @overload
    def __getitem__(self, key: slice) -> Self: ...
    @overload
    def __getitem__(self, key: int) -> Any: ...
    def __getitem__(self, key: slice | int) -> Any:
        """A view of some of the first axis. One element is read, and returned as a NumPy scalar."""
        part = self._rows(key)
        return part if part._shape else part.read()[()]

    def __repr__(self) -> str:
        place = f" on {self._context.device.name}" if self._context else ""
        return f"<wavecl.{type(self).__name__} of {'at most ' * (self._count is not None)}{self._shape} {self.dtype}{place}>"

    def __array_ufunc__(self, function: np.ufunc, method: str, *operands: object, **options: object) -> Lazy:
        if method != "__call__" or options:
            raise TypeError(
                f"numpy.{function.__name__} takes a WaveCL input only in a plain call. Use WaveCL's algorithms, or read() it."
            )
        return formula(function, *operands)

    __neg__, __pos__, __abs__, __invert__ = unary(np.negative), unary(np.positive), unary(np.absolute), unary(np.invert)
    __add__, __radd__ = binary(np.add), mirrored(np.add)
    __sub__, __rsub__ = binary(np.subtract), mirrored(np.subtract)
    __mul__, __rmul__ = binary(np.multiply), mirrored(np.multiply)
    __truediv__, __rtruediv__ = binary(np.divide), mirrored(np.divide)
    __floordiv__, __rfloordiv__ = binary(np.floor_divide), mirrored(np.floor_divide)
    __mod__, __rmod__ = binary(np.remainder), mirrored(np.remainder)
    __rpow__ = mirrored(np.power)
    __and__, __rand__ = binary(np.bitwise_and), mirrored(np.bitwise_and)
    __or__, __ror__ = binary(np.bitwise_or), mirrored(np.bitwise_or)
    __xor__, __rxor__ = binary(np.bitwise_xor), mirrored(np.bitwise_xor)
    __lshift__, __rlshift__ = binary(np.left_shift), mirrored(np.left_shift)
    __rshift__, __rrshift__ = binary(np.right_shift), mirrored(np.right_shift)
    __lt__, __le__ = binary(np.less), binary(np.less_equal)
    __gt__, __ge__ = binary(np.greater), binary(np.greater_equal)
    __eq__, __ne__ = binary(np.equal), binary(np.not_equal)  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __pow__(self, other: Operand) -> Lazy:
        # As in NumPy, a square is a product.
        return formula(np.square, self) if type(other) is int and other == 2 else formula(np.power, self, other)


class Lazy(Input):
    """A formula, which holds no elements. An algorithm evaluates it inside its own kernels, on what its buffers hold then."""

    __slots__ = ()

    def first(self, count: Buffer) -> Lazy:
        """As Buffer.first. The formula is never evaluated past the count."""
        source = self._source.first(counter(count)._source)
        return Lazy(
            self._context or count._context, source, self._type, (self.size,), self._foreign + count._foreign, count
        )

    def read(self) -> NDArray[Any]:
        """Evaluates it, waits, and returns the elements."""
        from ._algorithms import store

        return store(self).read()


def in_place(function: np.ufunc) -> Callable[[Buffer, Operand], Buffer]:
    def update(self: Buffer, other: Operand) -> Buffer:
        from ._algorithms import store

        result = formula(function, self, other)
        if not np.can_cast(result.dtype, self.dtype, "same_kind"):
            raise TypeError(f"The result is {result.dtype}, and the buffer holds {self.dtype}. Use astype and store.")
        store(result.astype(self.dtype), out=self)
        return self

    return update


class Buffer(Input):
    """Elements on a device. WaveCL moves them to where a command needs them, and orders the commands that use them."""

    __slots__ = ("_argument", "_leaf")
    _context: Context

    def __init__(
        self,
        context: Context,
        source: _core.Source,
        kind: ElementType,
        shape: tuple[int, ...],
        foreign: tuple[ForeignArray, ...] = (),
        count: Buffer | None = None,
    ) -> None:
        """Context.buffer makes a buffer."""
        Input.__init__(self, context, source, kind, shape, foreign, count)
        self._argument = None if foreign else source  # What a launch takes without any help.
        self._leaf: _core.Source | None = None  # Through which all formulas read it, so that one loads it once.

    @property
    def context(self) -> Context:
        """The context that made it."""
        return self._context

    def first(self, count: Buffer) -> Counted:
        """The first count[0] elements, as each command finds that number on the device; at most all."""
        source = self._source.first(counter(count)._source)
        return Counted(self._context, source, self._type, (self.size,), self._foreign + count._foreign, count)

    def reinterpret(self, dtype: DTypeLike) -> Buffer:
        """The same bytes as a flat buffer of another type."""
        kind = type_of(np.dtype(dtype))
        if kind.stored != kind.given or (kind.stored.kind == "b" and self.dtype.kind != "b"):
            raise TypeError(
                f"A device's bytes are not {kind.given} as they are. Use astype, or a dtype with its layout."
            )
        source = self._like(self._source, self._shape)._source.reinterpret(kind.element)
        return Buffer(self._context, source, kind, (source.size,), self._foreign)

    def set_name(self, name: str) -> None:
        """Names the data in errors, graphs and traces."""
        self._source.set_name(name)

    def read(self, *, after: Events = ()) -> NDArray[Any]:
        """Waits for the commands that write it, and returns its elements, with the dtype and shape that it came with."""
        array = np.empty(self._shape, self._type.stored)
        self._source.read(array.reshape(-1).view(np.uint8), self._context._order(after, self._foreign))
        return array.astype(self._type.given, copy=False)

    def write(self, array: NDArray[Any], *, after: Events = ()) -> _core.Event:
        """Replaces its elements. It has copied the array when it returns, and does not wait for earlier commands."""
        if type_of(plain_array(array).dtype).stored != self._type.stored:
            raise TypeError(f"The array holds {array.dtype}, and the buffer {self.dtype}. Convert it with astype.")
        if array.shape != self._shape:
            raise ValueError(f"The array's shape is {array.shape}, and the buffer's {self._shape}. Write to a view.")
        event = self._source.write(self._type.bytes_of(array), self._context._order(after, self._foreign))
        return _pyopencl.hand_back(event, self._foreign)

    def __setitem__(self, key: slice | int, value: object) -> None:
        """Writes an array or an input to a view, or fills it with one value."""
        from ._algorithms import store

        part = self._rows(key)
        if isinstance(value, np.ndarray):
            part.write(value)
        elif isinstance(value, Input) or _pyopencl.is_array(value):
            if tuple(value.shape) != part._shape:
                raise ValueError(f"The input's shape is {value.shape}, and the view's {part._shape}. Make them agree.")
            store(value, out=part)
        else:
            self._context.fill(part, value)

    __iadd__, __isub__, __imul__ = in_place(np.add), in_place(np.subtract), in_place(np.multiply)
    __itruediv__, __ifloordiv__, __imod__ = in_place(np.divide), in_place(np.floor_divide), in_place(np.remainder)
    __iand__, __ior__, __ixor__ = in_place(np.bitwise_and), in_place(np.bitwise_or), in_place(np.bitwise_xor)
    __ilshift__, __irshift__, __ipow__ = in_place(np.left_shift), in_place(np.right_shift), in_place(np.power)


class Counted(Buffer):
    """The front of a buffer, whose length is on the device. Algorithms read the count there, so nothing waits for it."""

    __slots__ = ()
    _count: Buffer

    @property
    def count(self) -> Buffer:
        """The buffer that holds the count."""
        return self._count

    @property
    def whole(self) -> Buffer:
        """The buffer, with the elements past the count."""
        return Buffer(
            self._context, self._source.reinterpret(self._type.element), self._type, self._shape, self._foreign
        )

    def __len__(self) -> NoReturn:
        raise TypeError(
            "Its length is on the device. Read its count, or take its size, which is the most that there can be."
        )

    def read(self, *, after: Events = ()) -> NDArray[Any]:
        """Waits for the count, and returns so many elements."""
        return self.whole[: int(self._count.reshape(-1)[:1].read(after=after)[0])].read(after=after)

    def write(self, array: NDArray[Any], *, after: Events = ()) -> NoReturn:
        """It cannot be written from the host: write to `whole`."""
        raise TypeError("Its length is on the device. Write to its `whole`.")


def counter(count: object) -> Buffer:
    if not isinstance(count, Buffer) or count.dtype != np.uint64:
        raise TypeError(
            f"A count is a buffer of uint64, and this is {count!r}. Make one with ctx.buffer(1, numpy.uint64)."
        )
    return count


def plain_array(array: object) -> NDArray[Any]:
    if not isinstance(array, np.ndarray):
        raise TypeError(
            f"It takes a NumPy array, and this is a {type(array).__name__}. Make one with the dtype that you mean."
        )
    if type(array) is not np.ndarray and isinstance(array, np.ma.MaskedArray):
        raise TypeError("A masked array would lose its mask. Pass its filled() or compressed() elements.")
    return array
