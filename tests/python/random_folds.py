"""Random transforms that end in a reduction."""

import numpy as np

from machine import ON_STANDIN
from reference import noise


def random_fold(rng):
    """A `function(xp, fft, x)`, and its argument."""
    lengths = [(512,), (600,), (263,), (1369,), (16, 32), (18, 30), (17, 19), (6, 8, 12), (4, 1100)]
    shape = rng.choice(
        lengths if ON_STANDIN else [*lengths, (1 << 17,), (40009,), (300, 260), (70000,), (4, 8209)]
    )
    batch, axes = rng.choice([(), (1,), (3,), (2, 5)]), tuple(range(-len(shape), 0))
    kind = rng.choice(["fftn", "ifftn", "rfftn", "irfftn", "dctn", "idstn"])
    move = rng.choice(
        [
            lambda fft, y: y,
            lambda fft, y: y,
            lambda fft, y: y[..., 1:],
            lambda fft, y: fft.fftshift(y, axes),
            lambda fft, y: y[::-1],
        ]
    )
    name, over = (
        rng.choice(["sum", "mean", "max", "min", "argmax", "argmin"]),
        rng.choice([None, axes, axes, -1]),
    )

    def function(xp, fft, a):
        y = abs(move(fft, getattr(fft, kind)(a, axes=axes, norm="ortho")) + 0.25)
        if xp is np and name.startswith("arg") and over == axes:
            return getattr(np, name)(y.reshape(*y.shape[: -len(axes)], -1), axis=-1)
        return getattr(xp, name)(y, axis=over)

    # Real values have spectra with pairs of equal size, between which rounding would choose.
    if kind == "rfftn" and name.startswith("arg"):
        return random_fold(rng)
    return function, noise(
        (*batch, *shape), "d" if kind in ("rfftn", "dctn", "idstn") else "D", rng.randrange(99)
    )
