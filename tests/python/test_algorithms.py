"""Each algorithm's arguments reach the right place. The C++ tests cover lengths and types."""

import numpy as np
import pytest
import wavecl as wc
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

N = 5000


@pytest.fixture
def a(rng):
    return rng.integers(-50, 50, N, np.int32)


@pytest.fixture
def x(ctx, a):
    return ctx.buffer(a)


def test_folds(ctx, a, x):
    total = wc.reduce(x)
    assert (total, total.dtype) == (a.sum(), np.int32)
    assert wc.reduce(x, wc.minimum, -70) == -70
    assert wc.reduce(x, "a ^ b", 0) == np.bitwise_xor.reduce(a)
    assert wc.reduce(x[:10], out=ctx.buffer(np.array([99], np.int32))).read() == [a[:10].sum()]
    assert (wc.argmin(x), wc.argmax(x)) == (a.argmin(), a.argmax())
    assert_array_equal(wc.reduce_axis(x.reshape(10, 20, 25), -2, wc.maximum), a.reshape(10, 20, 25).max(1))
    assert (wc.find_if(x, "x == k", k=49), wc.find_if(x, "x == k", k=50)) == (a.argmax(), None)


def test_scans(a, x):
    assert_array_equal(wc.inclusive_scan(x.reshape(50, 100), segments=wc.by_length(100)), a.reshape(50, 100).cumsum(1))
    assert_array_equal(wc.exclusive_scan(x, 5), a.cumsum() - a + 5)
    assert wc.inclusive_scan(x, wc.maximum, out=x) is x
    assert_array_equal(x, np.maximum.accumulate(a))


def test_elementwise(ctx, a, x):
    assert_array_equal(wc.reverse(x), a[::-1])
    assert_array_equal(wc.transform("x * 0.5f", x, out=ctx.buffer(N, np.float32)), a / 2)
    y = ctx.buffer(a[::-1])
    wc.for_each(N, "p += k * q;", p=wc.update(x), q=wc.each(y), k=3)
    assert_array_equal(x, a + 3 * a[::-1])


def test_selections(ctx, a, x):
    assert_array_equal(wc.copy_if(x, "x > 0"), a[a > 0])
    assert_array_equal(wc.copy_if(x, "x > 0", out=ctx.buffer(int((a > 0).sum()), np.int32)), a[a > 0])
    assert_array_equal(wc.copy_if(x, x % 3), a[a % 3 != 0])
    assert wc.find_if(x, x > 48) == a.argmax()
    both, kept = wc.partition(x, "x > 0")
    assert kept == (a > 0).sum()
    assert_array_equal(both, np.concatenate([a[a > 0], a[a <= 0]]))
    halves = ctx.buffer(a / 2)
    for got, expected in zip(wc.copy_if(wc.zip(x, halves), "m > 0", m=wc.each(x)), (a, a / 2), strict=True):
        assert_array_equal(got, expected[a > 0])
    for got, expected in zip(wc.remove_if((x, halves), "m > 0", m=wc.each(x)), (a, a / 2), strict=True):
        assert_array_equal(got, expected[a <= 0])


def test_counts_stay_on_the_device(ctx, a, x):
    count = ctx.buffer(1, np.uint64)
    live = wc.copy_if(x, "x > 0", count=count)
    assert isinstance(live, wc.Counted) and live.size == N
    wc.sort(live)
    add = ctx.compile("kernel void add(global int* v) { v[get_global_id(0)] += 1; }").kernel("add")
    ctx.launch(add, live, live)
    expected = np.sort(a[a > 0]) + 1
    assert_array_equal(wc.inclusive_scan(live * 2), 2 * expected.cumsum())
    assert not live.whole.read()[len(expected) :].any()
    assert wc.find_if(live, "x == 0") is None
    with pytest.raises(TypeError, match="whole"):
        ctx.fill(live, 1)


def test_sorts(ctx, a, x):
    order = np.argsort(a, kind="stable")
    assert_array_equal(wc.argsort(x), order)
    values, places = wc.top_k(x, 7, descending=False)
    assert_array_equal([values, places], [a[order[:7]], order[:7]])
    wc.sort(x[10:20], descending=True)
    assert_array_equal(x, [*a[:10], *np.sort(a[10:20])[::-1], *a[20:]])
    for sort in (wc.sort_by_key, lambda keys, values: wc.stable_sort_by_key(keys, values, "a < b")):
        columns = ctx.buffer(np.arange(N)), ctx.buffer(a.astype(np.int8))
        sort(ctx.buffer(a), columns)
        assert_array_equal(columns, [order, a[order]])
    for sort in (wc.quicksort, wc.stable_sort):
        x.write(a)
        sort(x, "a > b")
        assert_array_equal(x, np.sort(a)[::-1])


def test_keys_and_bins(ctx, a, x):
    keys, starts, counts = np.unique(np.sort(a), return_index=True, return_counts=True)
    runs = ctx.buffer(np.sort(a))
    sums = np.add.reduceat(a, starts)
    assert_array_equal(wc.unique(runs), keys)
    assert_array_equal(wc.reduce_by_key(runs, x), [keys, sums])
    assert_array_equal(wc.unique_by_key(runs, x), [keys, a[starts]])
    assert_array_equal(wc.reduce_segments(x, wc.by_offsets(ctx.buffer(np.append(starts, N)))), sums)
    assert_array_equal(wc.inclusive_scan(x, segments=wc.by_key(runs)).read()[starts + counts - 1], sums)
    assert_array_equal(wc.histogram(x, 30), np.bincount(a[(a >= 0) & (a < 30)]))
    assert_array_equal(wc.reduce_by_index(runs + 50, x, 100), sums)


def test_positions(ctx, rng, a, x):
    shuffled = rng.permutation(N)
    places = ctx.buffer(shuffled.reshape(50, 100))
    assert_array_equal(wc.gather(x, places), a[shuffled.reshape(50, 100)])
    out = ctx.buffer(np.full(N, 99, np.int32))
    wc.scatter(x, places, out)
    assert_array_equal(out.read()[shuffled], a)


def test_sorted_inputs(ctx, a, x):
    first, second = np.unique(a[:60]), np.unique(a[60:130])
    p, q = ctx.buffer(first), ctx.buffer(second)
    assert_array_equal(wc.lower_bound(p, x), np.searchsorted(first, a))
    assert_array_equal(wc.upper_bound(p, x), np.searchsorted(first, a, "right"))
    merged = np.sort(np.concatenate([first, second]))
    assert_array_equal(wc.merge(wc.reverse(p), wc.reverse(q), descending=True), merged[::-1])
    assert_array_equal(wc.merge_by_key(p, q, -p, -q), [merged, -merged])
    assert_array_equal(wc.set_union(p, q), np.union1d(first, second))
    assert_array_equal(wc.set_intersection(p, q), np.intersect1d(first, second))
    assert_array_equal(wc.set_difference(p, q), np.setdiff1d(first, second))


def test_windows(ctx, rng):
    grid = rng.random((20, 30), np.float32)
    cells = ctx.buffer(grid)
    windows = sliding_window_view(grid.ravel(), 7)
    assert_allclose(wc.sliding_sum(cells, 7), windows.sum(1), rtol=1e-5)
    assert_allclose(wc.sliding_mean(cells, 7), windows.mean(1), rtol=1e-5)
    mask = rng.random((3, 5))
    for boundary, padding in (("wrap", {"mode": "wrap"}), (2.0, {"constant_values": 2})):
        expected = grid
        for _ in range(2):
            expected = (sliding_window_view(np.pad(expected, [(1, 1), (2, 2)], **padding), mask.shape) * mask).sum(
                (2, 3)
            )
        assert_allclose(wc.stencil(cells, mask, boundary, steps=2), expected, rtol=1e-5)
