"""A small case of each kind of kernel. compute-sanitizer runs these; docs/testing.md has the command."""

import numpy as np
import pytest

import gk
from reference import assert_close, check, exact_transform, noise

KINDS = {
    "one step": ("fft", (33, 16), "F", {"axis": 0}),
    "short rows": ("fft", (70, 6), "F", {}),
    "rows": ("ifft", (5, 1000), "F", {}),
    "columns": ("fft", (360, 37), "D", {"axis": 0}),
    "padding and conversion": ("fftn", (19, 50), "e", {"s": (24, 40)}),
    "three axes": ("fftn", (3, 12, 10, 14), "F", {"axes": (1, 2, 3)}),
    "direct prime": ("fft", (9, 43), "F", {}),
    "bluestein": ("fft", (7, 97), "D", {}),
    "bluestein in a cluster": ("fft", (2, 10007), "F", {}),
    "line in a cluster": ("fft", (48000,), "F", {}),
    "image in a cluster": ("fftn", (256, 256), "F", {}),
    "columns in a cluster": ("fft", (2048, 35), "F", {"axis": 0}),
    "two passes": ("fft", (1 << 18,), "D", {}),
    "long bluestein": ("fft", (131071,), "D", {}),
    "real": ("rfft", (5, 512), "f", {}),
    "real of odd length": ("rfft", (5, 243), "f", {}),
    "real bluestein": ("rfft", (3, 202), "d", {}),
    "real line in a cluster": ("rfft", (48000,), "f", {}),
    "real image in a cluster": ("rfftn", (256, 256), "f", {}),
    "long real": ("rfft", (3**12,), "f", {}),
    "inverse real": ("irfftn", (48, 33), "F", {}),
    "inverse real in a cluster": ("irfftn", (256, 129), "F", {}),
    **{f"cosine {n}": ("dctn", (30, 48), "f", {"type": n}) for n in (1, 2, 3, 4)},
    "sine": ("dstn", (21, 64), "d", {}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kernel_of_each_kind_is_right(gpu, kind):
    name, shape, dtype, arguments = KINDS[kind]
    check(name, noise(shape, dtype), **arguments)


FUSED = {
    "map": lambda xp, fft, x: xp.pad(x[:, ::2] * 2, 1),
    "reductions": lambda xp, fft, x: x.sum(axis=0) + x.sum() + x.argmax(axis=1).max(),
    "load and store": lambda xp, fft, x: abs(fft.rfft(x * x))[:, 3:],
    "complex turn": lambda xp, fft, x: fft.ifft2(fft.fft2(x + 0j) * x),
    "real turns": lambda xp, fft, x: fft.rfft2(x * fft.irfft2(fft.rfft2(x) * x[:, :129])),
    "turn in real values": lambda xp, fft, x: fft.rfft2(fft.irfft2(x[:, :129] + 0j) * x),
}


@pytest.mark.parametrize("kind", FUSED)
def test_a_fused_kernel_of_each_kind_is_right(gpu, kind):
    x = noise((256, 256), "f")
    result = gk.fuse(lambda x: FUSED[kind](gk, gk.fft, x))(x)
    expected = FUSED[kind](np, np.fft, x.astype("d"))
    assert np.linalg.norm(result - expected) < 1e-6 * np.linalg.norm(expected)


@pytest.mark.large
@pytest.mark.parametrize(
    ("name", "shape", "dtype"), [("fftn", (37, 64, 64, 64), "F"), ("irfftn", (17, 1024, 513), "F")]
)
def test_a_relay_with_a_short_last_piece_is_right(gpu, name, shape, dtype):
    x, axes = noise(shape, dtype), range(1, len(shape))
    result = gk.asnumpy(getattr(gk.fft, name)(gk.asarray(x), axes=axes))
    assert_close(result, exact_transform(name, x, axes=axes), result.shape[1:])


def test_the_copy_kernel_reorders(gpu):
    values = noise((7, 9), "F")
    out = np.empty((7, 9), "F", order="F")
    gk.fft.fftn(gk.asarray(values), axes=(), out=out)
    np.testing.assert_array_equal(out, values)
