"""PyOpenCL's array arithmetic alone, in which each operation is a kernel with a loop over the whole array."""

from typing import Any

from application import measure, need, sized

np = need("numpy")
cl = need("pyopencl")
arrays = need("pyopencl.array")

queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
count = sized(1 << 14, 10**7, 10**8)
random = np.random.default_rng(1)
x, y = (arrays.to_device(queue, random.random(count, np.float32)) for _ in range(2))


def step() -> list[Any]:
    z = (x * y + np.float32(2) * x - y) / (y + np.float32(1))
    return [z[-1000:].get()]


measure(step, sized(3, 4, 100))
