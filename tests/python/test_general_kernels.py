"""The general kernels give the bits of the specialised ones, which other tests hold to SciPy and NumPy."""

import contextlib
import random
import re

import numpy as np
import pytest

import gk
from machine import ON_STANDIN, effort
from random_folds import random_fold
from reference import noise
from test_kernel_kinds import AMPLE_KINDS, FUSED, H100_MULTIPROCESSORS, KINDS

pytestmark = pytest.mark.specialised
GENERAL = " (general kernel)"


@pytest.fixture
def forms(gpu, monkeypatch):
    """Gives `work()` in each form. A limit makes a context of its own, which reads the variable."""

    def both(work, family=0):
        results = []
        for number, when in enumerate(["never", "always"]):
            monkeypatch.setenv("GK_SPECIALISE", when)
            with gk.device("cuda", memory_limit=(8 + 2 * family + number) << 30):
                assert (GENERAL in gk.fft.Plan("fft", (8, 16), "F").describe()) == (when == "never")
                results.append(work())
        return results

    return both


def assert_same_bits(general, specialised):
    """But for a NaN's."""
    if not isinstance(general, (list, tuple)):
        general, specialised = [general], [specialised]
    for number, pair in enumerate(zip(general, specialised, strict=True)):
        a, b = (np.ascontiguousarray(gk.asnumpy(x)) for x in pair)
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        if a.dtype.kind == "c":
            a, b = a.view(a.real.dtype), b.view(a.real.dtype)
        np.testing.assert_array_equal(a, b, f"result {number}")
        if a.dtype.kind == "f":
            np.testing.assert_array_equal(
                np.signbit(a) & (a == a), np.signbit(b) & (b == b), f"result {number}"
            )


def quick(names, fast):
    return [name if name in fast else pytest.param(name, marks=pytest.mark.large) for name in names]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_pass_has_the_same_bits(forms, kind):
    name, shape, dtype, arguments, _ = KINDS[kind]
    x = noise(shape, dtype)
    assert_same_bits(*forms(lambda: getattr(gk.fft, name)(gk.asarray(x), **arguments)))


@pytest.mark.parametrize("kind", AMPLE_KINDS)
def test_each_kind_of_pass_for_ample_work_has_the_same_bits(forms, kind, monkeypatch):
    name, shape, dtype, axes, _ = AMPLE_KINDS[kind]
    monkeypatch.setenv("GK_STANDIN_MULTIPROCESSORS", "1")
    x = np.concatenate([noise(shape, dtype)] * (1 if ON_STANDIN else H100_MULTIPROCESSORS))
    assert_same_bits(*forms(lambda: getattr(gk.fft, name)(gk.asarray(x), axes=axes), family=1))


@pytest.mark.parametrize("kind", FUSED)
def test_each_kind_of_fused_pass_has_the_same_bits(forms, kind):
    x = noise((256, 256), "f")
    assert_same_bits(*forms(lambda: gk.fuse(lambda x: FUSED[kind][0](gk, gk.fft, x))(gk.asarray(x))))


def folded(function, x):
    """Having checked that the reduction is within a pass."""
    fused, x = gk.fuse(function), gk.asarray(x)
    assert re.search(r"-> (sum|prod|(arg)?m(in|ax)) ->.* threads", fused.describe(x))
    return fused(x)


@pytest.mark.parametrize("kind", quick([name for name in KINDS if name != "one step"], ["real", "cosine 3"]))
def test_each_kind_of_pass_has_the_same_sum(forms, kind):
    """Its terms have either sign, so that any change in their order shows."""
    name, shape, dtype, arguments, _ = KINDS[kind]
    x = noise(shape, dtype)
    assert_same_bits(*forms(lambda: folded(lambda x: getattr(gk.fft, name)(x, **arguments).sum(), x)))


@pytest.mark.parametrize("kind", quick(AMPLE_KINDS, ["real image in a cluster"]))
def test_each_kind_of_pass_for_ample_work_has_the_same_sums(forms, kind, monkeypatch):
    name, shape, dtype, axes, _ = AMPLE_KINDS[kind]
    monkeypatch.setenv("GK_STANDIN_MULTIPROCESSORS", "1")
    x = np.concatenate([noise(shape, dtype)] * (1 if ON_STANDIN else H100_MULTIPROCESSORS))
    over = axes if len(axes) == x.ndim - 1 and kind != "direct prime" else None
    assert_same_bits(
        *forms(lambda: folded(lambda x: getattr(gk.fft, name)(x, axes=axes).sum(axis=over), x), family=1)
    )


AMPLE_LENGTHS = {1: [4096, 10007, 24000, 32768, 50000, 65536], 2: [96, 128, 200, 256, 360], 3: [24, 32, 50]}


@pytest.mark.large
@pytest.mark.parametrize("seed", range(40))
def test_random_large_batches_have_the_same_sums(forms, seed):
    """Many of them take clusters."""
    rng = random.Random(seed)
    name = rng.choice(["fftn", "rfftn", "rfftn", "irfftn", "dctn", "idctn"])
    rank = rng.randint(1, 3)
    shape = rng.choices(AMPLE_LENGTHS[rank], k=rank)
    axes = tuple(range(1, rank + 1))
    if name == "irfftn":
        shape[-1] = shape[-1] // 2 + 1
    x = noise(shape, rng.choice("FD" if name in ("fftn", "irfftn") else "fd"))
    x = np.broadcast_to(x, ((1 << 23) // x.size, *shape)).copy()
    assert_same_bits(*forms(lambda: folded(lambda x: getattr(gk.fft, name)(x, axes=axes).sum(axis=axes), x)))


FOLDS = {
    "product": lambda y: gk.exp(y / 99).prod(axis=1),
    "real product": lambda y: (1 + y.real / 99).prod(),
    "part of a sum": lambda y: y[:, 7:].sum(axis=1),
    "count": lambda y: (y.real > 0).sum(axis=1),
    "narrow integers": lambda y: y.real.astype("int8").argmin(axis=1),
    "unsigned integers": lambda y: abs(y).astype("uint64").max(axis=1),
    "halves": lambda y: y.real.astype("float16").min(axis=1),
    "any": lambda y: gk.any(abs(y) > 90, axis=1),
    "zeros": lambda y: (y.real * 0).max(axis=1),
    "shifted peak": lambda y: gk.fft.fftshift(abs(y), 1).argmax(axis=1),
    "double peak": lambda y: abs(y).astype("float64").argmax(),
}


@pytest.mark.parametrize("kind", quick(FOLDS, ["shifted peak"]))
def test_each_kind_of_fold_has_the_same_bits(forms, kind):
    x = noise((40, 600), "F")
    assert_same_bits(*forms(lambda: folded(lambda x: FOLDS[kind](gk.fft.fft(x)), x)))


@pytest.mark.large
@pytest.mark.parametrize("seed", range(60))
def test_random_reductions_of_transforms_have_the_same_bits(forms, seed):
    function, x = random_fold(random.Random(seed))
    if seed % 2 == 1:
        x = x.astype("F" if x.dtype.kind == "c" else "f")
    assert_same_bits(*forms(lambda: gk.fuse(function)(gk, gk.fft, gk.asarray(x))))


@pytest.mark.parametrize("seed", quick(range(40), [0]))
def test_random_transforms_have_the_same_bits(forms, seed):
    rng = np.random.default_rng(seed)
    for _ in range(6):
        name = rng.choice(["fftn", "ifftn", "rfftn", "irfftn", "hfftn", "dctn", "idstn"])
        rank = rng.integers(1, 4)
        shape = (rng.integers(1, 9), *(int(2 ** rng.uniform(1.2, 15 / rank)) for _ in range(rank)))
        arguments = {"axes": range(1, rank + 1), "norm": rng.choice(["ortho", "forward"])}
        if name in ("dctn", "idstn"):
            arguments["type"] = rng.integers(1, 5)
        x = noise(shape, rng.choice(list("fd" if name in ("rfftn", "dctn") else "FD")))
        assert_same_bits(*forms(lambda: getattr(gk.fft, name)(gk.asarray(x), **arguments)))  # noqa: B023


@pytest.mark.large
@pytest.mark.parametrize("dtype", "FD")
def test_each_radix_has_the_same_bits(forms, dtype):
    for radix in [*range(2, 33), 37, 43, 61]:
        x = noise((4096, radix * radix), dtype)
        assert_same_bits(*forms(lambda: gk.fft.fft(gk.asarray(x))))  # noqa: B023


def awkward_values(dtype):
    if np.dtype(dtype).kind == "b":
        return np.array([False, True])
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, 9, 40, -1, -7, limits.max, limits.min, limits.min + 1, limits.max // 3]
        return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)
    real = np.array([0.0, -0.0, 1, -1, 0.3, -2.5, 7.1, 1e-7, 6e4, np.inf, -np.inf, np.nan])
    if np.dtype(dtype).kind == "c":
        return np.stack(np.meshgrid(real[1::2], real[::2]), -1).view("D").ravel().astype(dtype)
    return real.astype(dtype)


EXACT = """add subtract multiply divide floor_divide remainder maximum minimum copysign nextafter equal
not_equal less less_equal bitwise_and bitwise_or bitwise_xor bitwise_left_shift bitwise_right_shift
bitwise_invert negative conj real imag isnan isinf isfinite floor ceil trunc round"""
APPROXIMATE = """pow atan2 hypot abs sign sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan
sinh cosh tanh asinh acosh atanh"""


def operations_on(names, a, b):
    """Those that take the type."""
    results = []
    for name in names.split():
        operands = (a, b)[: getattr(getattr(np, name), "nin", 1)]
        with contextlib.suppress(TypeError):
            results.append(getattr(gk, name)(*operands))
    assert len(results) > min(10, len(names.split()) / 2)
    return results


INTEGERS = ["bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))]
INEXACT = ["float16", "float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize(
    "dtype", quick(INTEGERS + INEXACT, ["bool", "int8", "uint64", "float16", "complex128"])
)
def test_each_exact_operation_and_cast_has_the_same_bits(forms, dtype):
    a, b = np.meshgrid(*[awkward_values(dtype)] * 2)
    is_integer = dtype in INTEGERS

    def function(a, b):
        # What a NaN or too large a number becomes as an integer is not defined.
        types = INTEGERS + INEXACT if is_integer else ["bool", *INEXACT[3 if "complex" in dtype else 0 :]]
        casts = [a.astype(name) for name in types]
        names = EXACT + (" pow abs sign" if is_integer else "")
        return [*operations_on(names, a, b), gk.where(a == b, a, b), *casts]

    assert_same_bits(*forms(lambda: gk.fuse(function)(gk.asarray(a), gk.asarray(b))))


@pytest.mark.parametrize("dtype", quick(INEXACT[1:], ["float32"]))
def test_a_library_function_keeps_its_bits_when_it_is_specialised(gpu, dtype, monkeypatch):
    """The first call is general, unless this NVRTC is not known to have the maths library of the build's."""
    monkeypatch.setenv("GK_SPECIALISE", "background")
    monkeypatch.setenv("GK_CACHE_LIMIT_MB", "0")
    rng, count = np.random.default_rng(0), effort(gpu, cpu=0, gpu=1_000_000, standin=2000)
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    values = np.concatenate([noise((count,), dtype) * 3, any_bits])
    awkward = np.meshgrid(*[awkward_values(dtype)] * 2)
    with gk.device("cuda", memory_limit=7 << 30):
        a, b = (
            gk.asarray(np.append(x, y))
            for x, y in zip(awkward, [values, rng.permutation(values)], strict=True)
        )
        fused = gk.fuse(lambda a, b: [*operations_on(APPROXIMATE, a, b), gk.special.erf(a.real)])
        first = fused(a, b)
        fused.specialise(a, b)
        assert GENERAL not in fused.describe(a, b)
        assert_same_bits(first, fused(a, b))


def scattered(x, index):
    result = gk.zeros((40,), dtype=x.dtype)
    gk.numpy.add.at(result, index, gk.round(x[0] * 8) if x.dtype.kind in "fc" else x[0])
    return result


STATEMENTS = {
    "sums": lambda x, index: [x.sum(), x.sum(axis=0), (x * x).sum(axis=1), x[:, :9].prod(axis=1)],
    "extremes": lambda x, index: [x.real.max(axis=0), x.real.min(), x.real.argmax(axis=1), x.real.argmin()],
    "scans": lambda x, index: [
        gk.cumulative_sum(x.reshape(-1), dtype=x.dtype),
        gk.cumulative_prod(x, axis=0),
    ],
    "sorts": lambda x, index: [gk.sort(x.real, axis=0), gk.sort(x.real.reshape(-1)), gk.argsort(x.real)],
    "index maps": lambda x, index: [
        gk.pad(x, 4, mode="reflect")[:, ::3],
        gk.roll(x, index[0], axis=1),
        gk.pad(gk.repeat(x, 3, axis=0), 1),
        x[:, index],
    ],
    "scatter": scattered,
    "stencil": lambda x, index: gk.ndimage.gaussian_filter(x, 1.3),
    "random numbers": lambda x, index: gk.random.default_rng(3).integers(5, 1000, x.shape) + index,
    "normal numbers": lambda x, index: sum(
        gk.random.default_rng(3).standard_normal(x.shape, t) for t in "fd"
    ),
}


@pytest.mark.parametrize(
    "dtype", quick(["int8", "uint64", "float32", "float64", "complex64", "complex128"], ["int8", "float32"])
)
@pytest.mark.parametrize("kind", STATEMENTS)
def test_each_kind_of_statement_has_the_same_bits(forms, kind, dtype):
    x = noise((5, 3001), dtype)
    if kind == "sorts" and dtype.startswith("float"):
        x[:, :60] = np.resize(awkward_values(dtype), 60)
    index = np.arange(3001) * 7 % 40
    assert_same_bits(*forms(lambda: STATEMENTS[kind](gk.asarray(x), gk.asarray(index))))


def test_code_too_long_for_a_launchs_argument_has_the_same_bits(forms):
    x = noise((6, 7, 8, 60), "F")
    fused = gk.fuse(lambda x: sum(gk.pad(x, 1)[..., n : n + 9] * n for n in range(1, 13)))
    assert_same_bits(*forms(lambda: fused(gk.asarray(x))))
