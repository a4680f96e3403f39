"""Sets WaveCL's tuner beside Kernel Tuner, on the convolution of samples.cl with the same space and number of trials.

Usage: against_kernel_tuner.py WAVECL, where WAVECL is the built command. Both use the first device of the first platform.
"""

# mypy: disable-error-code="import-not-found,import-untyped"

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy as np
from kernel_tuner.file_utils import store_output_file

SAMPLES = Path(__file__).resolve().parent.parent / "kernels" / "samples.cl"
SIDE = 1024
NAMES = ("block_size_x", "block_size_y", "CELLS_X", "CELLS_Y")
STRATEGIES = ("genetic_algorithm", "bayes_opt")

Json = dict[str, Any]
Point = tuple[int, ...]


def point_of(result: Json) -> Point:
    return tuple(result["configuration"][name] for name in NAMES)


def time_of(result: Json) -> float:
    return next(float(each["value"]) for each in result["measurements"] if each["name"] == "time")


def correct_results(file: Path) -> list[Json]:
    return [result for result in json.loads(file.read_text())["results"] if result["invalidity"] == "correct"]


def wavecl_tune(wavecl: str, folder: Path, *options: str) -> list[Json]:
    """The T4 results of `wavecl tune`, winner first."""
    launch = (
        f"convolve --device 0:0 --param CELLS_X=1,2,4 --param CELLS_Y=1,2,4,8 --global {SIDE}/CELLS_X,{SIDE}/CELLS_Y "
        f"in=random:{(SIDE + 4) ** 2} mask=random:25 out=zeros:{SIDE**2} width={SIDE} --budget 3600"
    )
    export = folder / "wavecl.json"
    run = subprocess.run(
        [wavecl, "tune", SAMPLES, *launch.split(), "--export-t4", export, *options],
        env=os.environ | {"WAVECL_CACHE_DIR": str(folder), "WAVECL_TUNE": "off"},
        capture_output=True,
        text=True,
        check=False,
    )
    if run.returncode != 0:
        sys.exit(run.stderr)
    return correct_results(export)


def peer_tune(strategy: str, space: set[Point], trials: int, folder: Path) -> tuple[list[Json], str]:
    """Kernel Tuner's T4 results, winner first, and its device."""
    random = np.random.default_rng(1)
    grid = random.random((SIDE + 4, SIDE + 4), np.float32)
    mask = random.random((5, 5), np.float32)
    expected = np.einsum("yxij,ij->yx", np.lib.stride_tricks.sliding_window_view(grid, (5, 5)), mask)
    values = {name: sorted({point[i] for point in space}) for i, name in enumerate(NAMES)}
    groups = {x * y for x, y, *_ in space}
    results, environment = kernel_tuner.tune_kernel(
        "convolve",
        SAMPLES.read_text(),
        (SIDE, SIDE),
        [grid, mask, np.zeros_like(expected), np.int32(SIDE)],
        values,
        grid_div_x=["block_size_x", "CELLS_X"],
        grid_div_y=["block_size_y", "CELLS_Y"],
        restrictions=[
            f"{min(groups)} <= block_size_x * block_size_y <= {max(groups)}",
            f"block_size_x * CELLS_X <= {SIDE}",
            f"block_size_y * CELLS_Y <= {SIDE}",
        ],
        answer=[None, None, expected, None],
        atol=1e-3,
        lang="OpenCL",
        strategy=strategy,
        strategy_options={"max_fevals": trials},
        quiet=True,
    )
    store_output_file(str(folder / "peer.json"), results, values)
    return sorted(correct_results(folder / "peer.json"), key=time_of), environment["device_name"]


def main(wavecl: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        searches = {
            "WaveCL": wavecl_tune(wavecl, folder),
            "exhaustive": wavecl_tune(wavecl, folder, "--trials", "1000000"),
        }
        space = {point_of(result) for result in searches["exhaustive"]}
        for strategy in STRATEGIES:
            searches[f"Kernel Tuner, {strategy}"], device = peer_tune(strategy, space, len(searches["WaveCL"]), folder)

        # The winners are timed again in turn, by one tool.
        winners = {point_of(results[0]): results[0] for results in searches.values()}
        (folder / "winners.json").write_text(json.dumps({"results": list(winners.values())}))
        final = wavecl_tune(wavecl, folder, "--import-t4", str(folder / "winners.json"))
    times = {point_of(result): time_of(result) for result in final}
    best = times[point_of(searches["exhaustive"][0])]
    print(f"{device}; a configuration is {', '.join(NAMES)}")
    for search, results in searches.items():
        winner = point_of(results[0])
        print(
            f"{search:32} {len(set(map(point_of, results))):4} of {len(space)} tried  {times[winner]:.4f} ms  "
            f"{best / times[winner]:.2f}x exhaustive  {winner}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
