"""Checks the installed Python package against NumPy."""

import sys
from importlib.metadata import version

import numpy as np

import gk

assert gk.__file__.startswith(sys.prefix)
assert gk.__version__ == version("gk")

volume = np.random.default_rng(0).standard_normal((30, 64, 101))
np.testing.assert_allclose(gk.fft.rfftn(volume), np.fft.rfftn(volume), atol=1e-10)
np.testing.assert_allclose(gk.fft.ifft(volume.astype(np.complex64)), np.fft.ifft(volume), atol=1e-5)
try:
    gk.fft.fftn(volume, axes=(0, 0))
except ValueError:
    print("right with gk", gk.__version__)
