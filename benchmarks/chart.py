"""python -m benchmarks.chart RESULTS.json CHART.png: draws gk and its peers against the floor."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.report import by_group, mean_speedup
from benchmarks.suite import Result

_GROUPS = ("short", "long", "awkward", "2-D", "3-D", "real", "cosine", "filter")


def _label(result: Result) -> str:
    kind, _, shape = result.case.split("/")
    return f"{kind} {shape}" if result.group == "real" else shape


def draw(results: list[Result], title: str) -> Figure:
    groups = {name: members for name, members in by_group(results).items() if name in _GROUPS}
    figure = Figure(figsize=(12, 2.9 * ((len(groups) + 1) // 2)), layout="constrained")
    figure.suptitle(f"Time in device copies of the same bytes (less is better)\n{title}")
    for place, (name, members) in enumerate(groups.items(), 1):
        panel = figure.add_subplot((len(groups) + 1) // 2, 2, place)
        labels = list(map(_label, members))
        panel.barh(
            labels,
            [r.peer_time / r.yardstick_time for r in members],
            0.85,
            color="#c8c8c8",
            label=members[0].peer,
        )
        panel.barh(labels, [r.time / r.yardstick_time for r in members], 0.45, color="#1764ab", label="gk")
        panel.axvline(1, color="black", linewidth=0.6)
        panel.invert_yaxis()
        panel.tick_params(labelsize=8)
        panel.set_title(f"{name}: {mean_speedup(members):.2f} times as fast", fontsize=11)
        panel.set_xlim(0, 1.25 * panel.get_xlim()[1])
        panel.legend(loc="upper right", frameon=False, fontsize=9)
    return figure


if __name__ == "__main__":
    saved = json.loads(Path(sys.argv[1]).read_text())
    draw([Result(**fields) for fields in saved["results"]], saved["hardware"][0]).savefig(sys.argv[2], dpi=80)
