"""The autotuner, and its stored results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._context import Context, Path, Size, Sizes, range_of
from ._pyopencl import ForeignArray

Configuration: TypeAlias = dict[str, int]


def tune(
    context: Context,
    kernel: _core.Kernel,
    size: Size | Callable[[Configuration], Size],
    *arguments: object,
    parameters: Mapping[str, Sequence[int]] | None = None,
    constraint: Callable[[Configuration], bool] | None = None,
    local: Sizes | Callable[[Configuration], Sizes] | None = None,
    padded: bool = False,
    budget: float = 60,
    max_trials: int | None = None,
    tolerance: float = 1e-4,
    store: bool = True,
    progress: Callable[[_core.Trial, int, int], None] | None = None,
) -> _core.TuneResult:
    """Searches for the fastest correct group size and values of the defines in `parameters`, on copies of the data.

    The size, `local` and any argument may be a function of the configuration. No trial starts after `budget` seconds.
    Later launches use the group that it stores, and tuned_parameters gives the defines.
    """

    def launch_for(configuration: Mapping[str, int]) -> tuple[_core.Range, tuple[Any, ...]]:
        def given(value: Any) -> Any:
            return value(configuration) if callable(value) else value

        foreign: list[ForeignArray] = []
        converted = context._arguments([given(argument) for argument in arguments], foreign)
        for event in context._order((), foreign):
            event.wait()
        return range_of(given(size), given(local), None, padded)._range, converted

    options = _core.TuneOptions(budget, max_trials, store)
    options.parameters = {name: list(values) for name, values in (parameters or {}).items()}
    options.tolerance = tolerance
    if constraint is not None:
        options.constraint = lambda configuration: bool(constraint(dict(configuration)))
    return _core.tune(context._core, kernel, launch_for, options, progress)


def tuned_parameters(context: Context, kernel: _core.Kernel, size: Size) -> Configuration | None:
    """The defines that were tuned for this kernel, device and size. Pass them to launch as `defines`."""
    return _core.tuned_parameters(context._core, kernel, range_of(size, None, None, False)._range)


def tune_algorithms(
    context: Context, *names: str, budget: float = 60, max_trials: int | None = None, store: bool = True
) -> dict[str, _core.TuneResult]:
    """Tunes these built-in algorithms for the device, or all of them."""
    return _core.tune_algorithms(context._core, names, _core.TuneOptions(budget, max_trials, store))


def save_tunings(context: Context, file: Path) -> None:
    """Writes every result that the context knows to one JSON file."""
    _core.save_tunings(context._core, file)


def load_tunings(context: Context, file: Path) -> None:
    """Makes the context use the results in such a file too."""
    _core.load_tunings(context._core, file)
