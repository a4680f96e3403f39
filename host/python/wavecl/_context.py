"""The context, and its launches."""

from __future__ import annotations

import atexit
import collections
import functools
import math
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core, _pyopencl
from ._inputs import Buffer, BufferLike, Counted, Events, Input, counter, plain_array, shape_of
from ._pyopencl import ForeignArray
from ._types import ElementType, type_of

Path: TypeAlias = str | os.PathLike[str]
Defines: TypeAlias = Mapping[str, "str | float | np.number[Any]"]
Sizes: TypeAlias = int | Sequence[int]


@dataclass(frozen=True)
class Range:
    """The work-items of a launch, where a plain size does not say it. groups and counted give one."""

    _range: _core.Range
    _foreign: tuple[ForeignArray, ...] = ()


Size: TypeAlias = Sizes | Range | _core.Plan | Counted


def groups(*counts: int) -> Range:
    """A number of groups in each dimension, rather than of work-items."""
    return Range(_core.Range.of_groups(shape_of(counts)))


def counted(count: Buffer, capacity: int) -> Range:
    """Exactly count[0] work-items, as the device finds that number; at most the capacity. The kernel must be free."""
    return Range(_core.counted_range(counter(count)._source, capacity), count._foreign)


def local(dtype: DTypeLike, count: int) -> _core.Local:
    """Local memory of so many elements, whatever the group's size."""
    return _core.Local(type_of(np.dtype(dtype)).element, *shape_of((count, 0, 0, 0)))


def local_per_item(dtype: DTypeLike, count: int = 1, extra: int = 0) -> _core.Local:
    """Local memory of `count` elements for each work-item, and `extra` more. WaveCL may then choose the group."""
    return _core.Local(type_of(np.dtype(dtype)).element, *shape_of((extra, count, 0, 0)))


def local_tile(dtype: DTypeLike, halo: int = 0, row_pad: int = 0) -> _core.Local:
    """Local memory of one element for each work-item of a group of two dimensions, with a halo around them."""
    return _core.Local(type_of(np.dtype(dtype)).element, *shape_of((0, 1, halo, row_pad)))


@dataclass(frozen=True)
class Accessed:
    """A buffer, with what a launch does to it. read, write and read_write give one."""

    buffer: BufferLike
    access: str


def read(buffer: BufferLike) -> Accessed:
    """Says that a launch only reads the buffer."""
    return Accessed(buffer, "read")


def write(buffer: BufferLike) -> Accessed:
    """Says that a launch does not need the old elements. What it leaves unwritten becomes undefined."""
    return Accessed(buffer, "write")


def read_write(buffer: BufferLike) -> Accessed:
    """Says that a launch reads and writes the buffer, whatever the kernel's signature says."""
    return Accessed(buffer, "read_write")


def range_of(size: Size, group: Sizes | Literal["auto"] | None, offset: Sizes | None, padded: bool) -> Range:
    if isinstance(size, Counted):
        size = counted(size.count, size.size)
    items = size._range if isinstance(size, (Range, _core.Plan)) else _core.Range.of(shape_of(size))
    if isinstance(group, str) and group != "auto":
        raise ValueError(f"`local` is {group!r}. Pass the group's size, or 'auto'.")
    if group is not None:
        items = items.any_local() if isinstance(group, str) else items.local(shape_of(group))
    if offset is not None:
        items = items.offset(shape_of(offset))
    return Range(items.padded() if padded else items, size._foreign if isinstance(size, Range) else ())


class Context:
    """A device, and the programs, data and commands on it. Any thread may use it.

    Commands return at once, and give the results that they would give run one at a time in the order of the calls.
    """

    def __init__(
        self,
        device: str | Any = "",
        *,
        emulate: str | None = None,
        cache_dir: Path | None = None,
        trace: Path | None = None,
        tune: Literal["stored", "on", "off"] | None = None,
        adapt: Literal["auto", "eager", "off"] | None = None,
        profiling: bool = False,
        record_graph: bool = False,
    ) -> None:
        """Opens the best device, those that a selector such as "cpu" names, or a context of PyOpenCL's.

        What is left as None comes from the environment. `trace` names a file that is written when the context, a `with`
        block on it or the interpreter ends.
        """
        if isinstance(device, _core.Device):
            device = device.index
        is_shared = _pyopencl.is_instance(device, "pyopencl", "Context")
        if not is_shared and not isinstance(device, str):
            raise TypeError(
                f"The device is {device!r}. Pass a selector such as 'gpu', a Device, or a pyopencl.Context."
            )
        existing, selector = (0, device) if isinstance(device, str) else (device.int_ptr, "")
        self._start(
            _core.Context.open(existing, selector, emulate, cache_dir, trace, tune, profiling, record_graph, adapt)
        )
        opened[self] = os.getpid()
        if is_shared:
            shared_contexts[existing] = self

    def _start(self, core: _core.Context) -> None:
        self._core = core
        self._variants: Callable[..., _core.Kernel] = functools.lru_cache(maxsize=64)(with_defines)

    @property
    def device(self) -> _core.Device:
        """The device on which it runs commands."""
        return self._core.device

    @property
    def device_count(self) -> int:
        """More than one only if its selector, or PyOpenCL's context, named several."""
        return self._core.device_count

    def on(self, index: int) -> Context:
        """The same context, running commands on its device of this number."""
        other = Context.__new__(Context)
        other._start(self._core.on(index))
        return other

    def __repr__(self) -> str:
        return f"<wavecl.Context on {self.device.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *details: object) -> None:
        if raised is None:
            self.finish()
            self._core.save_trace()

    def load(
        self, file: Path, *, defines: Defines | None = None, include_dirs: Sequence[Path] = (), options: str = ""
    ) -> _core.Program:
        """Compiles a file of OpenCL C, or takes it from the cache."""
        return self._core.load(file, dict(defines or {}), include_dirs, options)

    def compile(
        self, source: str, *, defines: Defines | None = None, include_dirs: Sequence[Path] = (), options: str = ""
    ) -> _core.Program:
        """As load, from text."""
        return self._core.compile(source, dict(defines or {}), include_dirs, options)

    def buffer(self, data: NDArray[Any] | ForeignArray | Sizes, dtype: DTypeLike | None = None) -> Buffer:
        """A copy of a NumPy array, or zeros of a shape and a dtype. A PyOpenCL array is shared, and not copied."""
        if dtype is not None:
            if not isinstance(data, (int, np.integer, tuple)):
                raise TypeError(
                    "A dtype goes with a shape, which is a number or a tuple. Convert an array with astype."
                )
            return self._zeros(type_of(np.dtype(dtype)), shape_of(data))
        if _pyopencl.is_array(data):
            return Buffer(self, *_pyopencl.adopt(self._core, data), tuple(data.shape), (data,))
        if isinstance(data, (int, np.integer, tuple)):
            raise TypeError("A shape needs a dtype, as in ctx.buffer(100, numpy.float32).")
        array = plain_array(data)
        kind = type_of(array.dtype)
        return Buffer(self, self._core.buffer(kind.element, kind.bytes_of(array)), kind, array.shape)

    def _zeros(self, kind: ElementType, shape: tuple[int, ...]) -> Buffer:
        return Buffer(self, self._core.zeros(kind.element, math.prod(shape)), kind, shape)

    def _own(self, given: object) -> Buffer:
        if isinstance(given, Buffer) and not isinstance(given, Counted):
            return given
        if _pyopencl.is_array(given):
            return self.buffer(given)
        raise TypeError(f"It takes a buffer, and this is {given!r}. Use ctx.buffer, store, or `whole`.")

    def _order(self, after: Events, foreign: Sequence[ForeignArray]) -> list[_core.Event]:
        events = list(after) if isinstance(after, Sequence) else [after]
        for k, event in enumerate(events):
            if _pyopencl.is_instance(event, "pyopencl", "Event"):
                events[k] = self._core.adopt_event(event.int_ptr)  # type: ignore[attr-defined]
            elif not isinstance(event, _core.Event):
                raise TypeError(f"`after` has {event!r}. Pass events.")
        return events + _pyopencl.work_before(self._core, foreign) if foreign else events

    def _arguments(self, arguments: Sequence[object], foreign: list[ForeignArray]) -> tuple[object, ...]:
        """As the core takes them. It adds the arrays of PyOpenCL among them to `foreign`."""

        def converted(given: object) -> object:
            if isinstance(given, (Accessed, Input)) or _pyopencl.is_array(given):
                array = given.buffer if isinstance(given, Accessed) else given
                buffer = self._own(array.whole if isinstance(array, Counted) else array)
                foreign.extend(buffer._foreign)
                return _core.Argument.buffer(buffer._source, given.access if isinstance(given, Accessed) else "")
            if isinstance(given, np.ndarray) and given.ndim == 0:
                given = given[()]
            if isinstance(given, np.generic):
                kind = type_of(given.dtype)
                return _core.Argument.value(kind.value(given, "An argument")) if kind.stored.names else given.item()
            if given is None or isinstance(given, (int, float, _core.Local)):
                return given
            remedy = (
                "Pass ctx.buffer(array)"
                if isinstance(given, np.ndarray)
                else "Pass a buffer, a number, a NumPy scalar, local memory or None"
            )
            raise TypeError(f"A kernel cannot take a {type(given).__name__}. {remedy}.")

        return tuple(map(converted, arguments))

    def launch(
        self,
        kernel: _core.Kernel,
        size: Size,
        *arguments: object,
        local: Sizes | Literal["auto"] | None = None,
        offset: Sizes | None = None,
        padded: bool = False,
        defines: Defines | None = None,
        after: Events = (),
    ) -> _core.Event:
        """Checks the arguments against the kernel's signature, sizes the groups, and runs it.

        `size` counts work-items, with dimension 0 first; that is the last axis of an array. `local` fixes the group,
        and "auto" lets WaveCL choose any power of two. With `padded` the kernel checks its own bounds. `defines` runs
        the kernel as built with those macros.
        """
        if defines:
            kernel = self._variants(
                kernel, tuple((name, type(value), repr(value), value) for name, value in defines.items())
            )
        if type(size) is int and local is None and offset is None and not padded and after == ():
            try:
                event = self._core.launch_items(kernel, size, arguments)
            except TypeError:
                event = None  # The longer way names the cause.
            if event is not None:
                return event
        if not isinstance(kernel, _core.Kernel):
            raise TypeError(
                f"launch: the kernel is {kernel!r}. Pass one of a program's, as ctx.load(file).kernel(name)."
            )
        items = range_of(size, local, offset, padded)
        foreign = list(items._foreign)
        converted = self._arguments(arguments, foreign)
        event = self._core.launch(kernel, items._range, converted, self._order(after, foreign))
        assert event is not None
        return _pyopencl.hand_back(event, foreign)

    def plan(
        self,
        kernel: _core.Kernel,
        size: Size,
        *memory: _core.Local,
        local: Sizes | Literal["auto"] | None = None,
        offset: Sizes | None = None,
        padded: bool = False,
    ) -> _core.Plan:
        """The sizes that launch would use with these arguments of local memory, and why."""
        return self._core.plan(kernel, range_of(size, local, offset, padded)._range, memory)

    def fill(self, target: BufferLike, value: object, *, after: Events = ()) -> _core.Event:
        """Sets every element to the value."""
        buffer = self._own(target)
        element = buffer._type.value(value, "The value")
        event = self._core.fill(buffer._source, element, self._order(after, buffer._foreign))
        return _pyopencl.hand_back(event, buffer._foreign)

    def copy(self, target: BufferLike, source: BufferLike, *, after: Events = ()) -> _core.Event:
        """Copies all of the source to the start of the target. They have the same type, and do not overlap."""
        to, origin = self._own(target), self._own(source)
        if to._type.stored != origin._type.stored:
            raise TypeError(f"The source holds {origin.dtype}, and the target {to.dtype}. Use astype and store.")
        foreign = to._foreign + origin._foreign
        event = self._core.copy(to._source, origin._source, self._order(after, foreign))
        return _pyopencl.hand_back(event, foreign)

    def finish(self) -> None:
        """Waits for every command so far, and then raises the first failure that no wait has reported yet."""
        self._core.finish()

    def graph(self) -> _core.Graph:
        """The commands so far. It needs record_graph=True."""
        return self._core.graph()

    def release_pool(self) -> None:
        """Gives the pool's unused memory back to the driver and the system."""
        self._core.release_pool()

    def allocated_bytes(self) -> int:
        """The bytes that it holds on its device, the pool included."""
        return self._core.allocated_bytes()


def with_defines(kernel: _core.Kernel, defines: tuple[tuple[str, type, str, object], ...]) -> _core.Kernel:
    """Each define comes with its type and text, since 1 and 1.0 are equal as keys, and so are both zeros."""
    return kernel.program.with_defines({define[0]: define[-1] for define in defines}).kernel(kernel.name)


# With the process that opened each, since the child of a fork cannot use it.
opened: weakref.WeakKeyDictionary[Context, int] = weakref.WeakKeyDictionary()


@atexit.register
def save_traces() -> None:
    """The interpreter need not destroy what is still alive at its end."""
    for context, process in list(opened.items()):
        if process == os.getpid():
            context._core.save_trace()


# By the handle of PyOpenCL's context. Those that WaveCL opened unasked are kept for a while, with what they have built.
shared_contexts: weakref.WeakValueDictionary[int, Context] = weakref.WeakValueDictionary()
opened_unasked: collections.deque[Context] = collections.deque(maxlen=4)


def context_of(array: ForeignArray) -> Context:
    context = shared_contexts.get(array.context.int_ptr)
    if context is None:
        context = Context(array.context)
        opened_unasked.append(context)
    return context
