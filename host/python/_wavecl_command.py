"""Starts the wavecl command that the package carries. It stands apart, so that it does not wait for NumPy's import."""

import os
import signal
import sys


def main() -> None:
    command = os.path.join(os.path.dirname(__file__), "wavecl", "bin", "wavecl")
    # Python ignores these, and a program that the command starts would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(command, [command, *sys.argv[1:]])
