"""The algorithms on sorted inputs, and top_k.

Inputs are in the order that sort gives. For another, pass `descending`, or as `before` a comparison of a and b.
"""

from __future__ import annotations

from . import _core
from ._call import Call, Tally, sources
from ._context import Context
from ._inputs import Buffer, BufferLike, Events, Input, InputLike, shape_of


def ordered_pair(
    call: Call,
    first: InputLike,
    second: InputLike,
    descending: bool,
    before: str | None,
    code: str | None,
    names: dict[str, object],
) -> tuple[Input, Input]:
    pair = call.input(first), call.input(second)
    if pair[0]._type.stored != pair[1]._type.stored:
        raise TypeError(f"{call.name}: its inputs hold {pair[0].dtype} and {pair[1].dtype}. Convert one with astype.")
    call.bind(before, names, code)
    call.order(descending, before)
    return pair


def search(call: Call, table: Input, queries: Input, out: BufferLike | None) -> Buffer:
    target = call.output_like(out, queries, None)
    call.run(_core.search, table._source, queries._source, target._source, call.name == "upper_bound")
    return target


def lower_bound(
    table: InputLike,
    queries: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """For each query, the number of elements of the sorted table that come before it."""
    call = Call("lower_bound", context, after)
    return search(call, *ordered_pair(call, table, queries, descending, before, code, names), out)


def upper_bound(
    table: InputLike,
    queries: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """As lower_bound, counting those that are equal to it too."""
    call = Call("upper_bound", context, after)
    return search(call, *ordered_pair(call, table, queries, descending, before, code, names), out)


def merge(
    first: InputLike,
    second: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """All the elements of both sorted inputs, sorted. Among equals, those of the first come first."""
    call = Call("merge", context, after)
    a, b = ordered_pair(call, first, second, descending, before, code, names)
    target = call.output(out, a._type, (a.size + b.size,))
    call.run(_core.merge, a._source, b._source, target._source, [])
    return target


def merge_by_key(
    first_keys: InputLike,
    second_keys: InputLike,
    first_values: InputLike,
    second_values: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out_keys: BufferLike | None = None,
    out: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> tuple[Buffer, Buffer]:
    """As merge, and each value moves with its key. It returns the keys and the values."""
    call = Call("merge_by_key", context, after)
    a, b = ordered_pair(call, first_keys, second_keys, descending, before, code, names)
    values = call.zipped((first_values, second_values))
    keys, target = (
        call.output(out_keys, a._type, (a.size + b.size,)),
        call.output(out, values[0]._type, (a.size + b.size,)),
    )
    call.run(_core.merge, a._source, b._source, keys._source, sources([*values, target]))
    return keys, target


def combine_sets(call: Call, first: Input, second: Input, out: BufferLike | None, count: BufferLike | None) -> Buffer:
    most = {"set_union": first.size + second.size, "set_intersection": min(first.size, second.size)}.get(
        call.name, first.size
    )
    target = call.output(out, first._type, (most,), is_scratch=count is None)
    tally = Tally(call, count, [target], most)
    call.run(
        _core.combine_sets, _core.SetOperation[call.name], first._source, second._source, target._source, tally.counter
    )
    return tally.fronts([target])[0]


def set_union(
    first: InputLike,
    second: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """The elements that are in either sorted input. One that repeats occurs as often as in the input that has more."""
    call = Call("set_union", context, after)
    return combine_sets(call, *ordered_pair(call, first, second, descending, before, code, names), out, count)


def set_intersection(
    first: InputLike,
    second: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """The elements of the first sorted input that have a match in the second. Each element matches once."""
    call = Call("set_intersection", context, after)
    return combine_sets(call, *ordered_pair(call, first, second, descending, before, code, names), out, count)


def set_difference(
    first: InputLike,
    second: InputLike,
    /,
    before: str | None = None,
    *,
    descending: bool = False,
    out: BufferLike | None = None,
    count: BufferLike | None = None,
    code: str | None = None,
    after: Events = (),
    context: Context | None = None,
    **names: object,
) -> Buffer:
    """The elements of the first sorted input that have no match in the second. Each element matches once."""
    call = Call("set_difference", context, after)
    return combine_sets(call, *ordered_pair(call, first, second, descending, before, code, names), out, count)


def top_k(
    array: InputLike,
    k: int,
    /,
    *,
    descending: bool = True,
    out: BufferLike | None = None,
    positions: BufferLike | None = None,
    after: Events = (),
    context: Context | None = None,
) -> tuple[Buffer, Buffer]:
    """The k greatest elements of any input, or the least, and their positions: the first k of a stable sort."""
    call = Call("top_k", context, after)
    source, shape = call.input(array), shape_of(k)
    call.options.descending = descending
    values, places = call.output(out, source._type, shape), call.output(positions, None, shape)
    call.run(_core.top_k, source._source, k, values._source, places._source)
    return (values, places) if source._count is None else (values.first(source._count), places.first(source._count))
