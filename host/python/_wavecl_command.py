"""Starts the wavecl command that the package carries. It stands apart, so that it does not wait for NumPy's import."""

import ctypes
import os
import signal
import sys


def main() -> None:
    try:
        ctypes.CDLL("libOpenCL.so.1")
    except OSError as error:
        sys.exit(
            f"wavecl: It needs an OpenCL driver and its loader ({error}). "
            "To run on the CPU, install PoCL: apt-get install pocl-opencl-icd ocl-icd-libopencl1."
        )
    command = os.path.join(os.path.dirname(__file__), "wavecl", "bin", "wavecl")
    # Python ignores these, and a program that the command starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [command, *sys.argv[1:]])
