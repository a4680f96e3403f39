"""What WaveCL raises and warns of. Each message names the cause and the remedy."""

import sys
import warnings


class Error(RuntimeError):
    """The base of all that WaveCL itself raises."""


class DeviceError(Error):
    """No device exists or matches, or the device lacks a feature."""


class BuildError(Error):
    """A source or an expression cannot be read, or does not compile."""


class ArgumentError(Error, ValueError):
    """A call was refused before it changed anything."""


class OutOfMemoryError(Error, MemoryError):
    """Host or device memory ran out, even after the pool was released."""


class DriverError(Error):
    """An OpenCL call failed."""


class CommandError(Error):
    """A command failed after it was accepted."""


class WaveCLWarning(RuntimeWarning):
    """The category of WaveCL's warnings."""


def warn(text: bytes) -> None:
    """Warns in the name of the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == "wavecl":
        level, frame = level + 1, frame.f_back
    warnings.warn(text.decode(errors="backslashreplace"), WaveCLWarning, stacklevel=level)
