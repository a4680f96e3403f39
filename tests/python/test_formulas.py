"""Formulas beside NumPy: the same types, and the same values, NaN and all."""

import itertools
import operator
import os

import numpy as np
import pytest
import wavecl as wc
from numpy.testing import assert_allclose, assert_array_equal
from wavecl._ufuncs import REAL_FUNCTIONS, TEXTS

DTYPES = [
    np.dtype(name)
    for name in [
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
    ]
]
# OpenCL lets these be off by a few units in the last place.
INEXACT = {*REAL_FUNCTIONS, np.power, np.arctan2, np.hypot} - {np.fabs, np.rint, np.sqrt}
EXACT = [function for function in TEXTS if function not in INEXACT]
SEED = int(os.environ.get("WAVECL_TEST_SEED", "1"))
WHOLE_MATRIX = "WAVECL_TEST_MATRIX" in os.environ
pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")


def awkward(dtype, rng, n=400):
    """Random numbers, among them all that a type has at its edges."""
    if dtype.kind == "b":
        return rng.integers(0, 2, n).astype(bool)
    if dtype.kind == "f":
        edges = [0.0, -0.0, 1, -1, 0.5, -2.5, 3, np.inf, -np.inf, np.nan, np.finfo(dtype).max]
        usual = rng.normal(0, 20, n)
    else:
        limits = np.iinfo(dtype)
        edges = [0, 1, 2, 7, 8 * dtype.itemsize, limits.min, limits.max, -1 if limits.min else 3]
        usual = rng.integers(limits.min, limits.max, n, dtype) >> rng.integers(0, 8 * dtype.itemsize, n).astype(dtype)
    return np.where(rng.random(n) < 0.5, rng.choice(np.array(edges, dtype), n), usual.astype(dtype))


def evaluate_together(formulas):
    """One kernel for all, since building takes far longer than running."""
    record = np.dtype([(f"r{k}", "f4" if each.dtype == np.float16 else each.dtype) for k, each in enumerate(formulas)])
    names = dict(zip(record.names, formulas))
    values = wc.lazy("(T){" + ", ".join(names) + "}", formulas[0].size, dtype=record, **names).read()
    return [values[name].astype(each.dtype) for name, each in names.items()]


def check_all(cases, tolerance=0):
    for first in range(0, len(cases), 16):
        batch = cases[first : first + 16]
        for got, (text, _, expected) in zip(evaluate_together([case[1] for case in batch]), batch):
            assert got.dtype == expected.dtype, text
            if tolerance and got.dtype.kind == "f":
                limits = np.finfo(got.dtype)
                assert_allclose(got, expected, rtol=tolerance * limits.eps, atol=limits.tiny, err_msg=text)
            else:
                assert_array_equal(got, expected, err_msg=text)


def cases_of(ctx, rng, functions, dtypes):
    cases = []
    for dtype in dtypes:
        arrays = [awkward(dtype, rng), awkward(dtype, rng)]
        for function in functions:
            operands = arrays[: function.nin]
            if function is np.power and dtype.kind == "i":
                operands[1] = operands[1] & 63
            if function is np.reciprocal and dtype.kind != "f":
                continue
            try:
                expected = function(*operands)
            except TypeError:
                with pytest.raises(TypeError):
                    function(*map(ctx.buffer, operands))
                continue
            cases.append((f"{function.__name__} of {dtype}", function(*map(ctx.buffer, operands)), expected))
    return cases


def test_each_exact_function_on_each_type(ctx, rng):
    some = [dtype for dtype in DTYPES if dtype.name in ("bool", "int8", "uint16", "int64", "float32")]
    check_all(cases_of(ctx, rng, EXACT, DTYPES if WHOLE_MATRIX else some))


def test_each_real_function_is_close(ctx, rng):
    functions = sorted(INEXACT, key=lambda function: function.__name__)
    check_all(cases_of(ctx, rng, functions, map(np.dtype, ["int16", "float32", "float64"])), 16)


def test_promotion_of_every_pair_and_of_scalars(ctx):
    arrays = [np.ones(2, dtype) for dtype in DTYPES]
    scalars = [True, 2, 2.5, np.int8(2), np.uint64(2), np.float32(2), np.float64(2), np.array(2, np.int16)]
    for a, b in [*itertools.product(arrays, arrays + scalars), *itertools.product(scalars, arrays)]:
        ours = [ctx.buffer(each) if np.ndim(each) else each for each in (a, b)]
        for function in (operator.add, operator.truediv, operator.floordiv, operator.lt, np.maximum):
            assert function(*ours).dtype == function(a, b).dtype, (function, a, b)
        assert wc.where(ctx.buffer(arrays[0]), *ours).dtype == np.where(arrays[0], a, b).dtype


def test_random_formulas(ctx):
    rng = np.random.default_rng(SEED)
    leaves = [(str(dtype), ctx.buffer(array), array) for dtype in DTYPES for array in [awkward(dtype, rng)]]
    # The sign of a zero or of NaN is NumPy's to choose in some functions, so none that shows it follows another.
    showing = (np.signbit, np.copysign, np.floor_divide, np.divide, np.reciprocal)
    functions = [function for function in EXACT if function not in showing]

    def grow(depth):
        if depth == 0:
            return leaves[rng.integers(len(leaves))]
        function = functions[rng.integers(len(functions))]
        parts = [grow(depth - 1)]
        if function.nin == 2:
            scalar = [int(rng.integers(0, 9)), float(rng.normal()), np.int16(-3)][rng.integers(3)]
            parts.insert(
                rng.integers(2), (repr(scalar), scalar, scalar) if rng.random() < 0.3 else grow(rng.integers(depth))
            )
        texts, ours, theirs = zip(*parts)
        try:
            expected = function(*theirs)
        except TypeError:
            return grow(depth)
        return f"{function.__name__}({', '.join(texts)})", function(*ours), expected

    check_all([grow(3) for _ in range(480 if WHOLE_MATRIX else 96)])


def test_operators_comparisons_beyond_a_type_and_conversions(ctx, rng):
    arrays = [awkward(np.dtype(name), rng) for name in ("int64", "uint64", "uint8", "float64")]
    arrays[3][:2] = 1 + 2.0**-11 + 2.0**-40, 2049.0000001
    formulas = [
        lambda s, u, b, d: (s < u) ^ (u <= s) ^ (s == u),
        lambda s, u, b, d: (b > -1) & (b < 300) & (2**70 > s) & (u != -5),
        lambda s, u, b, d: (5 - b) * (200 // b) % 7 + (1 << b) + (b >> 1 | 3) + ~b + -b + +b,
        lambda s, u, b, d: abs(d) ** 2 - 2**b,
        lambda s, u, b, d: d.astype(np.float16),
        lambda s, u, b, d: d.astype(bool),
        lambda s, u, b, d: s.astype(np.int8),
        lambda s, u, b, d: u.astype(np.float32),
    ]
    s, _, b, d = buffers = list(map(ctx.buffer, arrays))
    cases = [(str(k), formula(*buffers), formula(*arrays)) for k, formula in enumerate(formulas)]
    cases.append(("where", wc.where(d, b, -0.5), np.where(arrays[3], arrays[2], -0.5)))
    cases.append(("clip", wc.clip(d, -1, 2.5), np.clip(arrays[3], -1, 2.5)))
    check_all(cases)
    with pytest.raises(OverflowError):
        b + 300
    with pytest.raises(ValueError, match="negative"):
        s**-1
    with pytest.raises(TypeError, match="gcd"):
        np.gcd(s, s)


def test_a_formula_is_one_kernel_and_a_new_scalar_builds_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("WAVECL_CACHE_LIMIT", raising=False)
    ctx = wc.Context(record_graph=True, cache_dir=tmp_path)
    array = np.arange(1, 1000, dtype=np.float32)
    x = ctx.buffer(array)
    built = []
    for scale in (2, 0.5, -3):
        y = wc.lazy(x)
        for _ in range(30):
            y = wc.maximum(y, x * scale)
        assert_array_equal(wc.store(y), np.maximum(array, array * scale))
        built.append(sorted(path for path in tmp_path.rglob("*") if path.is_file()))
    assert [node.kind for node in ctx.graph().nodes].count("kernel") == 3
    assert built[0] and built[0] == built[2]


def test_keywords_bind_names(ctx):
    array = np.arange(10, dtype=np.float32)
    x = ctx.buffer(array)
    assert wc.reduce(wc.lazy("x > t", x, dtype=np.int64, t=0.5)) == 9
    assert wc.reduce(wc.lazy("a * b", x, x)) == array @ array
    mixed = wc.lazy(
        "twice(table[n - 1 - i]) + own + later",
        10,
        dtype="f4",
        table=x,
        own=wc.each(x),
        later=x + 1,
        n=10,
        code="float twice(float v) { return 2 * v; }",
    )
    assert_array_equal(mixed, 2 * array[::-1] + 2 * array + 1)
    # A float of Python's has the operands' precision, and an integer their type.
    assert_array_equal(wc.lazy("x * k", x, k=0.1), array * 0.1)
    assert_array_equal(wc.lazy("min(x, k)", x.astype(np.uint32), k=4), np.minimum(array, 4))
    assert wc.reduce(wc.lazy("i", (2, 3), dtype=np.int32), context=ctx) == 15
    with pytest.raises(wc.BuildError, match="nonsense"):
        wc.lazy("nonsense", x).read()
