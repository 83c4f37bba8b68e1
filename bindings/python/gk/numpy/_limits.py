"""The limits of a type, as the array API standard has them."""

from __future__ import annotations

import types
from typing import Any

import gk

_REALS = "eps", "epsneg", "max", "min", "resolution", "smallest_normal", "smallest_subnormal", "tiny"
_OTHERS = "bits", "dtype", "iexp", "machep", "maxexp", "minexp", "negep", "nexp", "nmant", "precision"


def finfo(type: Any, /) -> Any:
    """As `gk.finfo`, but its real numbers are Python's floats."""
    limits = gk.finfo(type)
    reals = {name: float(getattr(limits, name)) for name in _REALS}
    return types.SimpleNamespace(**reals, **{name: getattr(limits, name) for name in _OTHERS})
