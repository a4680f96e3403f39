"""Signals, threads, collection and the exit, each in a process of its own. And the manual's samples, and the types."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import wavecl as wc

ROOT = Path(__file__).parents[2]
START = """
import gc, itertools, os, signal, sys, threading, time
import numpy as np
import wavecl as wc
ctx = wc.Context()
x = ctx.buffer(np.arange(100_000))
"""
# A command that cannot end until `event` is completed.
HELD = """
import pyopencl as cl
event = cl.UserEvent(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
ctx.fill(x, 1).wait()
# Their kernels are built now, since a signal would make PoCL's compiler delete its own files.
wc.reduce(x), wc.copy_if(x, "x > 0")
held = ctx.fill(x, 2, after=event)
release = lambda: event.set_status(cl.command_execution_status.COMPLETE)
"""


def run(source, **settings):
    result = subprocess.run(
        [sys.executable, "-c", source],
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
        # PyOpenCL warns of any build log, and NVIDIA's are never empty.
        env=os.environ | {"PYTHONWARNINGS": "ignore:Non-empty compiler output"} | settings,
        cwd=ROOT / "docs" / "examples",
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_waits_yield_to_ctrl_c_and_to_other_threads():
    assert run(
        START
        + HELD
        + """
for wait in (held.wait, ctx.finish, x.read, lambda: wc.reduce(x), lambda: wc.copy_if(x, "x > 0")):
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
    try:
        wait()
    except KeyboardInterrupt:
        print("interrupted")
gc.collect()
threading.Timer(0.1, release).start()
print(wc.reduce(x))
"""
    ).split() == ["interrupted"] * 5 + ["200000"]


def test_the_end_of_a_context_lets_other_threads_run():
    ending = """
slow = ctx.compile("kernel void k(global long* v) { for (int j = 0; j < 1 << 27; ++j) *v = *v * 3 % 1000003; }")
ctx.launch(slow.kernel("k"), 1, x[1:])
go, ran = threading.Event(), []
threading.Thread(target=lambda: ran.append(go.wait())).start()
sys.setswitchinterval(100)
go.set()
del ctx, x
print(len(ran))
"""
    assert run(START + ending) == "1\n"


def test_objects_may_go_in_any_order():
    assert (
        run(
            START
            + """
for order in itertools.permutations(range(4)):
    own = wc.Context()
    data = own.buffer(np.arange(1000))
    things = [own, data, own.compile("kernel void k(global long* v) { ++v[get_global_id(0)]; }").kernel("k"), None]
    things[3] = own.launch(things[2], 1000, data)
    formula, cycle = data[1:] * 2, [things]
    cycle.append(cycle)
    del own, data, cycle
    for k in order:
        things[k] = None
        gc.collect(0)
    assert wc.reduce(formula) == 1000 * 1001 - 2
print("done")
"""
        )
        == "done\n"
    )


def test_threads_share_a_context_and_may_outlive_the_interpreter():
    assert (
        run(
            START
            + """
sums = {}
def work(k, rounds):
    for _ in rounds:
        sums[k] = wc.reduce(wc.store(x + k))
threads = [threading.Thread(target=work, args=(k, range(50))) for k in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(all(sums[k] == 100_000 * (99_999 + 2 * k) // 2 for k in range(4)))
for k in range(3): threading.Thread(target=work, args=(k, itertools.count()), daemon=True).start()
time.sleep(0.1)
"""
        )
        == "True\n"
    )


def test_a_context_that_is_never_destroyed_writes_its_trace(tmp_path):
    leak = "import ctypes\nctypes.pythonapi.Py_IncRef(ctypes.py_object(ctx))\nctx.fill(x, 1)"
    run(START + leak, WAVECL_TRACE=str(tmp_path / "trace.json"))
    assert "fill" in (tmp_path / "trace.json").read_text()


def test_with_no_driver_the_error_says_how_to_get_one(tmp_path):
    source = "import wavecl as wc\ntry: wc.Context()\nexcept wc.DeviceError as error: print(error)"
    assert "pocl-opencl-icd" in run(source, OCL_ICD_VENDORS=f"{tmp_path}/", OCL_ICD_FILENAMES="")


def test_the_samples_of_the_manual_run():
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / "docs" / "python.md").read_text(), re.MULTILINE | re.DOTALL)
    assert len(blocks) >= 5
    run("\n".join(blocks))


def test_all_that_is_public_has_a_docstring():
    for name in wc.__all__:
        thing = getattr(wc, name)
        assert thing.__doc__, name
        for member in vars(thing) if isinstance(thing, type) else ():
            assert member.startswith("_") or getattr(thing, member).__doc__, (name, member)


def test_the_stub_is_that_of_the_module():
    stubgen = pytest.importorskip("nanobind.stubgen")
    generator = stubgen.StubGen(wc._core, include_private=True)
    generator.put(wc._core)
    definitions = [
        re.findall(r"^ *(?:def|class) \w+", text, re.MULTILINE)
        for text in (generator.get(), Path(wc.__file__).with_name("_core.pyi").read_text())
    ]
    assert definitions[0] == definitions[1]
