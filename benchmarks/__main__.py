"""Runs the suite, or some of its groups. It fails if a result is inaccurate, and never for being slow."""

from __future__ import annotations

import argparse
import dataclasses
import json
import sys
from pathlib import Path

import gk
from benchmarks import report, start_up, suite, wall_clock

_LINEAR_ALGEBRA = ["matmul", "dense", "solve"]
_GROUPS = [*suite.RESIDENT, "host", "call", "cpu", "start", *_LINEAR_ALGEBRA]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {' '.join(_GROUPS)}")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also save the results, with their plans")
    arguments = parser.parse_args()
    has_gpu = gk.devices() != ["cpu"]
    arguments.groups = arguments.groups or (_GROUPS if has_gpu else ["cpu"])
    for group in arguments.groups:
        if group not in _GROUPS:
            parser.error(f"there is no group {group!r}. The groups are: {' '.join(_GROUPS)}")
        if group != "cpu" and not has_gpu:
            parser.error(
                f"the group {group!r} needs an NVIDIA GPU, and this machine has none that gk can use"
            )
    return arguments


def main() -> int:
    arguments = _arguments()
    hardware = [gk.device(name).description for name in gk.devices()]
    print(f"gk {gk.__version__} on {' and '.join(hardware)}\n", flush=True)
    results = []
    if on_device := {group: suite.RESIDENT[group] for group in arguments.groups if group in suite.RESIDENT}:
        from benchmarks import resident

        results += resident.measure(on_device)
    for group, measure, cases in (
        ("host", wall_clock.host, suite.HOST),
        ("call", wall_clock.call, suite.CALL),
        ("cpu", wall_clock.cpu, suite.CPU),
    ):
        if group in arguments.groups:
            results += map(measure, cases)
    for group in filter(_LINEAR_ALGEBRA.__contains__, arguments.groups):
        from benchmarks import linear_algebra

        results += linear_algebra.GROUPS[group]()
    report.print_table(results)
    if arguments.json:
        saved = {"hardware": hardware, "results": [dataclasses.asdict(result) for result in results]}
        arguments.json.write_text(json.dumps(saved, indent=1))
    if "start" in arguments.groups:
        print(f"{'start':34}{'cold ms':>10}{'warm ms':>10}")
        for case in suite.START:
            cold, warm = start_up.cold_and_warm(case)
            print(f"  {case.name:32}{cold * 1000:10.0f}{warm * 1000:10.1f}", flush=True)
    return 0 if all(result.is_accurate for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
