"""The edges of the CPU's vector loops, against NumPy: odd lengths, strides, each type, NaNs and zeros."""

import numpy as np
import pytest

import gk
import gk.numpy as xp
from machine import run_python
from test_random_numbers import philox

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
REALS = ["f4", "f8"]
# On either side of a vector, a sorting network, a block and a long block.
LENGTHS = [1, 2, 7, 9, 31, 32, 33, 64, 65, 127, 129, 257, 1023, 1025, 4097, 9001]


@pytest.fixture(autouse=True)
def on_the_cpu():
    with gk.device("cpu"):
        yield


def any_bits(rng, count, dtype):
    return rng.integers(256, size=count * np.dtype(dtype).itemsize, dtype=np.uint8).view(dtype)


def assert_bits(result, expected, nan_payloads=True):
    result = gk.asnumpy(result)
    if not nan_payloads:
        result, expected = (np.where(x != x, np.nan, x).astype(x.dtype) for x in (result, expected))
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    bits = f"u{min(result.itemsize, 8)}"
    np.testing.assert_array_equal(result.ravel().view(bits), expected.ravel().view(bits))


@pytest.mark.parametrize("dtype", ["i2", "i4", "u4", "i8", "u8", *REALS])
def test_a_sort_has_the_bits_of_a_stable_one(dtype):
    rng = np.random.default_rng(0)
    ends = np.finfo(dtype) if dtype in REALS else np.iinfo(dtype)
    few = [ends.min, ends.max, 0, 1, *([-0.0, np.nan, -np.nan, np.inf, -np.inf] if dtype in REALS else [])]
    for count in [*LENGTHS, 70_001]:
        ramp, mixed = np.arange(count).astype(dtype), rng.integers(-99, 99, count).astype(dtype)
        ties = rng.choice(np.array(few, dtype), count)
        kinds = [any_bits(rng, count, dtype), mixed, ties, np.minimum(ramp, ramp[::-1]), ramp, ramp[::-1]]
        for x in [*kinds, np.full(count, ends.max, dtype), np.append(mixed, np.array(few[-5:], dtype)[:1])]:
            assert_bits(gk.sort(x), np.sort(x, kind="stable"))
    x = any_bits(rng, 45 * 201, dtype).reshape(45, 201)
    for axis in (0, 1):
        assert_bits(gk.sort(x[::-1, ::2], axis), np.sort(x[::-1, ::2], axis, kind="stable"))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_of_every_size_divide_exactly(dtype):
    rng, ends = np.random.default_rng(1), np.iinfo(dtype)
    near = [sign * 2**n + d for sign in (1, -1) for n in (0, 2, 31, 49, 50, 51, 53) for d in (-1, 0, 1)]
    edges = np.array([n for n in [*near, ends.min, ends.max] if ends.min <= n <= ends.max], dtype)
    a, b = (any_bits(rng, 9001, dtype) >> rng.integers(ends.bits, size=9001, dtype=dtype) for _ in range(2))
    for x, y in [(edges[:, None], edges), (a, b), (a * b, b), (a * b - 1, b), (a[::-3], 7)]:
        with np.errstate(all="ignore"):
            assert_bits(gk.floor_divide(x, y), x // y)
            assert_bits(gk.remainder(x, y), x % y)


@pytest.mark.parametrize("dtype", REALS)
def test_real_remainders_are_exact(dtype):
    rng, ends = np.random.default_rng(2), np.finfo(dtype)
    sizes = [
        0,
        ends.smallest_subnormal,
        ends.tiny,
        0.1,
        0.3,
        1,
        3,
        2**24 - 1,
        2**24,
        ends.max,
        np.inf,
        np.nan,
    ]
    edges = np.array([*sizes, *(-size for size in sizes)], dtype)
    b = any_bits(rng, 20_001, dtype)
    with np.errstate(all="ignore"):
        ratios = (rng.standard_normal(b.size) * 2.0 ** rng.integers(-3, 28, b.size)).astype(dtype)
        multiples = b * np.rint(ratios)
        pairs = [(b * ratios, b), (multiples, b), (np.nextafter(multiples, 0), b), (ratios[::2], 0.3)]
        for x, y in [(edges[:, None], edges), *pairs]:
            assert_bits(gk.remainder(x, y), x % y, nan_payloads=False)
        x = rng.standard_normal(1001).astype(dtype) * 99
        for y in (x[::-1], 0.3, -0.3):
            assert_bits(gk.floor_divide(x, y), x // y)
        assert_bits(gk.floor_divide(edges[:, None], edges[5:7]), edges[:, None] // edges[5:7], False)


def test_long_integers_round_once_to_double_precision():
    rng = np.random.default_rng(3)
    x = any_bits(rng, 4099, "i8") >> rng.integers(64, size=4099)
    x[:7] = 0, -1, 2**53 + 1, 2**53 + 3, -(2**53) - 1, 2**63 - 1, -(2**63)
    assert_bits(gk.astype(x, np.float64), x.astype(np.float64))
    assert_bits(gk.fuse(lambda a: a.astype(np.uint64) >> 3)(x), x.astype(np.uint64) >> 3)


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "i8", "u8", *REALS])
def test_an_extreme_is_found_first_wherever_it_lies(dtype):
    rng = np.random.default_rng(4)
    for count in LENGTHS:
        places = np.unique([0, count // 2, count - 1, *rng.integers(count, size=4)])
        rows = []
        for value in [0, 99, *([np.nan, -np.inf] if dtype in REALS else [])]:
            x = rng.integers(1, 9, (len(places), count)).astype(dtype)
            x[range(len(places)), places] = x[::2, -1] = value
            rows += [x, -x] if dtype in REALS else [x]
        x = np.concatenate(rows)
        for name in ("max", "min", "argmax", "argmin", "any", "all"):
            for view in (x, x[:, ::-2]):
                expected = getattr(np, name)(view, axis=1)
                assert_bits(
                    getattr(gk, name)(view, axis=1), expected, nan_payloads=expected.dtype.kind != "f"
                )


def test_philox_has_the_same_bits_in_a_vector_and_after_the_last():
    key, rng = int(np.random.SeedSequence(5).generate_state(1, np.uint64)[0]), gk.random.default_rng(5)
    drawn = [n for count in (3, 8, 1037) for n in rng.integers(2**64, size=count, dtype=np.uint64).tolist()]
    assert drawn == [philox(key, i) for i in range(len(drawn))]


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "f8", "c16"])
def test_strided_and_repeated_values_are_read_to_their_last(dtype):
    rng = np.random.default_rng(6)
    for count in (15, 16, 17, 1025, 4099):
        for step in (-2, -1, 2, 3, 4, 5):
            x = rng.integers(3, size=(count - 1) * abs(step) + 1).astype(dtype)
            assert_bits(gk.asarray(x)[::step].copy(), x[::step].copy())
        column = np.array([1, 1, 0, 2, 2], dtype)[:, None]
        y = rng.integers(3, size=(5, count)).astype(dtype)
        assert_bits(gk.multiply(column, y), column * y)


def test_operations_on_truths_give_zeros_and_ones():
    a, b = np.random.default_rng(9).random((2, 4099)) < 0.5
    names = "add multiply maximum minimum equal not_equal less less_equal bitwise_and bitwise_or bitwise_xor"
    for name in names.split():
        assert_bits(getattr(gk, name)(a, b), getattr(np, name)(a, b))
    assert_bits(gk.bitwise_invert(a), ~a)
    assert_bits(gk.where(a, b, b[::-1]), np.where(a, b, b[::-1]))


def test_any_byte_but_zero_is_true():
    x = np.arange(5000).astype(np.uint8)
    truths = gk.asarray(x).view(bool)
    assert_bits(truths.copy(), x != 0)
    assert_bits(truths[::3].astype(np.int32), (x[::3] != 0).astype(np.int32))
    assert truths.sum() == np.count_nonzero(x)
    assert_bits(gk.nonzero(truths)[0], np.flatnonzero(x))


@pytest.mark.parametrize("shape", [(700, 3), (9, 511), (9, 513), (5, 1030), (3, 4100)])
def test_rows_of_any_length_are_moved_and_summed(shape):
    x = np.random.default_rng(7).integers(99, size=shape).astype("f")
    a = gk.asarray(x)
    for axis in (0, 1):
        assert_bits(gk.roll(a, 2, axis), np.roll(x, 2, axis))
        assert_bits(gk.pad(a, 20).sum(axis), np.pad(x, 20).sum(axis))
        assert_bits(a.T.argmax(axis), x.T.argmax(axis))
        np.testing.assert_array_equal(xp.gradient(a, axis=axis).get(), np.gradient(x, axis=axis))
    assert_bits(gk.tril(a, 1), np.tril(x, 1))
    a[:, 1:] *= a[:, :1].copy()
    a[...] = gk.roll(a, 1, 1)
    x[:, 1:] *= x[:, :1]
    assert_bits(a, np.roll(x, 1, 1))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8", "c16"])
def test_indices_gather_and_scatter_whether_or_not_some_are_outside(dtype):
    rng = np.random.default_rng(8)
    x = rng.integers(99, size=(37, 5)).astype(dtype)
    for count in (33, 1025, 2500):
        rows, columns = rng.integers(-37, 37, count), rng.integers(5, size=count)
        a, expected = gk.asarray(x), x.copy()
        assert_bits(a[gk.asarray(rows), gk.asarray(columns)], x[rows, columns])
        np.add.at(a, (gk.asarray(rows), gk.asarray(columns)), 1)
        np.add.at(expected, (rows, columns), 1)
        assert_bits(a, expected)
        for stray in (0, 37, -38, 2**63 - 1, -(2**63)):
            rows[-1] = stray
            assert_bits(gk.take(x[:, 0], rows, mode="wrap"), x[rows % 37, 0])
            assert_bits(gk.take(x[:, 0], rows, mode="clip"), x[rows.clip(0, 36), 0])
        values = rng.integers(3, size=(count, 2)).astype(dtype)
        a = gk.asarray(values)
        assert_bits(a[a != 1], values[values != 1])
        for found, wanted in zip(gk.nonzero(a.T), np.nonzero(values.T), strict=True):
            assert_bits(found, wanted)


def test_one_index_outside_among_many_is_an_error():
    x, places = np.arange(10), np.resize(np.arange(-10, 10), 70_001)
    assert_bits(gk.asarray(x)[gk.asarray(places)], x[places])
    for stray in (10, -11):
        places[-1] = stray
        with pytest.raises(IndexError, match=f"index {stray} is out of bounds"):
            gk.asarray(x)[gk.asarray(places)]


@pytest.mark.parametrize("width", [600, 1024, 2500])
def test_long_rows_that_share_their_positions(width):
    x = np.random.default_rng(0).random((3, 4, width), np.float32)
    on = gk.asarray(x)
    for shift, axis in [(3, 2), (-700, 2), (1, 1), ((1, 5), (0, 2))]:
        np.testing.assert_array_equal(gk.roll(on, shift, axis).get(), np.roll(x, shift, axis))
    widths = [(0, 0), (0, 0), (9, 30)]
    np.testing.assert_array_equal(xp.pad(on, widths, "reflect").get(), np.pad(x, widths, "reflect"))


def test_places_in_an_array_too_large_for_the_cache():
    rng = np.random.default_rng(0)
    places, values = rng.integers(0, 300_000, 5000), rng.random(300_000)
    np.testing.assert_array_equal(xp.bincount(places).get(), np.bincount(places))
    np.testing.assert_array_equal(xp.take(values, places).get(), values[places])
    # A few values have no bin, so only some blocks can do without their guards.
    places[::1500] = -5
    edges = np.arange(300_001)
    np.testing.assert_array_equal(xp.histogram(places, edges)[0].get(), np.histogram(places, edges)[0])


def test_the_loops_without_avx2_pass_the_same_tests():
    code = f"raise SystemExit(__import__('pytest').main([{__file__!r}, '-q', '-k', 'not without_avx2']))"
    assert " passed" in run_python(code, GK_CPU_ISA="baseline")
