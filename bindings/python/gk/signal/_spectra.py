"""Spectra of overlapping segments. Their frequencies and times are NumPy arrays where the result is."""

from __future__ import annotations

import functools
import operator
from typing import Any, NamedTuple

import numpy as np

import gk
from gk import _creation, _elementwise, _errors, _manipulation, _reductions, fft
from gk._creation import array_like, asnumpy
from gk._host import HostArray
from gk._indexing import checked_axis
from gk._programs import composed
from gk._stencils import Table
from gk.signal._windows import get_window

_BOUNDARIES = {"even": "reflect", "odd": "reflect", "constant": "edge", "zeros": "constant", None: "constant"}


class _Segments(NamedTuple):
    window: Table
    hop: int
    nfft: int
    detrend: Any
    is_onesided: bool
    axis: int
    # What a spectrum is multiplied by, so that its square is a density or a power.
    gain: float
    boundary: str | None = None
    padded: bool = False

    @property
    def length(self) -> int:
        return len(self.window.values)

    def frequencies(self, fs: float) -> HostArray:
        return (np.fft.rfftfreq if self.is_onesided else np.fft.fftfreq)(self.nfft, 1 / fs)


def _window_for(window: Any, nperseg: int | None, available: int) -> HostArray:
    if available == 0:
        raise ValueError("the signal has no samples.")
    if nperseg is not None and nperseg < 1:
        raise ValueError(f"nperseg is {nperseg}, but must be positive.")
    if isinstance(window, str | tuple):
        if (wanted := 256 if nperseg is None else int(nperseg)) > available:
            _errors.warn(f"nperseg is {wanted}, but there are only {available} samples, so that is used.")
        return get_window(window, min(wanted, available))  # type: ignore[no-any-return]
    values = asnumpy(window)
    if values.ndim != 1 or not 0 < len(values) <= available or nperseg not in (None, len(values)):
        raise ValueError(
            f"a window of shape {values.shape} does not fit nperseg={nperseg} and {available} samples."
        )
    return values


def _segments(
    window: HostArray, noverlap: int | None, nfft: int | None, detrend: Any, is_onesided: bool, axis: int,
    scaling: str, fs: float,
) -> _Segments:  # fmt: skip
    length = len(window)
    hop = length - (length // 2 if noverlap is None else int(noverlap))
    nfft = length if nfft is None else int(nfft)
    if hop < 1 or nfft < length:
        raise ValueError(f"nperseg is {length}: noverlap must be less than that, and nfft no less.")
    if detrend and not callable(detrend) and detrend not in ("constant", "c", "linear", "l"):
        raise ValueError(f"detrend is {detrend!r}, but must be 'constant', 'linear', a function or False.")
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"scaling is {scaling!r}, but must be 'density' or 'spectrum'.")
    gain = 1 / (abs(window.sum()) if scaling == "spectrum" else np.sqrt(fs * (abs(window) ** 2).sum()))
    return _Segments(Table(window), hop, nfft, detrend, is_onesided, axis, float(gain))


def _with_margins(x: Any, plan: _Segments, total: int | None) -> Any:
    rest, half = [(0, 0)] * (x.ndim - 1), plan.length // 2 if plan.boundary else 0
    wide = _manipulation.pad(x, [*rest, (half, half)], _BOUNDARIES[plan.boundary])
    if plan.boundary == "odd":
        wide = 2 * _manipulation.pad(x, [*rest, (half, half)], "edge") - wide
    extra = (plan.length - wide.shape[-1]) % plan.hop % plan.length if plan.padded else 0
    return _manipulation.pad(wide, [*rest, (0, extra if total is None else total - x.shape[-1])])


def _spectra(x: Any, plan: _Segments, total: int | None = None) -> Any:
    """Its last two axes are the segments and the frequencies."""
    dtype = np.result_type(x.dtype, np.float32)
    real = np.finfo(dtype).dtype
    x = _with_margins(_manipulation.moveaxis(x, plan.axis, -1).astype(dtype), plan, total)
    pieces = _manipulation.sliding_window_view(x, plan.length, -1)[..., :: plan.hop, :]
    if callable(plan.detrend):
        pieces = plan.detrend(pieces)
    elif plan.detrend:
        level = pieces - _reductions.mean(pieces, -1, keepdims=True)
        if plan.detrend[0] == "l" and plan.length > 1:
            ramp = np.arange(plan.length) - (plan.length - 1) / 2
            ramp = (ramp / np.linalg.norm(ramp)).astype(real)
            level = level - _reductions.sum(level * ramp, -1, keepdims=True) * ramp
        pieces = level
    window = plan.window.values * plan.gain
    pieces = pieces * window.astype(np.result_type(real, 1j) if window.dtype.kind == "c" else real)
    return (fft.rfft if plan.is_onesided else fft.fft)(pieces, plan.nfft)


def _by_time(spectra: Any, plan: _Segments) -> Any:
    """SciPy's order: the frequencies in the place of the axis, and the segments last."""
    return _manipulation.moveaxis(spectra, -1, plan.axis if plan.axis >= 0 else plan.axis - 1)


def _power(spectra: Any) -> Any:
    return _elementwise.real_copy(spectra) ** 2 + _elementwise.imag_copy(spectra) ** 2


def _folded(powers: Any, plan: _Segments) -> Any:
    k = _creation.positions(powers.shape[-1])
    return (
        _elementwise.where((k > 0) & (2 * k < plan.nfft), 2 * powers, powers) if plan.is_onesided else powers
    )


def _beside(result: Any, table: HostArray) -> Any:
    if isinstance(result, np.ndarray):
        return table
    placed = _creation.asarray(table, device=result.device)
    return placed._detached(True) if getattr(result, "_is_numpy", False) else placed  # type: ignore[attr-defined]


def _arranged(x: Any, plan: _Segments, mode: str) -> Any:
    spectra = _spectra(x, plan)
    if mode == "psd":
        spectra = _folded(_power(spectra), plan)
    elif mode != "complex":
        spectra = abs(spectra) if mode == "magnitude" else _elementwise.angle(spectra)
    return gk.numpy.unwrap(spectra) if mode == "phase" else spectra


def _times(hop_first_and_rate: Any, count: int) -> Any:
    hop, first, fs = hop_first_and_rate
    return (_creation.positions(count) * hop + first) / fs


def _in_time(x: Any, plan: _Segments, mode: str, fs: float) -> tuple[Any, Any, Any]:
    result = _by_time(composed(_arranged, (x,), plan, mode), plan)
    # A long signal has many, so they are worked out where the result is.
    numbers = _beside(result, np.array([plan.hop, 0 if plan.boundary else plan.length / 2, fs]))
    return _beside(result, plan.frequencies(fs)), composed(_times, (numbers,), result.shape[-1]), result


def stft(
    x: Any, fs: float = 1.0, window: Any = "hann_periodic", nperseg: int | None = 256,
    noverlap: int | None = None, nfft: int | None = None, detrend: Any = False, return_onesided: bool = True,
    boundary: str | None = "zeros", padded: bool = True, axis: int = -1, scaling: str = "spectrum",
) -> tuple[Any, Any, Any]:  # fmt: skip
    """As `scipy.signal.stft`: the frequencies, the times and the short-time Fourier transform.

    The segments take no memory.
    """
    if boundary not in _BOUNDARIES or scaling not in ("spectrum", "psd"):
        raise ValueError(f"boundary must be one of {tuple(_BOUNDARIES)}, and scaling 'spectrum' or 'psd'.")
    x = array_like(x)
    axis, scaling = checked_axis(axis, x.ndim), "density" if scaling == "psd" else scaling
    is_onesided = return_onesided and x.dtype.kind != "c"
    plan = _segments(
        _window_for(window, nperseg, x.shape[axis]), noverlap, nfft, detrend, is_onesided, axis, scaling, fs
    )
    return _in_time(x, plan._replace(boundary=boundary, padded=bool(padded)), "complex", fs)


def spectrogram(
    x: Any, fs: float = 1.0, window: Any = ("tukey_periodic", 0.25), nperseg: int | None = None,
    noverlap: int | None = None, nfft: int | None = None, detrend: Any = "constant",
    return_onesided: bool = True, scaling: str = "density", axis: int = -1, mode: str = "psd",
) -> tuple[Any, Any, Any]:  # fmt: skip
    """As `scipy.signal.spectrogram`: the frequencies, the times and the spectrum of each segment."""
    if mode not in ("psd", "complex", "magnitude", "angle", "phase"):
        raise ValueError(f"mode is {mode!r}, but must be psd, complex, magnitude, angle or phase.")
    x = array_like(x)
    axis = checked_axis(axis, x.ndim)
    values = _window_for(window, nperseg, x.shape[axis])
    noverlap = len(values) // 8 if noverlap is None else noverlap
    plan = _segments(
        values, noverlap, nfft, detrend, return_onesided and x.dtype.kind != "c", axis, scaling, fs
    )
    return _in_time(x, plan, mode, fs)


def _averaged(*given: Any) -> Any:
    *signals, plan, average = given
    total = max(x.shape[plan.axis] for x in signals)
    spectra = [_spectra(x, plan, total) for x in signals]
    powers = _power(spectra[0]) if len(signals) == 1 else spectra[0].conj() * spectra[1]
    if average == "mean":
        typical = _reductions.mean(powers, -2)
    else:
        median = functools.partial(gk.numpy.median, axis=-2)
        is_complex = powers.dtype.kind == "c"
        typical = (
            _elementwise.from_parts(median(powers.real), median(powers.imag))
            if is_complex
            else median(powers)
        )
        # The median of so many exponential variates, for a mean of 1.
        typical = typical / sum((-1) ** k / (k + 1) for k in range((powers.shape[-2] - 1) // 2 * 2 + 1))
    return _manipulation.moveaxis(_folded(typical, plan), -1, plan.axis)


def _density(
    signals: list[Any], fs: float, window: Any, nperseg: int | None, noverlap: int | None, nfft: int | None,
    detrend: Any, return_onesided: bool, scaling: str, axis: int, average: str,
) -> tuple[Any, Any]:  # fmt: skip
    if average not in ("mean", "median"):
        raise ValueError(f"average is {average!r}, but must be 'mean' or 'median'.")
    signals = list(map(array_like, signals))
    values = _window_for(window, nperseg, max(x.shape[checked_axis(axis, x.ndim)] for x in signals))
    is_onesided = return_onesided and all(x.dtype.kind != "c" for x in signals)
    plan = _segments(values, noverlap, nfft, detrend, is_onesided, operator.index(axis), scaling, fs)
    result = composed(_averaged, tuple(signals), plan, average)
    return _beside(result, plan.frequencies(fs)), result


def welch(
    x: Any, fs: float = 1.0, window: Any = "hann_periodic", nperseg: int | None = None,
    noverlap: int | None = None, nfft: int | None = None, detrend: Any = "constant",
    return_onesided: bool = True, scaling: str = "density", axis: int = -1, average: str = "mean",
) -> tuple[Any, Any]:  # fmt: skip
    """As `scipy.signal.welch`: the frequencies, and the power at each, averaged over segments."""
    return _density(
        [x], fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    )


def csd(
    x: Any, y: Any, fs: float = 1.0, window: Any = "hann_periodic", nperseg: int | None = None,
    noverlap: int | None = None, nfft: int | None = None, detrend: Any = "constant",
    return_onesided: bool = True, scaling: str = "density", axis: int = -1, average: str = "mean",
) -> tuple[Any, Any]:  # fmt: skip
    """As `scipy.signal.csd`: `welch`, for the conjugate of the spectrum of `x` times that of `y`."""
    return _density(
        [x, y], fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    )


def coherence(
    x: Any, y: Any, fs: float = 1.0, window: Any = "hann_periodic", nperseg: int | None = None,
    noverlap: int | None = None, nfft: int | None = None, detrend: Any = "constant", axis: int = -1,
) -> tuple[Any, Any]:  # fmt: skip
    """As `scipy.signal.coherence`: the frequencies, and `abs(csd) ** 2` over each signal's `welch`."""
    options = fs, window, nperseg, noverlap, nfft, detrend, True, "density", axis
    frequencies, cross = csd(x, y, *options)
    return frequencies, abs(cross) ** 2 / welch(x, *options)[1] / welch(y, *options)[1]


def periodogram(
    x: Any, fs: float = 1.0, window: Any = "boxcar", nfft: int | None = None, detrend: Any = "constant",
    return_onesided: bool = True, scaling: str = "density", axis: int = -1,
) -> tuple[Any, Any]:  # fmt: skip
    """As `scipy.signal.periodogram`: `welch`, with one segment."""
    x = array_like(x)
    axis = checked_axis(axis, x.ndim)
    x = x[(*[slice(None)] * axis, slice(nfft))]
    return welch(
        x,
        fs,
        "boxcar" if window is None else window,
        x.shape[axis],
        0,
        nfft,
        detrend,
        return_onesided,
        scaling,
        axis,
    )


def _overlapped(pieces: Any, hop: int) -> Any:
    """The sum of the segments, each in its place."""
    *batch, count, length = pieces.shape
    parts, rest = -(-length // hop), [(0, 0)] * len(batch)
    # Rows that are a block shorter than those they are read from move each part along by one more block.
    blocks = _manipulation.pad(pieces, [*rest, (0, 0), (0, parts * hop - length)]).reshape(
        *batch, count, parts, hop
    )
    rows = _manipulation.pad(_manipulation.moveaxis(blocks, -2, -3), [*rest, (0, 0), (0, parts), (0, 0)])
    width = (count + parts - 1) * hop
    skewed = rows.reshape(*batch, parts * (width + hop))[..., : parts * width].reshape(*batch, parts, width)
    return _reductions.sum(skewed, -2)[..., : (count - 1) * hop + length]


def _inverted(spectra: Any, plan: _Segments, axes: tuple[int, int]) -> Any:
    pieces = (fft.irfft if plan.is_onesided else fft.ifft)(
        _manipulation.moveaxis(spectra, axes, (-2, -1)), plan.nfft
    )
    real, window = np.finfo(pieces.dtype).dtype, plan.window.values
    total = _overlapped(pieces[..., : plan.length] * (window / plan.gain).astype(real), plan.hop)
    squares = _manipulation.broadcast_to(_creation.asarray(window**2, real), (pieces.shape[-2], plan.length))
    weights = _overlapped(squares, plan.hop)
    half = plan.length // 2 if plan.boundary else 0
    x = (total / _elementwise.where(weights > 1e-10, weights, 1))[..., half : total.shape[-1] - half]
    return _manipulation.moveaxis(x, -1, axes[0] - (axes[1] < axes[0]))


def istft(
    Zxx: Any, fs: float = 1.0, window: Any = "hann_periodic", nperseg: int | None = None,
    noverlap: int | None = None, nfft: int | None = None, input_onesided: bool = True, boundary: bool = True,
    time_axis: int = -1, freq_axis: int = -2, scaling: str = "spectrum",
) -> tuple[Any, Any]:  # fmt: skip
    """As `scipy.signal.istft`: the times and the signal whose `stft` is nearest to the one given."""
    spectra = array_like(Zxx)
    axes = checked_axis(time_axis, spectra.ndim), checked_axis(freq_axis, spectra.ndim)
    if axes[0] == axes[1] or scaling not in ("spectrum", "psd"):
        raise ValueError("time_axis and freq_axis must differ, and scaling must be 'spectrum' or 'psd'.")
    implied = 2 * (spectra.shape[axes[1]] - 1) if input_onesided else spectra.shape[axes[1]]
    length = implied if nperseg is None else int(nperseg)
    nfft = nfft or (length if input_onesided and length == implied + 1 else implied)
    values, scaling = _window_for(window, length, length), "density" if scaling == "psd" else scaling
    plan = _segments(values, noverlap, nfft, False, bool(input_onesided), -1, scaling, fs)
    if np.pad(values**2, (0, -length % plan.hop)).reshape(-1, plan.hop).sum(0).min() <= 1e-10:
        _errors.warn(
            "the windows leave some samples with no weight, so the transform cannot be inverted there."
        )
    x = composed(_inverted, (spectra,), plan._replace(boundary="zeros" if boundary else None), axes)
    return _beside(x, np.arange(x.shape[axes[0] - (axes[1] < axes[0])]) / fs), x
