"""Runs the suite, or some of its groups. It fails if a result is inaccurate, and never for being slow."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import os
import sys
from pathlib import Path

import gk
from benchmarks import report, start_up, suite

# The module that measures each group. Each is imported only when asked for, since it needs its peers.
_MODULES = {
    **dict.fromkeys(suite.RESIDENT, "resident"),
    **dict.fromkeys(("filter", "convolve", "loops", "small-loops", "matching"), "fusion"),
    **dict.fromkeys(("small-calls", "large-operations"), "operations"),
    **dict.fromkeys(("host", "call", "cpu"), "wall_clock"),
    **dict.fromkeys(("resample", "resample-cpu"), "resample"),
    **dict.fromkeys(("matmul", "dense", "solve"), "linear_algebra"),
    **dict.fromkeys(("selection", "filters", "spectral", "functions-cpu"), "array_code"),
    "launch": "launch",
}
# These print tables of their own, and say whether all was well.
_REPORTS = {
    "first": "first_results",
    "large": "large",
    "soak": "soak",
    "cluster-cpu": "cluster",
    "memory-cpu": "memory",
    "torch": "torch_preloaded",
    "training": "training",
    "training-cpu": "training_cpu",
}
_GROUPS = [*_MODULES, "start", *_REPORTS]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {' '.join(_GROUPS)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results, with their plans")
    arguments = parser.parse_args()
    has_gpu = gk.devices() != ["cpu"]
    arguments.groups = arguments.groups or (_GROUPS if has_gpu else ["cpu", "resample-cpu"])
    for group in arguments.groups:
        if group not in _GROUPS:
            parser.error(f"there is no group {group!r}. The groups are: {' '.join(_GROUPS)}")
        if not group.endswith("cpu") and not has_gpu:
            parser.error(
                f"the group {group!r} needs an NVIDIA GPU, and this machine has none that gk can use"
            )
    return arguments


def main() -> int:
    os.environ.setdefault("GK_SPECIALISE", "always")
    arguments = _arguments()
    hardware = [gk.device(name).description for name in gk.devices()]
    print(f"gk {gk.__version__} on {' and '.join(hardware)}\n", flush=True)
    results: list[suite.Result] = []
    for group in filter(_MODULES.__contains__, arguments.groups):
        measured = importlib.import_module(f"benchmarks.{_MODULES[group]}").measure(group)
        report.print_table(measured)
        results += measured
        if arguments.json:
            saved = {"hardware": hardware, "results": list(map(dataclasses.asdict, results))}
            arguments.json.write_text(json.dumps(saved, indent=1))
    if "start" in arguments.groups:
        print(f"{'start':34}{'cold ms':>10}{'warm ms':>10}")
        for case in suite.START:
            cold, warm = start_up.cold_and_warm(case)
            print(f"  {case.name:32}{cold * 1000:10.0f}{warm * 1000:10.1f}", flush=True)
    passed = [
        importlib.import_module(f"benchmarks.{_REPORTS[group]}").run()
        for group in arguments.groups
        if group in _REPORTS
    ]
    return 0 if all(passed) and all(result.is_accurate for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
