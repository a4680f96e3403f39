"""What the applications of `wavecl bench programs` share. Like the C programs, they know nothing of WaveCL."""

import hashlib
import importlib
import importlib.util
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any


def need(name: str) -> Any:
    """Import a module, or end with the status that stands for a skip."""
    package = name.split(".")[0]
    if importlib.util.find_spec(package) is None:
        print(f"the Python package {package} is missing", file=sys.stderr)
        sys.exit(77)
    return importlib.import_module(name)


def sized(small: int, on_cpu: int, on_gpu: int) -> int:
    """Choose by the one argument, which is `small`, `cpu` or `gpu`."""
    return {"small": small, "cpu": on_cpu, "gpu": on_gpu}[sys.argv[1]]


def measure(step: Callable[[], Sequence[Any]], rounds: int) -> None:
    """Time the steps after the first, which compiles, and print a digest of the arrays that the last one gives."""
    arrays = step()
    start = time.perf_counter()
    for _ in range(rounds):
        arrays = step()
    print(f"loop {time.perf_counter() - start:.9f}")
    print("result", hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16])
