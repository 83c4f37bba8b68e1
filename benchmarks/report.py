"""Results as a table."""

from __future__ import annotations

import math
import statistics

from benchmarks.suite import TARGETS, Result


def by_group(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result)
    return groups


def mean_speedup(results: list[Result]) -> float:
    return statistics.geometric_mean(result.speedup for result in results)


def _row(result: Result) -> str:
    def relative(time: float) -> str:
        return "" if math.isnan(result.yardstick_time) else f"{time / result.yardstick_time:.2f}"

    peaks = f"  peak MiB: {result.peak_bytes >> 20} against {result.peer_peak_bytes >> 20}"
    return (
        f"  {result.case:32}{result.time * 1000:10.4f}{result.peer_time * 1000:10.4f}{result.speedup:9.2f}"
        f"{relative(result.time):>10}{relative(result.peer_time):>12}{result.error:10.1e}"
        f"{peaks if result.peak_bytes else ''}"
        f"{'' if result.is_accurate else '  INACCURATE'}"
    )


def print_table(results: list[Result]) -> None:
    for group, members in by_group(results).items():
        peer, yardstick = members[0].peer, members[0].yardstick
        ours, theirs = (f"{name}/{yardstick}" if yardstick else "" for name in ("gk", peer))
        print(f"{group:34}{'gk ms':>10}{peer + ' ms':>10}{'speedup':>9}{ours:>10}{theirs:>12}{'error':>10}")
        for result in members:
            print(_row(result))
        speedups = sorted(result.speedup for result in members)
        target = f" (target {TARGETS[group]})" if group in TARGETS else ""
        print(
            f"  {mean_speedup(members):.2f} times as fast as {peer}{target}; "
            f"least {speedups[0]:.2f}, median {statistics.median(speedups):.2f}, most {speedups[-1]:.2f}\n",
            flush=True,
        )
