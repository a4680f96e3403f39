"""Arrays as people have them."""

import numpy as np
import pytest
import wavecl as wc
from numpy.testing import assert_array_equal

NUMBERS = [
    "bool",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
    ">i4",
    ">f8",
    ">f2",
]
INNER = np.dtype([("low", "u1"), ("high", ">i8")])
RECORD = np.dtype([("tag", "i1"), ("mass", "f8"), ("flag", "?"), ("inner", INNER, (2,)), ("grid", "i2", (2, 3))])


def records(rng, n):
    array = np.zeros(n, RECORD)
    for field in (
        array["tag"],
        array["mass"],
        array["flag"],
        array["inner"]["low"],
        array["inner"]["high"],
        array["grid"],
    ):
        field[...] = rng.integers(0, 2 if field.dtype == bool else 100, field.shape)
    return array


def assert_same(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    assert_array_equal(got, expected)


@pytest.mark.parametrize("dtype", NUMBERS)
def test_any_layout_reaches_the_device_and_comes_back(ctx, rng, dtype):
    whole = rng.integers(0, 2 if dtype == "bool" else 100, (4, 6, 5)).astype(dtype)
    frozen = np.broadcast_to(whole[0, 0], (3, 5))
    unaligned = np.frombuffer(b"x" + whole.tobytes(), whole.dtype, offset=1)
    for array in (
        whole,
        whole.T,
        np.asfortranarray(whole),
        whole[::-1, 1::2],
        whole[:0],
        whole[1, 2, 3, ...],
        frozen,
        unaligned,
    ):
        buffer = ctx.buffer(array)
        assert_same(buffer.read(), array)
        assert_same(np.asarray(buffer), array)
        assert_same(wc.store(wc.lazy("x", buffer, dtype=np.int32)).read(), array.astype(np.int32))


def test_a_packed_record_becomes_a_struct(ctx, rng):
    array = records(rng, 300)
    buffer = ctx.buffer(array)
    assert_same(buffer.read(), array)
    total = wc.lazy("x.tag + x.mass + x.flag + x.inner[1].high + x.grid[1][2]", buffer, dtype=np.int64)
    assert_array_equal(
        total, array["tag"] + array["mass"] + array["flag"] + array["inner"]["high"][:, 1] + array["grid"][:, 1, 2]
    )
    assert_same(
        wc.copy_if(buffer, "x.mass > limit.mass", limit=array[3]).read(), array[array["mass"] > array[3]["mass"]]
    )

    source = (
        wc.declaration_of(RECORD, "Body")
        + "kernel void add(global Body* all, Body one) { all[get_global_id(0)].mass += one.inner[0].low; }"
    )
    ctx.launch(ctx.compile(source).kernel("add"), 300, buffer, array[5])
    assert_array_equal(buffer.read()["mass"], array["mass"] + array[5]["inner"]["low"][0])


def test_a_kernel_refuses_another_struct_of_the_same_size(ctx):
    kernel = ctx.compile("typedef struct { int a; float b; } S; kernel void k(global S* s) { s->a = 1; }").kernel("k")
    with pytest.raises(wc.ArgumentError):
        ctx.launch(kernel, 1, ctx.buffer(1, [("a", "f4"), ("b", "i4")]))


def test_vectors(ctx):
    array = np.zeros(5, wc.vector(np.float32, 3))
    array["x"], array["z"] = np.arange(5), 2
    total = wc.reduce(ctx.buffer(array))
    assert (total["x"], total["y"], total["z"]) == (10, 0, 10)
    assert_array_equal(
        wc.lazy("x.x + x.y", ctx.buffer(np.arange(6, dtype="f4")).reinterpret(wc.vector("f4", 2)), dtype="f4"),
        [1, 5, 9],
    )


def test_a_bool_of_other_bytes_is_true_once(ctx):
    assert wc.reduce(ctx.buffer(np.array([0, 2, 255], np.uint8).view(bool)).astype(np.int32)) == 2


def test_slices_are_views(ctx):
    array = np.arange(24, dtype=np.int32).reshape(6, 4)
    buffer = ctx.buffer(array)
    for key in (slice(1, 3), slice(-2, None), slice(4, 2), slice(None, 100), 2, -1):
        assert_same(buffer[key].read(), array[key])
        assert_same((buffer + 1)[key].read(), array[key] + 1)
    assert buffer[2][1] == 9 and buffer.reshape(-1, 2).shape == (12, 2)
    for each in (buffer, array):
        each[0] = 7
        each[1:3] = np.ones((2, 4), np.int32)
        each[3:] *= 2
        each[0] = each[5] + 1
    assert_same(buffer.read(), array)
    with pytest.raises(IndexError):
        buffer[6]


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda ctx, x: ctx.buffer(np.zeros(2, complex)), TypeError, "complex128"),
        (lambda ctx, x: ctx.buffer(np.zeros(2, np.longdouble)), TypeError, "float64"),
        (lambda ctx, x: ctx.buffer(np.array(["a"])), TypeError, "U1"),
        (lambda ctx, x: ctx.buffer(np.array([None])), TypeError, "object"),
        (lambda ctx, x: ctx.buffer(np.zeros(2, "M8[s]")), TypeError, "int64"),
        (lambda ctx, x: ctx.buffer(np.zeros(2, [("a b", "i4")])), ValueError, "'a b'"),
        (lambda ctx, x: ctx.buffer(np.zeros(2, [("h", "f2")])), TypeError, "'h'"),
        (lambda ctx, x: ctx.buffer(np.ma.masked_equal([1, 2], 1)), TypeError, "mask"),
        (lambda ctx, x: ctx.buffer([1, 2]), TypeError, "list"),
        (lambda ctx, x: ctx.buffer(4), TypeError, "dtype"),
        (lambda ctx, x: ctx.buffer(-1, np.int8), ValueError, "shape"),
        (lambda ctx, x: ctx.buffer(np.zeros(2), np.int8), TypeError, "astype"),
        (lambda ctx, x: x.write(np.zeros(4)), TypeError, "float64"),
        (lambda ctx, x: x.write(np.zeros(3, np.int32)), ValueError, "shape"),
        (lambda ctx, x: ctx.fill(x, 1.5), TypeError, "1.5"),
        (lambda ctx, x: ctx.fill(x, 2**31), ValueError, "does not fit"),
        (lambda ctx, x: x[::2], ValueError, "step"),
        (lambda ctx, x: x[[0, 1]], TypeError, "gather"),
        (lambda ctx, x: x + np.zeros(4), TypeError, "ctx.buffer"),
        (lambda ctx, x: x + x[:3], ValueError, "shapes"),
        (lambda ctx, x: bool(x > 1), TypeError, "truth"),
        (lambda ctx, x: x.__itruediv__(2), TypeError, "float64"),
        (lambda ctx, x: wc.store(x * 0.5, out=x), TypeError, "astype"),
        (lambda ctx, x: wc.copy_if(x, "x > 1", outt=x), TypeError, "outt"),
        (lambda ctx, x: ctx.launch("name", 4, x), TypeError, "the kernel is"),
        (lambda ctx, x: wc.sort(x + 1), TypeError, "lazy"),
        (lambda ctx, x: np.asarray(x, copy=False), ValueError, "copy"),
    ],
)
def test_what_is_not_supported_is_refused_with_its_cause(ctx, call, error, cause):
    x = ctx.buffer(np.arange(4, dtype=np.int32))
    with pytest.raises(error, match=cause):
        call(ctx, x)
    assert_array_equal(x, [0, 1, 2, 3])
