"""PyOpenCL: array arithmetic with its temporaries, a reduction, a scan, and a kernel of the program's own."""

from typing import Any

from application import measure, need, sized

np = need("numpy")
cl = need("pyopencl")
arrays = need("pyopencl.array")
maths = need("pyopencl.clmath")

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
count = sized(1 << 14, 1 << 20, 1 << 24)
prices = np.random.default_rng(1).uniform(10, 100, count).astype(np.float32)
smooth = cl.Kernel(
    cl.Program(
        queue.context,
        """kernel void smooth(global const float* in, global float* out, int count, int reach) {
          int i = get_global_id(0);
          out[i] = 0;
          for (int k = -reach; k <= reach; k++) out[i] += in[clamp(i + k, 0, count - 1)];
        }""",
    ).build(),
    "smooth",
)


def step() -> list[Any]:
    price = arrays.to_device(queue, prices)
    returns = maths.log(price / np.float32(50)) * np.float32(0.3) + np.float32(0.02)
    window = arrays.empty_like(returns)
    smooth(queue, (count,), None, returns.data, window.data, np.int32(count), np.int32(8))
    value = price * maths.exp(window / np.float32(17)) - price
    gains = arrays.cumsum((value > 0).astype(np.int32))
    return [value.get(), arrays.dot(value, value).get(), gains[-1:].get()]


measure(step, sized(3, 10, 20))
