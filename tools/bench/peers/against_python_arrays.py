"""against_python_arrays.py [MOST_BITS]: sets the Python package beside PyOpenCL's arrays, and CuPy's if it is installed.

Each time is the median of calls that take turns, from the call to the end of the device's work. Every library makes
its own outputs, as its users would, and PyOpenCL has a memory pool. Results are compared with NumPy's.
"""

import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.algorithm
import pyopencl.array as cla
import pyopencl.scan
import pyopencl.tools
import wavecl as wc
from pyopencl import clmath


@dataclass
class Way:
    run: Callable[[], Any]
    finish: Callable[[], Any]
    read: Callable[[Any], Any]


def race(
    name: str, size: int, ways: dict[str, Way], expected: Any, tolerance: float = 0, per: int = 1
) -> dict[str, float]:
    times: dict[str, list[float]] = {library: [] for library in ways}
    for library, way in ways.items():
        np.testing.assert_allclose(way.read(way.run()), expected, tolerance, err_msg=f"{name} of {library}")
    end = time.perf_counter() + 2
    while len(times["WaveCL"]) < 5 or (len(times["WaveCL"]) < 101 and time.perf_counter() < end):
        for library, way in ways.items():
            # A card takes long to turn from one library's context to another's, so the first call does not count.
            if min(times[library], default=0) < 0.05:
                way.run()
                way.finish()
            start = time.perf_counter()
            way.run()
            way.finish()
            times[library].append((time.perf_counter() - start) / per)
    ours, *peers = ((library, statistics.median(sample)) for library, sample in times.items())
    ratios = {library: seconds / ours[1] for library, seconds in peers}
    print(
        f"{name:10} {size:>10} {ours[1] * 1e3:10.4f} ms ",
        *(f"{ratio:7.2f}x {library}" for library, ratio in ratios.items()),
        flush=True,
    )
    return ratios


def call_prices(math: Any, spot: Any, strike: Any, years: Any) -> Any:
    """Black and Scholes, with a logistic curve for the normal distribution: 22 operations."""
    rate, volatility, slope = np.float32(0.02), np.float32(0.3), np.float32(-1.702)
    spread = math.sqrt(years) * volatility
    upper = (math.log(spot / strike) + years * (rate + volatility * volatility / 2)) / spread
    lower = upper - spread
    one = np.float32(1)
    return spot * (one / (math.exp(upper * slope) + one)) - strike * math.exp(years * -rate) * (
        one / (math.exp(lower * slope) + one)
    )


class Bench:
    def __init__(self) -> None:
        self.ctx = wc.Context()
        device = next(d for p in cl.get_platforms() for d in p.get_devices() if d.name.strip() == self.ctx.device.name)
        self.queue = cl.CommandQueue(cl.Context([device]))
        self.pool = pyopencl.tools.MemoryPool(pyopencl.tools.ImmediateAllocator(self.queue))
        has_cupy = self.ctx.device.vendor == "nvidia" and importlib.util.find_spec("cupy")
        self.cupy: Any = importlib.import_module("cupy") if has_cupy else None
        self.rng = np.random.default_rng(1)
        print(f"{self.ctx.device.name}. A ratio above 1 means that WaveCL is faster.")

    def ways(
        self, ours: Callable[..., Any], opencl: Callable[..., Any], cuda: Callable[..., Any] | None, *arrays: Any
    ) -> dict[str, Way]:
        def fetch(result: Any) -> Any:
            return result.get() if hasattr(result, "get") else result

        own = [self.ctx.buffer(array) for array in arrays]
        theirs = [cla.to_device(self.queue, array, allocator=self.pool) for array in arrays]
        ways = {
            "WaveCL": Way(lambda: ours(*own), self.ctx.finish, np.asarray),
            "PyOpenCL": Way(lambda: opencl(*theirs), self.queue.finish, fetch),
        }
        if self.cupy and cuda:
            copies = [self.cupy.asarray(array) for array in arrays]
            ways["CuPy"] = Way(lambda: cuda(*copies), self.cupy.cuda.runtime.deviceSynchronize, fetch)
        return ways

    def pricing(self, n: int) -> None:
        arrays = [self.rng.uniform(low, high, n).astype(np.float32) for low, high in ((5, 30), (1, 100), (0.25, 10))]
        ways = self.ways(
            lambda *a: wc.reduce(call_prices(wc, *a)),
            lambda *a: cla.sum(call_prices(clmath, *a)).get(),
            lambda *a: call_prices(self.cupy, *a).sum().get(),
            *arrays,
        )
        race("pricing", n, ways, call_prices(np, *arrays).sum(dtype=np.float64), 1e-4)

    def algorithms(self, most_bits: int) -> None:
        scan = pyopencl.scan.InclusiveScanKernel(self.queue.context, np.uint32, "a + b", neutral="0")
        sort = pyopencl.algorithm.RadixSort(
            self.queue.context, "uint* keys", key_expr="keys[i]", sort_arg_names=["keys"]
        )

        def sorted_copy(x: wc.Buffer) -> wc.Buffer:
            copy = wc.store(x)
            wc.sort(copy)
            return copy

        def kept(x: Any) -> Any:
            out, count, _ = pyopencl.algorithm.copy_if(x, "ary[i] < 0x80000000")
            return out[: int(count.get())]

        cells: dict[str, tuple[Any, Any, Any]] = {
            "reduce": (wc.reduce, lambda x: cla.sum(x, np.uint32).get(), lambda x: x.sum(dtype=np.uint32).item()),
            "scan": (
                wc.inclusive_scan,
                lambda x: scan(x, cla.empty_like(x), allocator=self.pool),
                lambda x: x.cumsum(dtype=np.uint32),
            ),
            "copy_if": (lambda x: wc.copy_if(x, "x < 0x80000000"), kept, lambda x: x[x < 2**31]),
            "sort": (
                sorted_copy,
                lambda x: sort(x, allocator=self.pool)[0][0],
                lambda x: (self.cupy if hasattr(x, "get") else np).sort(x),
            ),
        }
        ratios = []
        for bits in range(16, most_bits + 1, 2):
            array = self.rng.integers(0, 2**32, 2**bits, np.uint32)
            for name, (ours, opencl, as_numpy) in cells.items():
                ratios.append(race(name, array.size, self.ways(ours, opencl, as_numpy, array), as_numpy(array)))
        for library in ratios[0]:
            column = [cell[library] for cell in ratios]
            print(
                f"Beside {library}: {statistics.geometric_mean(column):.2f}x in the geometric mean, and {min(column):.2f}x at worst."
            )

    def launches(self, batch: int = 200) -> None:
        source = "kernel void axpy(global const float* x, global float* y, float a) { y[get_global_id(0)] = a * x[get_global_id(0)]; }"
        own, theirs = self.ctx.compile(source).kernel("axpy"), cl.Program(self.queue.context, source).build().axpy
        theirs.set_scalar_arg_dtypes([None, None, np.float32])

        def ours(x: wc.Buffer, y: wc.Buffer) -> wc.Buffer:
            for _ in range(batch):
                self.ctx.launch(own, 256, x, y, 3.0)
            return y

        def opencl(x: Any, y: Any) -> Any:
            source, target = x.data, y.data
            for _ in range(batch):
                theirs(self.queue, (256,), None, source, target, 3.0)
            return y

        ones = np.ones(256, np.float32)
        race("a launch", 256, self.ways(ours, opencl, None, ones, ones), 3 * ones, per=batch)


def main() -> None:
    bench = Bench()
    bench.launches()
    bench.pricing(2**24)
    bench.algorithms(int(sys.argv[1]) if len(sys.argv) > 1 else 26)


if __name__ == "__main__":
    main()
