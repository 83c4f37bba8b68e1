"""A small case of each kind of kernel. compute-sanitizer runs these; docs/testing.md has the command."""

import re

import numpy as np
import pytest

import gk
from machine import ON_STANDIN
from passes import passes
from reference import assert_close, check, exact_transform, noise

RADICES = r"\([\d*]+\)"
AXIS = rf"\d+ {RADICES}"
CONVOLVED = r"\d+ \(convolution [\d*]+\)"
CLUSTER = r"on (?!1 x)\d+ x"


def assert_passes(lines, patterns):
    """The passes are as many as the patterns, and each has its own in it."""
    assert len(lines) == len(patterns) and all(map(re.search, patterns, lines)), "\n".join(lines)


def planned(name, x, axis=-1, **arguments):
    if not name.endswith("n"):
        arguments["axes"] = axis
    text = gk.fft.Plan(name.rstrip("n"), x.shape, x.dtype, **arguments).describe()
    return [line for line in text.splitlines() if not line.startswith("scratch:")]


# Kinds that the planner gives to a little work.
KINDS = {
    "one step": ("fft", (8, 16), "F", {"axis": 0}, [r"8 \(8\).* in 1 steps"]),
    "short rows": ("fft", (70, 6), "F", {}, [r"6 \(6\) -> output; \d+ lines"]),
    "rows": ("ifft", (5, 1000), "F", {}, [rf"1000 {RADICES}"]),
    "columns": ("fft", (360, 37), "D", {"axis": 0}, [rf"360 {RADICES}"]),
    "padding and conversion": ("fftn", (19, 50), "e", {"s": (24, 40)}, [r"input\+padding -> 24 .* x 40"]),
    "three axes": ("fftn", (3, 12, 10, 14), "F", {"axes": (1, 2, 3)}, [f"{AXIS} x {AXIS} x {AXIS}"]),
    "bluestein": ("fft", (7, 97), "D", {}, [CONVOLVED]),
    "two passes": ("fft", (1 << 18,), "D", {}, [f"input -> {AXIS}", f"output -> {AXIS}"]),
    "long bluestein": ("fft", (131071,), "D", {}, [r"input\+chirp", CONVOLVED, r"output\+chirp"]),
    "real": ("rfft", (5, 512), "f", {}, [rf"256 {RADICES} postprocessed"]),
    "real of odd length": ("rfft", (5, 243), "f", {}, [r"output\+half"]),
    "real bluestein": ("rfft", (3, 202), "d", {}, [f"{CONVOLVED} postprocessed"]),
    "long real": ("rfft", (3**12,), "f", {}, ["-> scratch", r"output\+folded"]),
    "inverse real": ("irfftn", (24, 17), "F", {}, [rf"\+complex_to_real -> {AXIS} x {AXIS}"]),
    **{f"cosine {n}": ("dctn", (30, 48), "f", {"type": n}, [rf"output\+dct{n}"] * 2) for n in (1, 2, 3, 4)},
    "sine": ("dstn", (21, 64), "d", {}, [r"output\+dst2"] * 2),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_kernel_of_each_kind_is_right(gpu, kind):
    name, shape, dtype, arguments, patterns = KINDS[kind]
    x = noise(shape, dtype)
    assert_passes(planned(name, x, **arguments), patterns)
    check(name, x, **arguments)


# Kinds that it gives only to work that fills the GPU. Each shape fills one multiprocessor.
AMPLE_KINDS = {
    "direct prime": ("fftn", (3000, 43), "F", (1,), r"43 \(43\)"),
    "bluestein in a cluster": ("fftn", (6, 16381), "F", (1,), f"{CONVOLVED}.*{CLUSTER}"),
    "line in a cluster": ("fftn", (2, 48000), "F", (1,), f"48000 .*{CLUSTER}"),
    "image in a cluster": ("fftn", (2, 256, 256), "F", (1, 2), f"{AXIS} x {AXIS}.*{CLUSTER}"),
    "columns in a cluster": ("fftn", (2, 2048, 35), "F", (1,), f"2048 .* lines .*{CLUSTER}"),
    "real line in a cluster": ("rfftn", (3, 32768), "d", (1,), f"16384 .* postprocessed.*{CLUSTER}"),
    "real image in a cluster": ("rfftn", (3, 256, 256), "f", (1, 2), f"x {AXIS} postprocessed.*{CLUSTER}"),
    "inverse real in a cluster": ("irfftn", (3, 256, 129), "F", (1, 2), f"complex_to_real.*{CLUSTER}"),
}
H100_MULTIPROCESSORS = 132


@pytest.mark.parametrize("kind", AMPLE_KINDS)
def test_a_kernel_of_each_kind_for_ample_work_is_right(gpu, kind, monkeypatch):
    name, shape, dtype, axes, pattern = AMPLE_KINDS[kind]
    if CLUSTER in pattern and not ON_STANDIN and not re.search(r"\bH[12]00\b", gpu.description):
        pytest.skip("these shapes are known to take clusters on an H100 or an H200 only")
    if name == "irfftn" and "H200" in gpu.description:
        pytest.skip("on an H200 the planner gives an inverse real transform two passes instead")
    monkeypatch.setenv("GK_STANDIN_MULTIPROCESSORS", "1")
    share = noise(shape, dtype)
    x = np.concatenate([share] * (1 if ON_STANDIN else H100_MULTIPROCESSORS))
    # A limit makes a context of its own, which asks the driver afresh what the GPU is.
    with gk.device("cuda", memory_limit=3 << 30):
        assert_passes(planned(name, x, axes=axes), [pattern])
        result = gk.asnumpy(getattr(gk.fft, name)(gk.asarray(x), axes=axes))
    exact = exact_transform(name, share, axes=axes)
    lengths = [(x if name == "rfftn" else result).shape[axis] for axis in axes]
    for part in result.reshape(-1, *exact.shape):
        assert_close(part, exact, lengths)


TURN = "-> and back"
FUSED = {
    "map": (lambda xp, fft, x: xp.pad(x[:, ::2] * 2, 1), [r"^multiply\(.*\) -> output0$"]),
    "reductions": (
        lambda xp, fft, x: x.sum(axis=0) + x.sum() + x.argmax(axis=1).max(),
        ["sum of 256", "sum of 65536", "argmax of 256", " max of 256", "^add"],
    ),
    "load and store": (lambda xp, fft, x: abs(fft.rfft(x * x)), [r"^multiply.* postprocessed -> abs"]),
    "complex turn": (lambda xp, fft, x: fft.ifft2(fft.fft2(x + 0j) * x), ["^add", TURN, "output0"]),
    "real turns": (
        lambda xp, fft, x: fft.rfft2(x * fft.irfft2(fft.rfft2(x) * x[:, :129])),
        ["postprocessed", TURN, f"complex_to_real.*{TURN} postprocessed", "output0"],
    ),
    "turn from scratch memory": (
        lambda xp, fft, x: fft.rfft2(x * fft.irfft2(1j * x[:, :129])),
        ["^multiply.* -> scratch", f"^scratch.complex_to_real.*{TURN} postprocessed", "output0"],
    ),
    "turn in real values": (
        lambda xp, fft, x: fft.rfft(fft.irfft(x[:, :129] + 0j) * x),
        [f"complex_to_real.*{TURN} postprocessed"],
    ),
}


@pytest.mark.parametrize("kind", FUSED)
def test_a_fused_kernel_of_each_kind_is_right(gpu, kind):
    function, patterns = FUSED[kind]
    x = noise((256, 256), "f")
    assert_passes(passes(lambda x: function(gk, gk.fft, x), x), patterns)
    result = gk.fuse(lambda x: function(gk, gk.fft, x))(x)
    expected = function(np, np.fft, x.astype("d"))
    assert np.linalg.norm(result - expected) < 1e-6 * np.linalg.norm(expected)


@pytest.mark.large
@pytest.mark.parametrize(
    ("name", "shape", "dtype"), [("fftn", (37, 64, 64, 64), "F"), ("irfftn", (301, 300, 101), "F")]
)
def test_l2_blocking_with_a_short_last_piece_is_right(gpu, name, shape, dtype):
    x, axes = noise(shape, dtype), range(1, len(shape))
    assert any("from the L2 cache" in line for line in planned(name, x, axes=axes))
    result = gk.asnumpy(getattr(gk.fft, name)(gk.asarray(x), axes=axes))
    assert_close(result, exact_transform(name, x, axes=axes), result.shape[1:])


def test_the_copy_kernel_reorders(gpu):
    values = noise((7, 9), "F")
    out = np.empty((7, 9), "F", order="F")
    gk.fft.fftn(gk.asarray(values), axes=(), out=out)
    np.testing.assert_array_equal(out, values)
