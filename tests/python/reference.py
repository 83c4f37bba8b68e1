"""Inputs, and SciPy in a higher precision as the judge of results."""

import numpy as np
import scipy.fft

import gk

FOURIER = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
COSINE = ["dct", "idct", "dst", "idst"]


def noise(shape, dtype, seed=0):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        return rng.integers(0, 2 if dtype.kind == "b" else 100, shape).astype(dtype)
    values = rng.standard_normal(shape)
    return np.asarray(values + 1j * rng.standard_normal(shape) if dtype.kind == "c" else values).astype(dtype)


def input_type(name, real_type):
    takes_complex = name.rstrip("2n") in ("fft", "ifft", "irfft", "hfft")
    return np.result_type(real_type, np.complex64) if takes_complex else np.dtype(real_type)


def is_smooth(n):
    for prime in (2, 3, 5, 7, 11, 13):
        while n > 1 and n % prime == 0:
            n //= prime
    return n <= 1


def accuracy_limit(dtype, lengths):
    """The documented relative L2 error."""
    limit = 5e-7 if np.finfo(dtype).bits == 32 else 1.5e-15
    return limit if all(map(is_smooth, lengths)) else 2 * limit


def assert_close(result, exact, lengths=None, scale=None):
    """`scale` is the norm that errors are relative to, by default that of `exact`."""
    assert result.shape == exact.shape
    limit = accuracy_limit(result.dtype, exact.shape if lengths is None else lengths)
    error = np.linalg.norm((result - exact).ravel())
    scale = np.linalg.norm(exact.ravel()) if scale is None else scale
    assert error <= limit * scale, f"the relative error is {error / scale:.2e}, and the limit {limit:.1e}"


def exact_transform(name, x, **arguments):
    x = np.asarray(x)
    single = x.dtype.char in "efF"
    wider = np.float64 if single else np.longdouble
    if x.dtype.kind == "c" and name.rstrip("n") in COSINE:
        # SciPy ignores `orthogonalize` for complex input.
        return exact_transform(name, x.real, **arguments) + 1j * exact_transform(name, x.imag, **arguments)
    return getattr(scipy.fft, name)(
        x.astype(np.result_type(wider, 1j) if x.dtype.kind == "c" else wider), **arguments
    )


def dft_lengths(name, x, result, arguments):
    """The lengths that decide the accuracy limit."""
    if name[-1] in "2n":
        count = 2 if name[-1] == "2" else len(arguments["s"]) if arguments.get("s") else result.ndim
        axes = range(-count, 0) if arguments.get("axes") is None else arguments["axes"]
        given = arguments.get("s") or [-1] * len(axes)
    else:
        axes, given = [arguments.get("axis", -1)], [arguments.get("n", -1)]
    lengths = [result.shape[axis] for axis in axes]
    if name.startswith(("rfft", "ihfft")):
        lengths[-1] = np.shape(x)[axes[-1]] if given[-1] == -1 else given[-1]
    if arguments.get("type") == 1:
        return [n - 1 if "dct" in name else n + 1 for n in lengths]
    return lengths


def check(name, x, **arguments):
    """Asserts that gk's function gives SciPy's shape, type and values, and leaves its input alone."""
    before = np.array(x)
    result = getattr(gk.fft, name)(x, **arguments)
    exact = exact_transform(name, x, **arguments)
    single = before.dtype.char in "efF"
    assert isinstance(result, np.ndarray)
    assert result.dtype == np.result_type(
        np.float32 if single else np.float64, 1j if exact.dtype.kind == "c" else 1.0
    )
    # A few outputs can cancel to almost nothing by chance, so there the input gives the scale.
    scale = (
        max(np.linalg.norm(exact.ravel()), np.abs(before).max())
        if 0 < exact.size < 16 and before.size
        else None
    )
    assert_close(result, exact, dft_lengths(name, x, result, arguments), scale)
    np.testing.assert_array_equal(x, before)
    return result
