import json

import numpy as np
import pytest
import wavecl as wc
from numpy.testing import assert_array_equal

SOURCE = """
#ifndef SCALE
#define SCALE 1
#endif
kernel void saxpy(global const float* x, global float* y, float a) { y[get_global_id(0)] += SCALE * a * x[get_global_id(0)]; }
kernel void ids(global int* out, int width) { out[get_global_id(1) * width + get_global_id(0)] = 100 * get_global_id(1) + get_global_id(0); }
kernel void flip(global int* data, local int* tile) {
  tile[get_local_id(0)] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
kernel void takes(global long* out, global const int* none, ulong big, char small, int2 pair) {
  out[0] = none == 0, out[1] = big >> 62, out[2] = small, out[3] = pair.y;
}
"""


@pytest.fixture(scope="module")
def program(ctx):
    return ctx.compile(SOURCE)


def test_a_file_with_defines(ctx, tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    saxpy = ctx.load(tmp_path / "k.cl", defines={"SCALE": 2}).kernel("saxpy")
    x, y = ctx.buffer(np.ones(1001, np.float32)), ctx.buffer(1001, np.float32)
    ctx.launch(saxpy, 1001, x, y, 3.0)
    ctx.launch(saxpy, np.int64(1000), x[1:], y[1:], np.float32(1), defines={"SCALE": np.float32(0.25)})
    assert_array_equal(y, [6] + [6.25] * 1000)
    assert "saxpy(global const float* x" in repr(saxpy) and "flip" in repr(saxpy.program)


def test_sizes_and_local_memory(ctx, program):
    out = ctx.buffer((3, 5), np.int32)
    ctx.launch(program.kernel("ids"), (4, 2), out, 5, offset=(1, 1))
    assert_array_equal(out, [[0] * 5, [0, 101, 102, 103, 104], [0, 201, 202, 203, 204]])
    data, flip = ctx.buffer(np.arange(32, dtype=np.int32)), program.kernel("flip")
    ctx.launch(flip, wc.groups(4), data, wc.local(np.int32, 8), local=8)
    assert_array_equal(data, np.arange(32).reshape(4, 8)[:, ::-1].ravel())
    plan = ctx.plan(flip, 32, wc.local_per_item(np.int32), local=8)
    assert (plan.group, plan.groups, plan.local_bytes >= 32) == ([8], [4], True)
    ctx.launch(flip, plan, wc.read_write(data), wc.local_per_item(np.int32))
    assert_array_equal(data, np.arange(32))


def test_kinds_of_argument(ctx, program):
    out, takes = ctx.buffer(4, np.int64), program.kernel("takes")
    pair = np.array((1, 2), wc.vector(np.int32, 2))
    ctx.launch(takes, 1, wc.write(out), None, 2**64 - 1, np.int64(-3), pair)
    assert_array_equal(out, [1, 3, -3, 2])
    for arguments, error in [
        ((out, None, 1, 300, pair), wc.ArgumentError),
        ((out, None, 2**64, 1, pair), wc.ArgumentError),
        ((out, None, 1.5, 1, pair), wc.ArgumentError),
        ((out, out, 1, 1, pair), wc.ArgumentError),
        ((out,), wc.ArgumentError),
        ((np.zeros(4, np.int64), None, 1, 1, pair), TypeError),
        ((out + 1, None, 1, 1, pair), TypeError),
        ((out, None, "1", 1, pair), TypeError),
    ]:
        with pytest.raises(error):
            ctx.launch(takes, 1, *arguments)


def test_errors_are_exceptions_and_warnings_are_warnings(ctx):
    with pytest.raises(wc.BuildError, match="undeclared"):
        ctx.compile("kernel void k() { x = 1; }")
    with pytest.raises(wc.DeviceError):
        wc.Context("no such device")
    keys = ctx.buffer(np.arange(9, dtype=np.int32))
    with pytest.raises(wc.CommandError, match="offset"):
        wc.reduce_segments(keys, wc.by_offsets(ctx.buffer(np.array([0, 5, 2])))).read()
    sized = ctx.compile("kernel void k(global int* x) { x[get_global_id(0)] = get_global_size(0); }").kernel("k")
    prime = 16411
    with pytest.warns(wc.WaveCLWarning, match="which is slow") as caught:
        ctx.launch(sized, prime, ctx.buffer(prime, np.int32))
    assert caught[0].filename == __file__


def test_events_graphs_and_traces(tmp_path):
    ctx = wc.Context(trace=tmp_path / "trace.json")
    saxpy = ctx.compile(SOURCE).kernel("saxpy")
    x, y = ctx.buffer(np.ones(99, np.float32)), ctx.buffer(np.ones(99, np.float32))
    first = ctx.fill(ctx.buffer(5, np.int8), 1)
    last = ctx.launch(saxpy, 99, x, y, 2, after=first)
    assert last.duration() > 0 and last.done() and first.done()
    nodes = ctx.graph().nodes
    assert "fill" in [nodes[k].kind for node in nodes if node.name == "saxpy" for k in node.after]
    del ctx, x, y, saxpy, first, last
    assert "saxpy" in [event.get("name") for event in json.loads((tmp_path / "trace.json").read_text())["traceEvents"]]


def test_the_tuner(tmp_path):
    ctx = wc.Context(cache_dir=tmp_path / "cache", adapt="off")
    source = "kernel void k(global int* v, int n) { for (int j = 0; j < STEP; ++j) v[get_global_id(0) * STEP + j] += n + (STEP == 4); }"
    kernel, data, seen = ctx.compile(source, defines={"STEP": 1}).kernel("k"), ctx.buffer(4096, np.int32), []
    result = wc.tune(
        ctx,
        kernel,
        lambda c: 4096 // c["STEP"],
        data,
        lambda c: 7,
        local=64,
        parameters={"STEP": [1, 2, 4, 8]},
        constraint=lambda c: c["STEP"] < 8,
        progress=lambda trial, made, most: seen.append(trial),
    )
    assert {trial.parameters["STEP"]: trial.outcome for trial in result.trials} == {
        1: "correct",
        2: "correct",
        4: "wrong",
    }
    assert len(seen) == 3 and not data.read().any()
    wc.save_tunings(ctx, tmp_path / "tunings.json")
    other = wc.Context(cache_dir=tmp_path / "other")
    wc.load_tunings(other, tmp_path / "tunings.json")
    assert (
        wc.tuned_parameters(other, other.compile(source, defines={"STEP": 1}).kernel("k"), 4096)
        == result.best.parameters
    )
    with pytest.raises(ZeroDivisionError):
        wc.tune(ctx, kernel, 4096, data, 7, parameters={"STEP": [1]}, progress=lambda *_: 1 / 0)
    assert list(wc.tune_algorithms(ctx, "reverse", max_trials=1, store=False)) == ["reverse"]
