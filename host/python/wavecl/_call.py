"""What the arguments of one algorithm, or of one lazy input, come to."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _core, _pyopencl
from ._context import Context, context_of
from ._inputs import Buffer, BufferLike, Events, Input, InputLike, counter
from ._pyopencl import ForeignArray
from ._types import COUNT, POSITION, ElementType, type_of

Zip: TypeAlias = "tuple[InputLike, ...]"


@dataclass(frozen=True)
class Bound:
    """An array for a name in an expression. each and update give one."""

    array: InputLike
    is_updated: bool


def each(array: InputLike) -> Bound:
    """Binds a name to the array's element at each position. A bare buffer would be a table, to be indexed."""
    return Bound(array, False)


def update(buffer: BufferLike) -> Bound:
    """As each, for for_each, whose statements may change the element."""
    return Bound(buffer, True)


@dataclass(frozen=True)
class Segments:
    """A way to cut an input into consecutive segments. by_key, by_offsets and by_length give one."""

    kind: str
    by: InputLike | int


@dataclass(frozen=True)
class Operation:
    """A built-in operation of the folds and scans."""

    _operation: _core.Operation

    def __repr__(self) -> str:
        return f"wavecl.{self._operation.name}"


class Call:
    """Gathers the context, the count and the arrays of PyOpenCL that its inputs have, and its options."""

    __slots__ = ("after", "bindings", "context", "count", "foreign", "inputs", "name", "options")

    def __init__(self, name: str, context: Context | None, after: Events = ()) -> None:
        self.name = name
        self.context = context
        self.after = after
        self.count: Buffer | None = None
        self.foreign: tuple[ForeignArray, ...] = ()
        self.inputs: list[Input] = []
        self.bindings: list[_core.Binding] = []
        self.options = _core.Options()

    def input(self, given: object) -> Input:
        if not isinstance(given, Input):
            if not _pyopencl.is_array(given):
                remedy = "Pass ctx.buffer(array)" if isinstance(given, np.ndarray) else "Pass a buffer or a lazy input"
                raise TypeError(f"{self.name}: it cannot take a {type(given).__name__} as an array. {remedy}.")
            given = (self.context or context_of(given)).buffer(given)
        self.context = self.context or given._context
        if self.count is None:
            self.count = given._count
        if given._foreign:
            self.foreign += tuple(array for array in given._foreign if all(array is not own for own in self.foreign))
        self.inputs.append(given)
        return given

    def buffer(self, given: object) -> Buffer:
        buffer = self.input(given)
        if not isinstance(buffer, Buffer):
            raise TypeError(f"{self.name}: a lazy input holds no elements, so it cannot be written. Store it first.")
        return buffer

    def zipped(self, given: InputLike | Zip) -> list[Input]:
        members = given if isinstance(given, tuple) else (given,)
        if not members:
            raise ValueError(f"{self.name}: a zip has no arrays. Pass from 1 to 16.")
        return [self.input(member) for member in members]

    def zipped_buffers(self, given: InputLike | Zip) -> list[Buffer]:
        return [self.buffer(member) for member in self.zipped(given)]

    @property
    def owner(self) -> Context:
        if self.context is None:
            raise ValueError(f"{self.name}: none of its inputs is on a device. Pass context=ctx.")
        return self.context

    def output(
        self, given: object, kind: ElementType | None, shape: tuple[int, ...], *, is_scratch: bool = False
    ) -> Buffer:
        """The caller's, or else a new one. With no `kind` it holds positions, in any type of integer."""
        if given is None:
            kind, context = kind or POSITION, self.owner
            make = context._core.scratch if is_scratch else context._core.zeros
            return Buffer(context, make(kind.element, math.prod(shape)), kind, shape)
        out = self.buffer(given)
        if kind is not None and out._type.stored != kind.stored:
            raise TypeError(f"{self.name}: the results are {kind.given}, and the output holds {out.dtype}. Use astype.")
        return out

    def output_like(self, given: object, like: Input, kind: ElementType | None) -> Buffer:
        """One that is written element for element."""
        out = self.output(given, kind, like._shape)
        return out.first(like._count) if given is None and like._count is not None else out

    def outputs(
        self, given: object, like: list[Input], shape: tuple[int, ...], *, is_scratch: bool = False
    ) -> list[Buffer]:
        members = given if isinstance(given, tuple) else (given,) * (len(like) if given is None else 1)
        if len(members) != len(like):
            raise ValueError(
                f"{self.name}: there are {len(like)} arrays, and {len(members)} outputs. Pass one for each."
            )
        return [self.output(out, array._type, shape, is_scratch=is_scratch) for out, array in zip(members, like)]

    def result(self, given: object, kind: ElementType) -> Buffer:
        """Room for one value."""
        if given is not None:
            return self.output(given, kind, ())
        return Buffer(self.owner, self.owner._core.result(kind.element), kind, ())

    def test(self, predicate: str | InputLike, names: Mapping[str, object], code: str | None) -> str:
        """The expression of a predicate, which may be given as an array of truth values."""
        if isinstance(predicate, str):
            self.bind(predicate, names, code)
            return predicate
        return self.test("holds != 0", {**names, "holds": each(predicate)}, code)

    def bind(self, expression: object, names: Mapping[str, object], code: str | None) -> None:
        """Comes after the operands, whose types Python's own numbers take."""
        numbers = {}
        for name, given in names.items():
            # A macro of the caller's code may use any name.
            if code is None and not (isinstance(expression, str) and name in words_of(expression)):
                raise TypeError(
                    f"{self.name}: `{name}` is neither an option nor a name in its expression. Check the spelling."
                )
            if isinstance(given, Bound):
                array = self.buffer(given.array) if given.is_updated else self.input(given.array)
                self.bindings.append(
                    (_core.Binding.update if given.is_updated else _core.Binding.each)(name, array._source)
                )
            elif isinstance(given, (int, float, np.generic)):
                numbers[name] = given
            else:
                array = self.input(given)
                is_table = type(array) is Buffer
                self.bindings.append((_core.Binding.table if is_table else _core.Binding.each)(name, array._source))
        for name, number in numbers.items():
            kind = type_of(self.dtype_for(number))
            self.bindings.append(_core.Binding.value(name, kind.value(number, f"{self.name}: `{name}`")))
        if code is not None:
            self.bindings.append(_core.Binding.code(code))
        if self.bindings:
            self.options.bindings = self.bindings

    def dtype_for(self, number: float | np.generic[Any]) -> np.dtype[Any]:
        if isinstance(number, (np.generic, bool)):
            return np.result_type(number)
        lanes = [lane for array in self.inputs for lane in lanes_of(array._type.stored)]
        if isinstance(number, float):
            widths = [lane.itemsize for lane in lanes if lane.kind == "f"]
            return np.dtype(np.float32 if widths and max(widths) <= 4 else np.float64)
        common: np.dtype[Any] = np.result_type(*lanes) if lanes else np.dtype(np.int64)
        common = np.dtype(np.int32) if common.itemsize < 4 else common
        if common.kind in "iu" and np.iinfo(common).min <= number <= np.iinfo(common).max:
            return common
        return np.dtype(np.int64 if number < 2**63 else np.uint64)

    def fold(self, operation: Operation | str, start: object, kind: ElementType) -> None:
        if isinstance(operation, Operation):
            self.options.operation = operation._operation
        elif isinstance(operation, str):
            self.options.expression = operation
        else:
            raise TypeError(
                f"{self.name}: the operation is {operation!r}. Pass wavecl.sum, minimum, maximum, or an expression in a and b."
            )
        if start is not None:
            self.options.start = kind.value(start, f"{self.name}: `start`")

    def order(self, descending: bool, before: str | None = None) -> None:
        if descending:
            self.options.descending = True
        if before is not None:
            self.options.expression = before

    def cut(self, segments: Segments | None) -> None:
        if segments is None:
            return
        if not isinstance(segments, Segments):
            raise TypeError(f"{self.name}: the segments are {segments!r}. Pass by_key, by_offsets or by_length.")
        by = segments.by if isinstance(segments.by, int) else self.input(segments.by)._source
        self.options.segments = getattr(_core.Segments, segments.kind)(by)

    def run(self, algorithm: Callable[..., _core.Event], *arguments: object) -> None:
        context = self.owner
        if self.foreign or self.after != ():
            self.options.after = context._order(self.after, self.foreign)
        event = algorithm(context._core, self.options, *arguments)
        _pyopencl.hand_back(event, self.foreign)


class Tally:
    """Where an algorithm's number of results goes: to the caller's `count`, or else to the host."""

    __slots__ = ("count", "counter", "own")

    def __init__(self, call: Call, count: BufferLike | None, outputs: list[Buffer], most: int) -> None:
        self.count = None if count is None else counter(call.buffer(count))
        # Only a call that waits by itself can take outputs that are too short for the most results.
        is_roomy = all(out.size >= most for out in outputs)
        self.own = call.result(None, COUNT) if count is None and is_roomy else self.count
        self.counter = _core.Counter(None if self.own is None else self.own._source)

    def number(self) -> int:
        return self.counter.waited if self.own is None else int(self.own.read())

    def fronts(self, outputs: list[Buffer]) -> list[Buffer]:
        """The parts of the outputs that hold results."""
        whole = [
            Buffer(out._context, out._source.reinterpret(out._type.element), out._type, (out.size,), out._foreign)
            for out in outputs
        ]
        if self.count is not None:
            return [out.first(self.count) for out in whole]
        number = self.number()
        return [out._like(out._source.view(0, number), (number,)) for out in whole]


@functools.lru_cache(maxsize=256)
def words_of(expression: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", expression))


def lanes_of(dtype: np.dtype[Any]) -> list[np.dtype[Any]]:
    return [lane for name in dtype.names for lane in lanes_of(dtype[name].base)] if dtype.names else [dtype]


def sources(arrays: list[Input] | list[Buffer]) -> list[_core.Source]:
    return [array._source for array in arrays]


def optional_type(dtype: DTypeLike | None) -> ElementType | None:
    return None if dtype is None else type_of(np.dtype(dtype))
