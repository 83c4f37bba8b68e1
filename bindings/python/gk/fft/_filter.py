"""Forward, multiply, inverse."""

from __future__ import annotations

from typing import Any

from gk import _indexing
from gk._host import Shape
from gk._indexing import Axes
from gk._programs import run
from gk._tracing import Trace, Traced
from gk.fft._fourier import fftn, ifftn, irfftn, rfftn


def _filtered(trace: Trace, operands: tuple[Any, ...], chosen: Shape | None) -> Traced:
    x, response = map(trace.array, operands)
    axes = _indexing.checked_axes(chosen, x.ndim)
    if not axes:
        raise ValueError("a filter needs at least one axis.")
    lengths = [x.shape[axis] for axis in axes]
    last = axes[-1] - x.ndim
    is_real = x.dtype.kind != "c" and -last <= response.ndim and response.shape[last] == lengths[-1] // 2 + 1
    forward, inverse = (rfftn, irfftn) if is_real else (fftn, ifftn)
    spectrum = forward(x, axes=axes)
    # A response of higher precision would otherwise double the cost of the inverse.
    kept = spectrum.dtype if response.dtype.kind == "c" else spectrum.real.dtype
    return inverse(spectrum * response._cast(kept), lengths, [axis - x.ndim for axis in axes])  # type: ignore[no-any-return]


def filter(x: Any, response: Any, axes: Axes | None = None, *, out: Any = None) -> Any:
    """`ifftn(fftn(x) * response)` along `axes`, by default all, in the precision of `x`.

    If `x` is real and `response` has the n // 2 + 1 frequencies of `rfftn` along the last of the axes, it is
    `irfftn(rfftn(x) * response)`, and real. Where a transform fits one tile, all of it is one pass.
    """
    return run(_filtered, (x, response), None if axes is None else _indexing.as_shape(axes), out=out)
