"""The algorithms that keep several arrays in step, and those that go with them."""

from __future__ import annotations

from typing import Any, overload

from . import _core
from ._call import Call, Tally, Zip, sources
from ._context import Context
from ._inputs import Buffer, BufferLike, Events, InputLike
from ._types import COUNT


def zip(*arrays: InputLike) -> Zip:
    """Up to 16 arrays of one length, whose elements move together. A plain tuple of them serves as well."""
    return arrays


@overload
def remove_if(data: Zip, predicate: str | InputLike, /, **options: Any) -> tuple[Buffer, ...]: ...
@overload
def remove_if(data: BufferLike, predicate: str | InputLike, /, **options: Any) -> Buffer: ...
def remove_if(
    data: BufferLike | Zip,
    predicate: str | InputLike,
    /,
    *,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer | tuple[Buffer, ...]:
    """Moves the elements for which the predicate does not hold to the front, in order, and returns that front."""
    call = Call("remove_if", context, after)
    buffers = call.zipped_buffers(data)
    predicate = call.test(predicate, names, code)
    tally = Tally(call, count, [], 0)
    call.run(_core.remove_if, sources(buffers), isinstance(data, tuple), tally.counter, predicate)
    left = tally.fronts(buffers)
    return tuple(left) if isinstance(data, tuple) else left[0]


@overload
def gather(
    array: Zip, positions: InputLike, /, *, out: Any = None, after: Events = (), context: Context | None = None
) -> tuple[Buffer, ...]: ...
@overload
def gather(
    array: InputLike, positions: InputLike, /, *, out: Any = None, after: Events = (), context: Context | None = None
) -> Buffer: ...
def gather(
    array: InputLike | Zip,
    positions: InputLike,
    /,
    *,
    out: Any = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer | tuple[Buffer, ...]:
    """The elements at these positions. Where one is negative or past the end, the output stays as it was."""
    call = Call("gather", context, after)
    arrays, places = call.zipped(array), call.input(positions)
    targets = call.outputs(out, arrays, places._shape)
    call.run(_core.gather, sources(arrays), places._source, sources(targets))
    if out is None and places._count is not None:
        targets = [target.first(places._count) for target in targets]
    return tuple(targets) if isinstance(array, tuple) else targets[0]


def scatter(
    array: InputLike | Zip,
    positions: InputLike,
    out: BufferLike | Zip,
    /,
    *,
    after: Events = (),
    context: Context | None = None,
) -> None:
    """Puts each element at its position in `out`. Positions outside that are dropped."""
    call = Call("scatter", context, after)
    arrays, places = call.zipped(array), call.input(positions)
    targets = call.outputs(tuple(call.zipped_buffers(out)), arrays, ())
    if len(arrays) == 1:
        call.run(_core.scatter, arrays[0]._source, places._source, targets[0]._source)
    else:
        call.run(_core.scatter_arrays, sources(arrays), places._source, sources(targets))


def argsort(
    keys: InputLike,
    /,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> Buffer:
    """The positions of the keys in the order that sort would give them. The keys stay as they are."""
    call = Call("argsort", context, after)
    source = call.input(keys)
    call.order(descending)
    target = call.output_like(out, source if source._count is not None else source.reshape(-1), None)
    call.run(_core.argsort, source._source, target._source)
    return target


def stable_sort(
    keys: BufferLike,
    before: str,
    /,
    *,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> None:
    """Sorts in place by any comparison of a and b, and keeps the order of keys that it finds equal."""
    call = Call("stable_sort", context, after)
    data = call.buffer(keys)
    call.bind(before, names, code)
    call.run(_core.stable_sort, data._source, [], before)


def stable_sort_by_key(
    keys: BufferLike,
    values: BufferLike | Zip,
    before: str,
    /,
    *,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> None:
    """As stable_sort, and the elements of a buffer or a zip move with their keys."""
    call = Call("stable_sort_by_key", context, after)
    data = call.buffer(keys)
    call.bind(before, names, code)
    call.run(_core.stable_sort, data._source, sources(call.zipped_buffers(values)), before)


def unique_by_key(
    keys: InputLike,
    values: InputLike | Zip,
    /,
    equal: str | None = None,
    *,
    out_keys: BufferLike | None = None,
    out: Any = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> tuple[Buffer, Any]:
    """As unique of the keys. It also returns the values of those that it keeps, which are one array or a zip."""
    call = Call("unique_by_key", context, after)
    runs = call.input(keys)
    call.bind(equal, names, code)
    call.order(False, equal)
    arrays, shape, waits = call.zipped(values), (runs.size,), count is None
    targets = [
        call.output(out_keys, runs._type, shape, is_scratch=waits),
        *call.outputs(out, arrays, shape, is_scratch=waits),
    ]
    tally = Tally(call, count, targets, runs.size)
    call.run(
        _core.unique_by_key, runs._source, sources(arrays), targets[0]._source, sources(targets[1:]), tally.counter
    )
    firsts, *kept = tally.fronts(targets)
    return firsts, tuple(kept) if isinstance(values, tuple) else kept[0]


def for_each(
    length: int,
    statements: str,
    /,
    *,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> None:
    """Runs statements of OpenCL C once for each position i. They may assign to the names that update has bound."""
    call = Call("for_each", context, after)
    call.bind(statements, names, code)
    call.run(_core.for_each, length, statements)


def find_if(
    array: InputLike,
    predicate: str | InputLike,
    /,
    *,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Any:
    """The first position at which the predicate holds, or None. With `out`, of uint64, it does not wait, and gives the length for none."""
    call = Call("find_if", context, after)
    source = call.input(array)
    predicate = call.test(predicate, names, code)
    result = call.result(out, COUNT)
    call.run(_core.find_if, source._source, _core.Counter(result._source), predicate)
    if out is not None:
        return result
    length = source.size if call.count is None else min(source.size, int(call.count.reshape(-1)[0]))
    position = int(result.read())
    return position if position < length else None
