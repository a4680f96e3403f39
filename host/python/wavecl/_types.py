"""NumPy's types as a device has them."""

import functools
import hashlib
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core

WIDTHS = (2, 3, 4, 8, 16)


@dataclass(frozen=True, slots=True, eq=False)
class ElementType:
    given: np.dtype[Any]
    stored: np.dtype[Any]  # With the device's byte order and padding.
    alignment: int
    element: _core.Element

    def bytes_of(self, array: NDArray[Any]) -> NDArray[np.uint8]:
        """The array as the device lays it out. It is copied only where it differs."""
        plain = np.ascontiguousarray(array, self.stored).reshape(-1).view(np.uint8)
        # A view of other bytes can give a bool any value, and kernels know only two.
        return plain.astype(bool).view(np.uint8) if self.stored.kind == "b" else plain

    def value(self, given: object, what: str) -> _core.Value:
        """One element. A number may be rounded to a float, but is never cut to an integer."""
        kind = self.stored.kind if not is_vector(self.stored) else self.stored[0].kind
        if isinstance(given, np.generic) and given.dtype.kind != "V":
            given = given.item()
        is_number = isinstance(given, int) or (isinstance(given, float) and kind == "f")
        fits = isinstance(given, (tuple, np.void)) if kind == "V" else is_number
        if not (fits or (self.stored.kind == "V" and isinstance(given, (tuple, np.void)))):
            raise TypeError(f"{what} is {given!r}, which is no {self.given}. Pass a value of that type.")
        try:
            if kind == "b" and given not in (0, 1):
                raise OverflowError
            return _core.Value(self.element, np.array(given, self.stored).tobytes())
        except OverflowError:
            raise ValueError(f"{what} is {given!r}, which does not fit {self.given}. Use a wider type.") from None


def vector(base: DTypeLike, width: int) -> np.dtype[Any]:
    """The dtype of an OpenCL vector, such as float4. Its lanes are s0, s1 and so on, or x, y, z and w.

    PyOpenCL's vector types serve as well.
    """
    lane = np.dtype(base)
    if width not in WIDTHS or lane.kind not in "iuf" or lane == np.float16:
        raise ValueError(
            f"There is no vector of {width} {lane}. Pass integers, float32 or float64, and one of {WIDTHS}."
        )
    names = [f"s{k}" for k in range(width)] + ["padding0"] * (width == 3)
    titles = [*"xyzw"[:width], *[None] * 12][: len(names)]
    return np.dtype({"names": names, "formats": [lane] * len(names), "titles": titles})


def is_vector(dtype: np.dtype[Any]) -> bool:
    names = dtype.names or ()
    width = 3 if names[3:] == ("padding0",) else len(names)
    return (
        width in WIDTHS
        and names[:width] == tuple(f"s{k}" for k in range(width))
        and dtype[0].kind in "iuf"
        and dtype[0] != np.float16
        and all(dtype[name] == dtype[0] for name in names)
    )


def struct_of(dtype: np.dtype[Any]) -> ElementType:
    text, formats, members = "", [], []
    end, alignment = 0, 1
    for name in dtype.names or ():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"The field {name!r} cannot be a member of a struct. Rename it to an identifier of C.")
        part, shape = type_of(dtype[name].base), dtype[name].shape
        if part.stored == np.float16 or 0 in shape:
            raise TypeError(
                f"The field {name!r} is {dtype[name]}, which a struct cannot hold. Use float32, and no empty array."
            )
        offset, size = end + -end % part.alignment, part.stored.itemsize * math.prod(shape)
        text += f"{part.element.name} {name}{''.join(f'[{length}]' for length in shape)}; "
        formats.append((part.stored, shape))
        members.append((offset, size, part.element))
        end, alignment = offset + size, max(alignment, part.alignment)
    end += -end % alignment
    stored = np.dtype({"names": dtype.names, "formats": formats, "offsets": [m[0] for m in members], "itemsize": end})  # type: ignore[call-overload]
    name = "record_" + hashlib.sha256(text.encode()).hexdigest()[:12]
    return ElementType(dtype, stored, alignment, _core.Element.record(name, text, end, members))


@functools.lru_cache(maxsize=1024)
def type_of(dtype: np.dtype[Any]) -> ElementType:
    if is_vector(dtype):
        width = sum(name != "padding0" for name in dtype.names or ())
        stored = vector(dtype[0].newbyteorder("="), width)
        return ElementType(
            dtype, stored, stored.itemsize, _core.Element.numbers(stored[0].name, width, stored.itemsize)
        )
    if dtype.names:
        return struct_of(dtype)
    if dtype.kind in "biuf" and dtype.itemsize <= 8:
        stored = np.dtype(dtype.name)
        return ElementType(dtype, stored, stored.itemsize, _core.Element.numbers(stored.name, 1, stored.itemsize))
    remedies = {
        "c": "View it as wavecl.vector of two floats",
        "m": "View it as int64",
        "M": "View it as int64",
        "f": "Convert it to float64",
    }
    remedy = remedies.get(dtype.kind, "Use numbers, bool, or a structured type of those")
    raise TypeError(f"No device has elements of {dtype}. {remedy}.")


def declaration_of(dtype: DTypeLike, name: str) -> str:
    """The OpenCL C that declares a dtype under this name, for a kernel of your own or for `code`."""
    element = type_of(np.dtype(dtype)).element
    return f"{element.declaration()}typedef {element.name} {name};\n"


BOOL = type_of(np.dtype(bool))
COUNT = type_of(np.dtype(np.uint64))
POSITION = type_of(np.dtype(np.int64))
