"""The basic algorithms. The package's docstring says what holds for all."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._call import Call, Operation, Segments, Tally, Zip, sources
from ._context import Context
from ._formulas import lazy, sum
from ._inputs import Buffer, BufferLike, Events, InputLike
from ._types import COUNT


def store(
    array: InputLike, /, *, out: BufferLike | None = None, after: Events = (), context: Context | None = None
) -> Buffer:
    """Writes an input out, in one kernel. `out` may be a buffer that it reads element for element."""
    call = Call("store", context, after)
    source = call.input(array)
    target = call.output_like(out, source, source._type)
    call.run(_core.store, source._source, target._source)
    return target


def transform(
    expression: str,
    /,
    *operands: InputLike,
    out: BufferLike | None = None,
    dtype: DTypeLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """Stores the lazy input of the same arguments. The results have the type of `out`, if that is given."""
    dtype = out.dtype if dtype is None and out is not None else dtype
    return store(
        lazy(expression, *operands, dtype=dtype, code=code, context=context, **names),
        out=out,
        after=after,
        context=context,
    )


def reverse(
    array: InputLike, /, *, out: BufferLike | None = None, after: Events = (), context: Context | None = None
) -> Buffer:
    """The elements from the last to the first. `out` may be the input."""
    call = Call("reverse", context, after)
    source = call.input(array)
    target = call.output_like(out, source, source._type)
    call.run(_core.reverse, source._source, target._source)
    return target


def reduce(
    array: InputLike,
    /,
    operation: Operation | str = sum,
    start: object = None,
    *,
    axis: int | None = None,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Any:
    """Folds all the elements, waits, and returns a NumPy scalar of their own type. So integers wrap, and a sum of bool is `any`.

    The operation is sum, minimum, maximum, or an associative and commutative expression in a and b, which needs a
    `start`. With `out` or an `axis`, it returns a buffer, and does not wait.
    """
    call = Call("reduce", context, after)
    source = call.input(array)
    call.bind(operation, names, code)
    call.fold(operation, start, source._type)
    if axis is None:
        result = call.result(out, source._type)
        call.run(_core.reduce, source._source, result._source)
        return result.read()[()] if out is None else result
    shape, axis = source._shape, np.lib.array_utils.normalize_axis_index(axis, len(source._shape))
    result = call.output(out, source._type, shape[:axis] + shape[axis + 1 :])
    call.run(_core.reduce_axis, source._source, result._source, shape, axis)
    return result


def reduce_axis(
    array: InputLike, /, axis: int, operation: Operation | str = sum, start: object = None, **options: Any
) -> Buffer:
    """reduce, of one axis."""
    result: Buffer = reduce(array, operation, start, axis=axis, **options)
    return result


def extremum(name: str, array: InputLike, out: BufferLike | None, after: Events, context: Context | None) -> Any:
    call = Call(name, context, after)
    source = call.input(array)
    result = call.result(out, COUNT)
    call.run(_core.extremum, source._source, result._source, name == "argmax")
    return int(result.read()) if out is None else result


def argmin(
    array: InputLike, /, *, out: BufferLike | None = None, after: Events = (), context: Context | None = None
) -> Any:
    """The first position of the least element. NaN is passed over. With `out`, of uint64, it does not wait."""
    return extremum("argmin", array, out, after, context)


def argmax(
    array: InputLike, /, *, out: BufferLike | None = None, after: Events = (), context: Context | None = None
) -> Any:
    """As argmin, for the greatest."""
    return extremum("argmax", array, out, after, context)


def scan(
    call: Call,
    array: InputLike,
    operation: Operation | str,
    start: object,
    out: BufferLike | None,
    segments: Segments | None,
    reproducible: bool,
    code: str | None,
    names: dict[str, object],
) -> Buffer:
    source = call.input(array)
    call.bind(operation, names, code)
    call.fold(operation, start, source._type)
    call.cut(segments)
    call.options.reproducible = reproducible
    target = call.output_like(out, source, source._type)
    call.run(_core.scan, source._source, target._source, call.name == "exclusive_scan")
    return target


def inclusive_scan(
    array: InputLike,
    /,
    operation: Operation | str = sum,
    *,
    out: BufferLike | None = None,
    segments: Segments | None = None,
    reproducible: bool = False,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """The fold of the elements up to each, starting again in each segment. The operation need only be associative."""
    return scan(
        Call("inclusive_scan", context, after), array, operation, None, out, segments, reproducible, code, names
    )


def exclusive_scan(
    array: InputLike,
    /,
    start: object = 0,
    operation: Operation | str = sum,
    *,
    out: BufferLike | None = None,
    segments: Segments | None = None,
    reproducible: bool = False,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """As inclusive_scan, of `start` and the elements before each."""
    return scan(
        Call("exclusive_scan", context, after), array, operation, start, out, segments, reproducible, code, names
    )


def select(
    call: Call,
    array: InputLike | Zip,
    predicate: str | InputLike,
    out: object,
    count: BufferLike | None,
    code: str | None,
    names: dict[str, object],
) -> tuple[list[Buffer], Tally]:
    arrays = call.zipped(array)
    predicate = call.test(predicate, names, code)
    size = arrays[0].size
    targets = call.outputs(out, arrays, (size,), is_scratch=count is None and call.count is None)
    tally = Tally(call, count, targets, size)
    if isinstance(array, tuple):
        call.run(
            _core.select_arrays, sources(arrays), sources(targets), tally.counter, predicate, call.name == "partition"
        )
    else:
        call.run(
            _core.select, arrays[0]._source, targets[0]._source, tally.counter, predicate, call.name == "partition"
        )
    return targets, tally


@overload
def copy_if(array: Zip, predicate: str | InputLike, /, **options: Any) -> tuple[Buffer, ...]: ...
@overload
def copy_if(array: InputLike, predicate: str | InputLike, /, **options: Any) -> Buffer: ...
def copy_if(
    array: InputLike | Zip,
    predicate: str | InputLike,
    /,
    *,
    out: Any = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer | tuple[Buffer, ...]:
    """The elements for which the predicate holds, in order.

    That is an array of truth values, or an expression in x. One for a zip has no x, and names its arrays with each.
    """
    targets, tally = select(Call("copy_if", context, after), array, predicate, out, count, code, names)
    kept = tally.fronts(targets)
    return tuple(kept) if isinstance(array, tuple) else kept[0]


def partition(
    array: InputLike | Zip,
    predicate: str | InputLike,
    /,
    *,
    out: Any = None,
    count: BufferLike | None = None,
    unordered: bool = False,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> tuple[Any, Any]:
    """As copy_if, followed by the other elements. It returns all of them, and the number of those that were kept."""
    call = Call("partition", context, after)
    call.options.unordered = unordered
    targets, tally = select(call, array, predicate, out, count, code, names)
    return tuple(targets) if isinstance(array, tuple) else targets[0], tally.number() if count is None else tally.count


def sort(
    keys: BufferLike,
    /,
    *,
    descending: bool = False,
    segments: Segments | None = None,
    after: Events = (),
    context: Context | None = None,
) -> None:
    """A stable radix sort of numbers, in place, or of each segment. Both zeros are equal, and NaN is the greatest."""
    call = Call("sort", context, after)
    data = call.buffer(keys)
    call.order(descending)
    call.cut(segments)
    call.run(_core.sort, data._source)


def sort_by_key(
    keys: BufferLike,
    values: BufferLike | Zip,
    /,
    *,
    descending: bool = False,
    segments: Segments | None = None,
    after: Events = (),
    context: Context | None = None,
) -> None:
    """As sort, and the elements of a buffer or a zip move with their keys."""
    call = Call("sort_by_key", context, after)
    data, others = call.buffer(keys), call.zipped_buffers(values)
    call.order(descending)
    call.cut(segments)
    if len(others) == 1:
        call.run(_core.sort_by_key, data._source, others[0]._source)
    else:
        call.run(_core.sort_arrays, data._source, sources(others))


def quicksort(
    keys: BufferLike,
    before: str,
    /,
    *,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> None:
    """Sorts in place by any comparison, such as "a.depth < b.depth". It is not stable."""
    call = Call("quicksort", context, after)
    data = call.buffer(keys)
    call.bind(before, names, code)
    call.run(_core.quicksort, data._source, before)


def slide(call: Call, array: InputLike, window: int, out: BufferLike | None) -> Buffer:
    source = call.input(array)
    if operator.index(window) < 1:
        raise ValueError(f"{call.name}: the window is {window}. Pass 1 or more.")
    target = call.output(out, source._type, (max(source.size - window + 1, 0),))
    call.run(_core.sliding, source._source, target._source, window, call.name == "sliding_mean")
    return target


def sliding_sum(
    array: InputLike,
    window: int,
    /,
    *,
    out: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer:
    """The sum of each `window` consecutive floats."""
    return slide(Call("sliding_sum", context, after), array, window, out)


def sliding_mean(
    array: InputLike,
    window: int,
    /,
    *,
    out: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer:
    """As sliding_sum, divided by the window."""
    return slide(Call("sliding_mean", context, after), array, window, out)


def stencil(
    array: InputLike,
    weights: ArrayLike,
    /,
    boundary: Literal["clamp", "wrap", "keep"] | float = "clamp",
    *,
    steps: int = 1,
    out: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer:
    """For each cell of a grid of floats, the weighted sum of those around it; so many times over.

    The weights have odd sides of at most 15. A number as the boundary is the value of every cell beyond the grid.
    """
    call = Call("stencil", context, after)
    source, mask = call.input(array), np.atleast_2d(np.asarray(weights, np.float64))
    if len(source._shape) not in (1, 2) or mask.ndim != 2:
        raise ValueError(
            f"stencil: the grid has the shape {source._shape}, and the weights {mask.shape}. Give each one or two axes."
        )
    if isinstance(boundary, str) and boundary not in ("clamp", "wrap", "keep"):
        raise ValueError(f"stencil: the boundary is {boundary!r}. Pass 'clamp', 'wrap', 'keep' or a number.")
    rule, outside = (
        (_core.Boundary[boundary], 0.0) if isinstance(boundary, str) else (_core.Boundary.constant, boundary)
    )
    call.options.steps = steps
    target = call.output(out, source._type, source._shape)
    width, height = source._shape[-1], math.prod(source._shape[:-1])
    call.run(
        _core.stencil,
        source._source,
        target._source,
        width,
        height,
        mask.ravel().tolist(),
        mask.shape[1],
        rule,
        outside,
    )
    return target
