"""WaveCL runs OpenCL kernels and parallel algorithms on NumPy's arrays.

    ctx = wavecl.Context()
    x = ctx.buffer(numpy.arange(1000, dtype=numpy.float32))
    total = wavecl.reduce(wavecl.sqrt(x) * 2 + 1)

An algorithm takes buffers, their slices, lazy inputs and PyOpenCL's arrays, and runs in their `context`. It waits only if
it returns a value, or an array whose length it has to find. Given `count`, a buffer of uint64, it leaves that length
there instead, and returns a Counted. Without `out` it makes its output. It follows the events in `after`.

An expression is OpenCL C. It may use the functions that `code` declares, and the names that other keywords bind: a
number, a buffer as a table, a lazy input, or each(buffer) for the element at each position.
"""

try:
    from . import _core
except ImportError as error:
    if "libOpenCL" not in str(error):
        raise
    raise ImportError(
        "WaveCL needs an OpenCL driver, and not even a loader was found. "
        "To run on the CPU, install PoCL: apt-get install pocl-opencl-icd ocl-icd-libopencl1."
    ) from error

from ._algorithms import (
    argmax,
    argmin,
    copy_if,
    exclusive_scan,
    inclusive_scan,
    partition,
    quicksort,
    reduce,
    reduce_axis,
    reverse,
    sliding_mean,
    sliding_sum,
    sort,
    sort_by_key,
    stencil,
    store,
    transform,
)
from ._arrays import (
    argsort,
    find_if,
    for_each,
    gather,
    remove_if,
    scatter,
    stable_sort,
    stable_sort_by_key,
    unique_by_key,
    zip,
)
from ._call import Operation, Segments, each, update
from ._context import Context, Range, counted, groups, local, local_per_item, local_tile, read, read_write, write
from ._core import Command, Device, Event, Graph, Kernel, Local, Plan, Program, Trial, TuneResult, devices, version
from ._errors import (
    ArgumentError,
    BuildError,
    CommandError,
    DeviceError,
    DriverError,
    Error,
    OutOfMemoryError,
    WaveCLWarning,
)
from ._formulas import ceil, clip, cos, exp, floor, isnan, lazy, log, maximum, minimum, sin, sqrt, sum, tan, tanh, where
from ._inputs import Buffer, Counted, Input, Lazy
from ._keyed import by_key, by_length, by_offsets, histogram, reduce_by_index, reduce_by_key, reduce_segments, unique
from ._sorted import lower_bound, merge, merge_by_key, set_difference, set_intersection, set_union, top_k, upper_bound
from ._tuning import load_tunings, save_tunings, tune, tune_algorithms, tuned_parameters
from ._types import declaration_of, vector

__version__ = _core.version()

__all__ = [
    "ArgumentError",
    "Buffer",
    "BuildError",
    "Command",
    "CommandError",
    "Context",
    "Counted",
    "Device",
    "DeviceError",
    "DriverError",
    "Error",
    "Event",
    "Graph",
    "Input",
    "Kernel",
    "Lazy",
    "Local",
    "Operation",
    "OutOfMemoryError",
    "Plan",
    "Program",
    "Range",
    "Segments",
    "Trial",
    "TuneResult",
    "WaveCLWarning",
    "argmax",
    "argmin",
    "argsort",
    "by_key",
    "by_length",
    "by_offsets",
    "ceil",
    "clip",
    "copy_if",
    "cos",
    "counted",
    "declaration_of",
    "devices",
    "each",
    "exclusive_scan",
    "exp",
    "find_if",
    "floor",
    "for_each",
    "gather",
    "groups",
    "histogram",
    "inclusive_scan",
    "isnan",
    "lazy",
    "load_tunings",
    "local",
    "local_per_item",
    "local_tile",
    "log",
    "lower_bound",
    "maximum",
    "merge",
    "merge_by_key",
    "minimum",
    "partition",
    "quicksort",
    "read",
    "read_write",
    "reduce",
    "reduce_axis",
    "reduce_by_index",
    "reduce_by_key",
    "reduce_segments",
    "remove_if",
    "reverse",
    "save_tunings",
    "scatter",
    "set_difference",
    "set_intersection",
    "set_union",
    "sin",
    "sliding_mean",
    "sliding_sum",
    "sort",
    "sort_by_key",
    "sqrt",
    "stable_sort",
    "stable_sort_by_key",
    "stencil",
    "store",
    "sum",
    "tan",
    "tanh",
    "top_k",
    "transform",
    "tune",
    "tune_algorithms",
    "tuned_parameters",
    "unique",
    "unique_by_key",
    "update",
    "upper_bound",
    "vector",
    "version",
    "where",
    "write",
    "zip",
]
