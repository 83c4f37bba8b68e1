"""The array libraries that the loops run on."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft

import gk


@dataclass(frozen=True)
class Library:
    xp: Any
    fft: Any
    windows: Callable[..., Any]
    # A decorator for a function whose first argument is this library.
    fuse: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda function: function


GK = Library(gk, gk.fft, gk.sliding_window_view, functools.cache(gk.fuse))
NUMPY = Library(np, scipy.fft, np.lib.stride_tricks.sliding_window_view)
