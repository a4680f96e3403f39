"""Keeps WaveCL's commands in order with PyOpenCL's queues. PyOpenCL is imported only by the program."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Protocol, TypeGuard

from . import _core
from ._types import ElementType, type_of


class ForeignArray(Protocol):
    """A pyopencl.array.Array."""

    @property
    def base_data(self) -> Any: ...
    @property
    def context(self) -> Any: ...
    @property
    def dtype(self) -> Any: ...
    @property
    def events(self) -> Any: ...
    @property
    def flags(self) -> Any: ...
    @property
    def nbytes(self) -> Any: ...
    @property
    def offset(self) -> Any: ...
    @property
    def queue(self) -> Any: ...
    @property
    def shape(self) -> Any: ...
    def add_event(self, event: Any, /) -> None: ...


def is_instance(given: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(given, getattr(sys.modules[module], name))


def is_array(given: object) -> TypeGuard[ForeignArray]:
    return is_instance(given, "pyopencl.array", "Array")


def adopt(context: _core.Context, array: ForeignArray) -> tuple[_core.Source, ElementType]:
    """The array's own memory."""
    kind = type_of(array.dtype)
    if not array.flags.c_contiguous:
        raise ValueError(
            "The PyOpenCL array is not contiguous in C order, so it cannot be used in place. Pass a copy that is."
        )
    if kind.stored != kind.given:
        raise TypeError(
            f"The PyOpenCL array's {array.dtype} is not laid out as on a device. Give it the dtype {kind.stored}."
        )
    if array.nbytes == 0:
        return context.zeros(kind.element, 0), kind
    if not is_instance(array.base_data, "pyopencl", "MemoryObjectHolder"):
        raise TypeError("The PyOpenCL array lies in shared virtual memory. Allocate it in a buffer.")
    if array.context.int_ptr != context.handle:
        raise ValueError("The PyOpenCL array belongs to another OpenCL context. Use wavecl.Context(array.context).")
    return context.adopt_buffer(kind.element, array.base_data.int_ptr, array.offset, array.nbytes), kind


def queues_of(arrays: Iterable[ForeignArray]) -> Iterable[Any]:
    return {array.queue.int_ptr: array.queue for array in arrays if array.queue is not None}.values()


def work_before(context: _core.Context, arrays: Iterable[ForeignArray]) -> list[_core.Event]:
    """All that has been enqueued for these arrays, and on their queues."""
    cl = sys.modules["pyopencl"]
    events = [event for array in arrays for event in array.events if event.command_execution_status != 0]
    for queue in queues_of(arrays):
        events.append(cl.enqueue_marker(queue))
        queue.flush()
    return [context.adopt_event(event.int_ptr) for event in events]


def hand_back(command: _core.Event, arrays: Sequence[ForeignArray]) -> _core.Event:
    """Makes the arrays' later work follow the command, and returns that."""
    if not arrays or command.done():
        return command
    cl = sys.modules["pyopencl"]
    event = cl.Event.from_int_ptr(command._retained_handle(), retain=False)
    for queue in queues_of(arrays):
        cl.enqueue_barrier(queue, wait_for=[event])
    for array in arrays:
        array.add_event(event)
    return command
