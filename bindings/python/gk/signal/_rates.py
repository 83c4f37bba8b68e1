"""Changes of sampling rate."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

import gk
from gk import _creation, _elementwise, _manipulation, _native, _reductions, _selection, fft
from gk._creation import array_like, asnumpy
from gk._host import HostArray
from gk._indexing import checked_axis
from gk._programs import composed
from gk._stencils import Table
from gk.signal._windows import firwin, get_window

_BACKGROUNDS = {"mean": "mean", "median": "median", "minimum": "min", "maximum": "max"}
_PADDINGS = ("constant", "edge", "reflect", "symmetric", "wrap")


def _floating(x: Any) -> Any:
    return x.astype(np.result_type(x.dtype if x.dtype.kind in "fc" else np.float64, np.float32))


def _resampled(x: Any, num: int, window: Table | None, axis: int, is_spectrum: bool) -> Any:
    x = _floating(_manipulation.moveaxis(x, axis, -1))
    n, real = x.shape[-1], np.finfo(x.dtype).dtype
    kept = min(n, num)
    is_real = x.dtype.kind == "f" and not is_spectrum
    spectrum = x if is_spectrum else fft.rfft(x) if is_real else fft.fft(x)
    if window is not None:
        gains = window.values
        gains = (gains + np.roll(gains[::-1], 1))[: n // 2 + 1] / 2 if is_real else gains
        spectrum = spectrum * gains.astype(real)
    spectrum = spectrum * (num / n)
    # An even length has one frequency that is both the highest and the lowest. It is shared out, or joined.
    is_shared = kept % 2 == 0 and n != num
    if is_real:
        spectrum = spectrum[..., : kept // 2 + 1]
        if is_shared:
            is_last = _creation.positions(kept // 2 + 1) == kept // 2
            spectrum = _elementwise.where(is_last, spectrum * (2.0 if num < n else 0.5), spectrum)
        return _manipulation.moveaxis(fft.irfft(spectrum, num), -1, axis)
    half, before = kept // 2 if is_shared or kept % 2 else kept // 2 - 1, [(0, 0)] * (x.ndim - 1)
    if n != num:
        rising = _manipulation.pad(spectrum[..., : half + 1], [*before, (0, num - half - 1)])
        spectrum = rising + _manipulation.pad(spectrum[..., n - half :], [*before, (num - half, 0)])
    if is_shared and num > n:
        k = _creation.positions(num)
        spectrum = _elementwise.where((k == half) | (k == num - half), spectrum / 2, spectrum)
    return _manipulation.moveaxis(fft.ifft(spectrum), -1, axis)


def resample(x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time") -> Any:
    """As `scipy.signal.resample`: `num` samples of a periodic signal, by way of its spectrum."""
    if domain not in ("time", "freq"):
        raise ValueError(f"domain is {domain!r}, but must be 'time' or 'freq'.")
    x, num = array_like(x), operator.index(num)
    axis = checked_axis(axis, x.ndim)
    if min(n := x.shape[axis], num) < 1:
        raise ValueError(f"{n} samples cannot be resampled to {num}.")
    if callable(window):
        window = window(np.fft.fftfreq(n))
    elif window is not None and not hasattr(window, "shape"):
        window = np.fft.fftshift(get_window(window, n))
    if window is not None and window.shape != (n,):
        raise ValueError(f"the window has shape {window.shape}, but the axis has {n} samples.")
    result = composed(
        _resampled, (x,), num, None if window is None else Table(asnumpy(window)), axis, domain == "freq"
    )
    if t is None:
        return result
    steps = np.arange(num) if isinstance(result, np.ndarray) else _creation.arange(num, device=result.device)
    return result, t[0] + (t[1] - t[0]) * (n / num) * steps


def _phases(spans: Any, starts: HostArray, weights: HostArray) -> Any:
    """For each span and each row of the weights, their sum of products from that row's start on."""
    reach, span = weights.shape[1], spans.shape[-1]
    if span == reach:
        return _reductions.sum(spans[..., None, :] * weights, -1)
    if spans.device.name != "cpu" and 2 * span <= 3 * reach:
        # With one window for all the rows this is a stencil, which a GPU reads once.
        wide, used = np.zeros((len(starts), span), weights.dtype), np.zeros((len(starts), span), bool)
        places = np.arange(len(starts))[:, None], starts[:, None] + np.arange(reach)
        wide[places], used[places] = weights, True
        return _reductions.sum(_elementwise.where(used, spans[..., None, :] * wide, 0), -1)
    windows = _manipulation.sliding_window_view(spans, reach, -1)
    chosen = _selection.gathered(windows, spans.ndim - 1, starts, mode=_native.GK_PAD_CONSTANT)
    # With the spans last, each phase is a long run of evenly spaced reads.
    return _manipulation.matrix_transpose(
        _reductions.sum(_manipulation.moveaxis(chosen * weights, -2, -3), -1)
    )


def _polyphase(x: Any, cval: Any, table: Table, up: int, down: int, axis: int, padtype: str) -> Any:
    """Result b * up + r sums a window of `x` from b * down + starts[r] on, times row r of the taps."""
    x = _floating(_manipulation.moveaxis(x, axis, -1))
    background = (
        getattr(gk.numpy, _BACKGROUNDS[padtype])(x, -1, keepdims=True) if padtype in _BACKGROUNDS else None
    )
    taps, count = table.values * up, -(-x.shape[-1] * up // down)
    blocks, reach = -(-count // up), -(-len(taps) // up)
    starts, phases = np.divmod(np.arange(up) * down + (len(taps) - 1) // 2, up)
    rows = np.pad(taps, (0, reach * up - len(taps))).reshape(reach, up).T[phases, ::-1]
    span = int(starts[-1] - starts[0]) + reach
    # The windows are cut from a margin that is at least as wide as they need.
    before = reach - 1
    after = max(0, (blocks - 1) * down + int(starts[0]) + span - before - x.shape[-1])
    padded = _manipulation.pad(
        x if background is None else x - background,
        [*[(0, 0)] * (x.ndim - 1), (before, after)],
        padtype if background is None else "constant",
        constant_values=cval,
    )
    weights = rows.astype(np.result_type(x.dtype, 1j) if rows.dtype.kind == "c" else np.finfo(x.dtype).dtype)
    spans = _manipulation.sliding_window_view(padded[..., int(starts[0]) :], span, -1)[..., ::down, :][
        ..., :blocks, :
    ]
    by_block = _phases(spans, starts - starts[0], weights)
    result = by_block.reshape(*x.shape[:-1], blocks * up)[..., :count]
    return _manipulation.moveaxis(result if background is None else result + background, -1, axis)


def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: Any = None,
) -> Any:
    """As `scipy.signal.resample_poly`: the signal at `up / down` times its rate, low-pass filtered.

    Of SciPy's kinds of padding it lacks "line", "smooth", "antisymmetric" and "antireflect".
    """
    if up != int(up) or down != int(down) or min(up, down) < 1:
        raise ValueError(f"up is {up} and down is {down}, but both must be positive integers.")
    if padtype not in (*_PADDINGS, *_BACKGROUNDS) or (cval is not None and padtype != "constant"):
        raise ValueError(
            f"padtype is {padtype!r}, but must be 'constant', or without cval, one of "
            f"{(*_PADDINGS[1:], *_BACKGROUNDS)}."
        )
    x, common = array_like(x), math.gcd(int(up), int(down))
    up, down, axis = int(up) // common, int(down) // common, checked_axis(axis, x.ndim)
    if up == down or x.shape[axis] == 0:
        return x.copy()
    if isinstance(window, list) or hasattr(window, "shape"):
        if (taps := asnumpy(window)).ndim != 1 or not taps.size:
            raise ValueError(f"the taps have shape {taps.shape}, but must be a vector.")
    else:
        taps = firwin(20 * max(up, down) + 1, 1 / max(up, down), window=window)
    return composed(_polyphase, (x, 0 if cval is None else cval), Table(taps), up, down, axis, padtype)
