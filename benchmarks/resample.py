"""Rotations of float32 volumes: beside CuPy on a GPU, and beside SciPy on one thread of the CPU."""

from __future__ import annotations

import functools
import math
import os
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

import gk
from benchmarks.suite import Result

_ORDERS = {"linear": 1, "cubic": 3}
_TURNS = {
    "oblique": Rotation.from_euler("zyz", (20, 50, 110), degrees=True).as_matrix(),
    "in-plane": Rotation.from_euler("x", 30, degrees=True).as_matrix(),
}
_GPU_SIDES = (256, 301, 512)
_EXACT = 5e-7
# A fetch has eight weights, each of 8 bits.
_FILTERED_BY_HARDWARE = 8 / 256


def _about_centre(matrix: NDArray[Any], side: int) -> NDArray[Any]:
    centre = np.full(len(matrix), (side - 1) / 2)
    return np.column_stack((matrix, centre - matrix @ centre))


def _distance(actual: Any, expected: Any) -> float:
    return math.sqrt(((actual - expected) ** 2).sum() / (expected**2).sum())


def _on_gpu(side: int, turn: str, kind: str) -> Iterator[Result]:
    import cupy
    import cupyx.scipy.ndimage

    from benchmarks.resident import copy_time, median_time

    x, out = (gk.empty((side,) * 3, dtype=np.float32, device="cuda") for _ in range(2))
    x_view, out_view = cupy.asarray(x), cupy.asarray(out)
    x_view[...] = cupy.random.randn(*x.shape, dtype=np.float32)
    matrix, order = _about_centre(_TURNS[turn], side), _ORDERS[kind]
    peer = functools.partial(cupyx.scipy.ndimage.affine_transform, matrix=cupy.asarray(matrix), order=order)
    expected = peer(x_view.astype(np.float64))
    peer_time = median_time(lambda: peer(x_view, output=out_view))
    floor = copy_time(2 * x.nbytes)

    def result(group: str, limit: float, run: Callable[[], object]) -> Result:
        out_view.fill(np.nan)
        ours = median_time(run)
        case = f"{side}^3 {turn}"
        return Result(
            group, case, "CuPy", ours, peer_time, _distance(out_view, expected), limit, "copy", floor
        )

    yield result(
        f"resample {kind}", _EXACT, lambda: gk.ndimage.affine_transform(x, matrix, output=out, order=order)
    )
    for name, hardware, limit in (("Volume", False, _EXACT), ("hardware", True, _FILTERED_BY_HARDWARE)):
        volume = gk.Volume(x, order=order, hardware_filtering=hardware)
        yield result(f"{name} {kind}", limit, functools.partial(volume.affine_transform, matrix, out=out))


def on_gpu() -> list[Result]:
    """The groups "resample" include the prefilter. The others reuse a gk.Volume, where CuPy starts afresh."""
    from benchmarks.resident import gk_stream

    with gk_stream():
        cases = [(side, turn, kind) for kind in _ORDERS for side in _GPU_SIDES for turn in _TURNS]
        return [result for case in cases for result in _on_gpu(*case)]


def _processor_time(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, timer=time.process_time, repeat=3, number=1))


def _on_cpu(case: str, x: NDArray[Any], order: int, call: Callable[..., Any]) -> Result:
    ours, theirs = (functools.partial(call, module, x, order=order) for module in (gk.ndimage, scipy.ndimage))
    times = _processor_time(ours), _processor_time(theirs)
    error = _distance(ours(), theirs(output=np.float64))
    return Result("resample cpu", f"{case}, order {order}", "SciPy", *times, error, _EXACT)


def _hold_threads_to(processors: set[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), processors)


def on_cpu() -> list[Result]:
    """SciPy has one thread, so gk's threads are all held to one processor."""
    rng = np.random.default_rng(0)
    volume, image = rng.standard_normal((128,) * 3, np.float32), rng.standard_normal((1024,) * 2, np.float32)
    matrix = _about_centre(_TURNS["oblique"], len(volume))
    points = rng.uniform(0, len(volume) - 1, (3, 500_000))
    cases: dict[str, tuple[NDArray[Any], Callable[..., Any]]] = {
        "128^3 oblique": (volume, lambda module, x, **rest: module.affine_transform(x, matrix, **rest)),
        "128^3 shift": (volume, lambda module, x, **rest: module.shift(x, 0.3, **rest)),
        "128^3 scattered": (volume, lambda module, x, **rest: module.map_coordinates(x, points, **rest)),
        "1024^2 rotate": (image, lambda module, x, **rest: module.rotate(x, 30, **rest)),
        "1024^2 zoom": (image, lambda module, x, **rest: module.zoom(x, 1.5, **rest)),
    }
    processors = os.sched_getaffinity(0)
    _hold_threads_to({min(processors)})
    try:
        with gk.device("cpu"):
            return [_on_cpu(name, x, order, call) for order in (0, 1, 3) for name, (x, call) in cases.items()]
    finally:
        _hold_threads_to(processors)


def measure(group: str) -> list[Result]:
    return list(on_gpu() if group == "resample" else on_cpu())
