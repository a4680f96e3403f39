"""Lazy inputs: from an expression in OpenCL C, or from NumPy's operators with its promotion."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._call import Call, Operation, sources
from ._context import Context
from ._inputs import Buffer, Input, InputLike, Lazy, Operand, shape_of
from ._types import BOOL, ElementType, type_of
from ._ufuncs import COMPARISONS, HELPERS, TEXTS

# An operand's type. A number of Python's own has only its class, and takes the precision of the others.
Kind = ElementType | type


def lazy(
    expression: str | InputLike,
    /,
    *operands: InputLike | int | tuple[int, ...],
    dtype: DTypeLike | None = None,
    code: str | None = None,
    context: Context | None = None,
    **names: object,
) -> Lazy:
    """A formula that algorithms evaluate inside their own kernels.

    lazy(x) is the array itself. lazy("x * x", x) and lazy("a * b", x, y) take OpenCL C, which may also use the position
    `i`, the functions that `code` declares, and the names that other keywords bind. With a length or a shape in place of
    the operands, it has only those. The result is converted to `dtype`, by default the operands' common type.
    """
    call = Call("lazy", context)
    if not isinstance(expression, str):
        if operands or names or code is not None:
            raise TypeError("lazy: the expression comes first, as in lazy('x + 1', x).")
        array = call.input(expression)
        whole = Lazy(
            call.context,
            leaf_of(array),
            type_of(array._type.stored) if array.dtype.names is None else array._type,
            array._shape,
            call.foreign,
            array._count,
        )
        return whole if dtype is None else whole.astype(dtype)
    if len(operands) == 1 and isinstance(operands[0], (int, np.integer, tuple)):
        arrays, shape = [], shape_of(operands[0])
    else:
        arrays = [call.input(operand) for operand in operands]
        shape = common_shape("lazy", arrays)
    if dtype is not None:
        kind = type_of(np.dtype(dtype))
    elif arrays and all(array._type.stored == arrays[0]._type.stored for array in arrays):
        kind = arrays[0]._type if arrays[0].dtype.names else type_of(arrays[0]._type.stored)
    elif arrays and not any(array.dtype.names for array in arrays):
        kind = type_of(np.result_type(*(array._type.stored for array in arrays)))
    else:
        raise TypeError(f"lazy: the type of `{expression}` does not follow from its operands. Pass dtype=.")
    call.bind(expression, names, code)
    source = _core.lazy(kind.element, math.prod(shape), sources(arrays), expression, call.bindings)
    return Lazy(call.context, source, kind, shape if call.count is None else (source.size,), call.foreign, call.count)


def common_shape(name: str, arrays: list[Input]) -> tuple[int, ...]:
    if not arrays:
        raise TypeError(f"{name}: it needs an array, or a length. Pass a buffer or a lazy input.")
    for array in arrays:
        if array._shape != arrays[0]._shape:
            raise ValueError(
                f"{name}: the shapes {arrays[0]._shape} and {array._shape} differ, and nothing is broadcast. Reshape or slice one."
            )
    return arrays[0]._shape


def leaf_of(array: Input) -> _core.Source:
    if not isinstance(array, Buffer):
        return array._source
    if array._leaf is None:
        array._leaf = _core.lazy(array._type.element, 0, [array._source], "x", [])
    return array._leaf


class Step:
    """One operation of a formula, on operands called a, b and c."""

    __slots__ = ("form", "numbers", "result")

    def __init__(
        self, expression: str, operands: Sequence[ElementType], result: ElementType, code: Sequence[_core.Binding] = ()
    ) -> None:
        self.form = (result.element, expression, code, [kind.element for kind in operands])
        self.numbers = [kind.stored.type for kind in operands]
        self.result = result

    def take(self, call: Call, operands: list[Any]) -> Lazy:
        shape = common_shape(call.name, call.inputs)
        given: list[_core.Source | bytes] = []
        for operand, number in zip(operands, self.numbers):
            # NumPy raises OverflowError for an integer that does not fit.
            given.append(leaf_of(operand) if isinstance(operand, Input) else bytes(number(operand).data))
        return Lazy(call.context, _core.step(*self.form, given), self.result, shape, call.foreign, call.count)


def computed_name(kind: ElementType) -> str:
    return "float" if kind.stored == np.float16 else kind.element.name


def take_operands(call: Call, given: tuple[object, ...]) -> tuple[list[Any], tuple[Kind, ...]]:
    operands: list[Any] = []
    kinds: list[Kind] = []
    for operand in given:
        kind: Kind = type(operand)
        if isinstance(operand, Input):
            kind = call.input(operand)._type
        elif isinstance(operand, np.generic):
            kind = type_of(operand.dtype)
        elif kind is int or kind is float:
            pass
        elif isinstance(operand, (int, float)) or (isinstance(operand, np.ndarray) and operand.ndim == 0):
            operand = np.asarray(operand)[()]
            kind = type_of(operand.dtype)
        else:
            operand = call.input(operand)
            kind = operand._type
        operands.append(operand)
        kinds.append(kind)
    return operands, tuple(kinds)


def dtypes_of(name: str, kinds: tuple[Kind, ...]) -> list[np.dtype[Any] | type]:
    for kind in kinds:
        if isinstance(kind, ElementType) and kind.stored.names:
            raise TypeError(
                f"{name}: it takes numbers, and not {kind.stored}. Write an expression, as in lazy('x.member', x, dtype=...)."
            )
    return [kind.stored if isinstance(kind, ElementType) else kind for kind in kinds]


@functools.lru_cache(maxsize=4096)
def step_for(function: np.ufunc, kinds: tuple[Kind, ...]) -> Step:
    dtypes = dtypes_of(function.__name__, kinds)
    if function not in TEXTS:
        raise TypeError(f"A formula cannot use numpy.{function.__name__}. Write it in OpenCL C, with lazy.")
    is_logical = function in (np.logical_and, np.logical_or, np.logical_xor)
    loop = function.resolve_dtypes((*((np.dtype(bool),) * 2 if is_logical else dtypes), None))
    *types, result = map(type_of, loop)
    text = next((text for letters, text in TEXTS[function].items() if loop[0].kind in letters), None)
    if text is None:
        raise TypeError(f"A formula cannot use numpy.{function.__name__} on {loop[0]}. Convert that with astype.")
    if function in COMPARISONS and loop[0].kind != loop[1].kind:
        signed, fill = ("a", "-1 {} 0") if loop[0].kind == "i" else ("b", "0 {} -1")
        text = f"{signed} < 0 ? {fill.format(COMPARISONS[function])} : (ulong)a {COMPARISONS[function]} (ulong)b"
    words = {
        name: f"({'bool' if kind.stored == BOOL.stored else computed_name(kind)}){name}"
        for name, kind in zip("ab", types)
    }
    words |= {"T": computed_name(types[0]), "U": "ulong" if loop[0].itemsize == 8 else "uint"}
    code = tuple(_core.Binding.code(helper.format(**words)) for name, helper in HELPERS.items() if name in text)
    return Step(text.format(**words), types, result, code)


def apply(function: np.ufunc, *given: object) -> Lazy:
    call = Call(function.__name__, None)
    operands, kinds = take_operands(call, given)
    if int in kinds and function in COMPARISONS:
        # NumPy compares exactly with an integer that the other side's type cannot hold.
        k = 0 if type(operands[0]) is int else 1
        other = dtypes_of(call.name, kinds)[1 - k]
        if isinstance(other, np.dtype) and other.kind in "biu":
            limits = np.iinfo(np.int64 if other.kind == "b" else other)
            if not limits.min <= operands[k] <= limits.max:
                operands[k] = np.float32(np.inf if operands[k] > 0 else -np.inf)
                step = Step(f"(float)a {COMPARISONS[function]} (float)b", (type_of(operands[k].dtype),) * 2, BOOL)
                return step.take(call, operands)
    step = step_for(function, kinds)
    if (
        function is np.power
        and step.result.stored.kind in "iu"
        and not isinstance(operands[1], Input)
        and operands[1] < 0
    ):
        raise ValueError("power: an integer has no negative powers. Convert it to a float with astype.")
    return step.take(call, operands)


def convert(array: Input, dtype: np.dtype[Any]) -> Lazy:
    call = Call("astype", None)
    operands, kinds = take_operands(call, (array,))
    (stored,) = dtypes_of(call.name, kinds)
    kind = type_of(dtype)
    if kind.stored.names:
        raise TypeError(f"astype: it gives numbers, and not {dtype}. Write an expression, with lazy.")
    # Rounding to odd on the way through float32 keeps the second rounding right.
    through_float = "as_float(as_uint(convert_float_rtz(a)) | (convert_float_rtz(a) != a && a == a))"
    rounds_twice = stored == np.float64 and kind.stored == np.float16
    return Step(through_float if rounds_twice else "a", (array._type,), kind).take(call, operands)


def where(condition: Operand, yes: Operand, no: Operand) -> Lazy:
    """`yes` where the condition holds, and `no` elsewhere, in their common type."""
    call = Call("where", None)
    operands, kinds = take_operands(call, (condition, yes, no))
    kind = type_of(
        np.result_type(*(own() if isinstance(own, type) else own for own in dtypes_of(call.name, kinds)[1:]))
    )
    name = computed_name(kind)
    return Step(f"a != 0 ? ({name})b : ({name})c", (BOOL, kind, kind), kind).take(call, operands)


def clip(array: InputLike, least: Operand, greatest: Operand) -> Lazy:
    """Each element, held between two bounds. NaN stays NaN."""
    return apply(np.minimum, apply(np.maximum, array, least), greatest)


@dataclass(frozen=True, repr=False)
class Extreme(Operation):
    """An operation of the folds, in which NaN is passed over. Called, it is NumPy's function, in which NaN wins."""

    def __call__(self, first: Operand, second: Operand) -> Lazy:
        return apply(getattr(np, self._operation.name), first, second)


class Function:
    """One of NumPy's ufuncs, which also takes PyOpenCL's arrays, and gives a lazy input."""

    def __init__(self, function: np.ufunc) -> None:
        self._function = function
        self.__doc__ = f"numpy.{function.__name__}, as a lazy input."

    def __call__(self, *operands: Operand) -> Lazy:
        if len(operands) != self._function.nin:
            raise TypeError(
                f"{self._function.__name__} takes {self._function.nin} operands, and was given {len(operands)}."
            )
        return apply(self._function, *operands)

    def __repr__(self) -> str:
        return f"wavecl.{self._function.__name__}"


sum = Operation(_core.Operation.sum)
minimum, maximum = Extreme(_core.Operation.minimum), Extreme(_core.Operation.maximum)
sqrt, exp, log = Function(np.sqrt), Function(np.exp), Function(np.log)
sin, cos, tan, tanh = Function(np.sin), Function(np.cos), Function(np.tan), Function(np.tanh)
floor, ceil, isnan = Function(np.floor), Function(np.ceil), Function(np.isnan)
