"""The algorithms that group elements: by segment, by key or by bin."""

from __future__ import annotations

import operator

from numpy.typing import DTypeLike

from . import _core
from ._call import Call, Operation, Segments, Tally, optional_type
from ._context import Context
from ._formulas import sum
from ._inputs import Buffer, BufferLike, Events, InputLike, shape_of


def by_key(keys: InputLike) -> Segments:
    """Each run of equal keys is a segment."""
    return Segments("by_key", keys)


def by_offsets(starts: InputLike) -> Segments:
    """Segment s goes from starts[s] up to starts[s + 1], so there is one more offset than segments."""
    return Segments("by_offsets", starts)


def by_length(length: int) -> Segments:
    """Segments of this many elements. The last may have fewer."""
    return Segments("by_length", operator.index(length))


def reduce_segments(
    array: InputLike,
    segments: Segments,
    /,
    operation: Operation | str = sum,
    start: object = None,
    *,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """The fold of each segment of by_offsets or by_length, as reduce makes it."""
    call = Call("reduce_segments", context, after)
    source = call.input(array)
    call.bind(operation, names, code)
    call.fold(operation, start, source._type)
    call.cut(segments)
    number = -(-source.size // segments.by) if isinstance(segments.by, int) else max(call.inputs[-1].size - 1, 0)
    target = call.output(out, source._type, (number,))
    call.run(_core.reduce_segments, source._source, target._source)
    return target


def reduce_by_key(
    keys: InputLike,
    values: InputLike,
    /,
    operation: Operation | str = sum,
    start: object = None,
    *,
    out_keys: BufferLike | None = None,
    out: BufferLike | None = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> tuple[Buffer, Buffer]:
    """For each run of equal keys, its first key and the fold of its values."""
    call = Call("reduce_by_key", context, after)
    source, runs = call.input(values), call.input(keys)
    call.bind(operation, names, code)
    call.fold(operation, start, source._type)
    targets = [
        call.output(given, like._type, (runs.size,), is_scratch=count is None)
        for given, like in ((out_keys, runs), (out, source))
    ]
    tally = Tally(call, count, targets, runs.size)
    call.run(_core.reduce_by_key, runs._source, source._source, targets[0]._source, targets[1]._source, tally.counter)
    firsts, folds = tally.fronts(targets)
    return firsts, folds


def unique(
    array: InputLike,
    /,
    equal: str | None = None,
    *,
    out: BufferLike | None = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """Each element that differs from the one before it. `equal` may say whether a and b are equal."""
    call = Call("unique", context, after)
    source = call.input(array)
    call.bind(equal, names, code)
    call.order(False, equal)
    target = call.output(out, source._type, (source.size,), is_scratch=count is None)
    tally = Tally(call, count, [target], source.size)
    call.run(_core.unique, source._source, target._source, tally.counter)
    return tally.fronts([target])[0]


def bins_shape(name: str, size: int | None, out: BufferLike | None) -> tuple[int, ...]:
    if (size is None) == (out is None):
        raise TypeError(f"{name}: pass either the number of bins, or `out`.")
    return () if size is None else shape_of(size)


def histogram(
    bins: InputLike,
    /,
    size: int | None = None,
    *,
    dtype: DTypeLike | None = None,
    out: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer:
    """How often each integer below `size` occurs, by default as int64. The others are dropped."""
    call = Call("histogram", context, after)
    source = call.input(bins)
    target = call.output(out, optional_type(dtype), bins_shape(call.name, size, out))
    call.run(_core.histogram, source._source, target._source)
    return target


def reduce_by_index(
    bins: InputLike,
    values: InputLike,
    /,
    size: int | None = None,
    operation: Operation | str = sum,
    start: object = None,
    *,
    out: BufferLike | None = None,
    reproducible: bool = False,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """For each bin below `size`, the fold of the values that are in it. The others are dropped."""
    call = Call("reduce_by_index", context, after)
    source, places = call.input(values), call.input(bins)
    call.bind(operation, names, code)
    call.fold(operation, start, source._type)
    call.options.reproducible = reproducible
    target = call.output(out, source._type, bins_shape(call.name, size, out))
    call.run(_core.reduce_by_index, places._source, source._source, target._source)
    return target
