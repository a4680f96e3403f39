"""PyOpenCL comes from its wheel, and so brings a loader of its own."""

import threading

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
import wavecl as wc
from numpy.testing import assert_array_equal
from pyopencl import cltypes


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


def gate(queue):
    """An event that another thread completes in a while, so that a missing wait shows."""
    event = cl.UserEvent(queue.context)
    threading.Timer(0.2, event.set_status, [cl.command_execution_status.COMPLETE]).start()
    return event


def test_arrays_are_used_in_place(queue, rng):
    host = rng.integers(0, 1000, (20, 50), np.int32)
    array = cla.to_device(queue, host)
    assert wc.reduce(array) == host.sum()
    wc.sort(array[3])
    host[3].sort()
    wc.store(wc.lazy(array) * 2, out=array)
    assert_array_equal(array.get(), 2 * host)
    assert wc.reduce(cla.to_device(queue, np.ones(3, cltypes.float4)))["w"] == 3
    with pytest.raises(ValueError, match="contiguous"):
        wc.reduce(array.T)
    with pytest.raises(ValueError, match="another OpenCL context"):
        wc.Context().buffer(array)


def test_order_holds_in_both_directions(queue):
    ctx = wc.Context(queue.context)
    add = ctx.compile("kernel void add(global int* v, int k) { v[get_global_id(0)] += k; }").kernel("add")
    times = cl.Program(queue.context, "kernel void times(global int* v) { v[get_global_id(0)] *= 3; }").build().times
    array = cla.to_device(queue, np.ones(100, np.int32))
    shared, doubled = ctx.buffer(array), wc.lazy(array) * 2
    expected = 1
    for is_slow in (False, True):
        # The array knows nothing of these launches, so only its queue orders them.
        times(queue, (100,), None, array.data, wait_for=[gate(queue)] * is_slow)
        ctx.launch(add, 100, array, 1)
        ctx.launch(add, 100, shared, 1, after=[gate(queue)] * is_slow)
        times(queue, (100,), None, array.data)
        expected = (3 * expected + 2) * 3
        assert wc.reduce(doubled) == 200 * expected
        ctx.fill(array[:1], expected, after=[gate(queue)] * is_slow)
        times(queue, (100,), None, array.data, wait_for=[gate(queue)] * is_slow)
        expected *= 3
        assert_array_equal(shared, expected)
        assert_array_equal(array.get(), expected)
