"""gk.random: Philox's own bits, the right distributions, and the same numbers however they are drawn."""

import copy
import pickle

import numpy as np
import pytest
import scipy.stats

import gk
import gk.numpy as xp
from agreement import assert_same
from machine import effort


def philox_block(key, counter, stream=0):
    """Philox4x32-10, from the paper of Salmon, Moraes, Dror and Shaw."""
    words, keys = [counter % 2**32, counter >> 32, stream, 0], [key % 2**32, key >> 32]
    for _ in range(10):
        first, second = 0xD2511F53 * words[0], 0xCD9E8D57 * words[2]
        words = [
            second >> 32 ^ words[1] ^ keys[0],
            second % 2**32,
            first >> 32 ^ words[3] ^ keys[1],
            first % 2**32,
        ]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def philox(key, counter):
    low, high, *_ = philox_block(key, counter)
    return high << 32 | low


def test_the_integers_of_a_seed_are_philoxs_on_every_device(device):
    assert philox(0, 0) == 0xE169C58D6627E8D5
    key, rng = int(np.random.SeedSequence(7).generate_state(1, np.uint64)[0]), gk.random.default_rng(7)
    drawn = [n for _ in range(2) for n in rng.integers(2**64, size=5, dtype=np.uint64).tolist()]
    assert drawn == [philox(key, i) for i in range(10)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pairs_of_normal_numbers_have_the_radii_of_their_bits(device, dtype):
    key, radii = int(np.random.SeedSequence(7).generate_state(1, np.uint64)[0]), []
    for counter in range(20):
        a, b, c, d = philox_block(key, counter, np.dtype(dtype).itemsize)
        pairs = (a << 32 | b % 256 << 24, c << 32 | d % 256 << 24) if dtype == np.float32 else (a << 32 | b,)
        radii += [np.sqrt(-2 * np.log(bits / 2**64)) for bits in pairs]
    drawn = gk.random.default_rng(7).standard_normal((len(radii), 2), dtype).get()
    np.testing.assert_allclose(np.hypot(*drawn.T), radii, rtol=50 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normal_numbers_are_the_same_wherever_a_draw_starts(device, dtype):
    # Large draws go by packs, and these start at each place in a Philox block.
    counts = [1, *[effort(device, cpu=4096, gpu=2**20, standin=2**17), 1] * 4]
    whole, rng = gk.random.default_rng(2).standard_normal(sum(counts), dtype).get(), gk.random.default_rng(2)
    np.testing.assert_array_equal(
        np.concatenate([rng.standard_normal(n, dtype).get() for n in counts]), whole
    )
    back = gk.fuse(lambda rng: rng.standard_normal(64, dtype)[::-3] * 1)(gk.random.default_rng(2))
    np.testing.assert_array_equal(back.get(), whole[:64][::-3])


def angles_of_pairs(rng, count, dtype):
    return gk.atan2(*rng.standard_normal((count, 2), dtype).T)


@pytest.mark.parametrize(
    ("draw", "law"),
    [
        (lambda rng, n: rng.standard_normal(n, np.float32), scipy.stats.norm()),
        (lambda rng, n: rng.poisson(47.5, n), scipy.stats.poisson(47.5)),
        *(
            pytest.param(*case, marks=pytest.mark.large)
            for case in [
                (lambda rng, n: rng.normal(3, 2, n), scipy.stats.norm(3, 2)),
                (lambda rng, n: angles_of_pairs(rng, n, "f"), scipy.stats.uniform(-np.pi, 2 * np.pi)),
                (lambda rng, n: angles_of_pairs(rng, n, "d"), scipy.stats.uniform(-np.pi, 2 * np.pi)),
                (lambda rng, n: rng.random(n, np.float32), scipy.stats.uniform()),
                (lambda rng, n: rng.uniform(-1, 4, n), scipy.stats.uniform(-1, 5)),
                (lambda rng, n: rng.integers(-3, 4, n, np.int8), scipy.stats.randint(-3, 4)),
                (lambda rng, n: rng.poisson(gk.full(n, 0.7)), scipy.stats.poisson(0.7)),
                (lambda rng, n: rng.poisson(1e9, n), scipy.stats.poisson(1e9)),
                (lambda rng, n: rng.choice(3, n, p=[0.25, 0.5, 0.25]), scipy.stats.binom(2, 0.5)),
                (lambda rng, n: rng.permutation(50 * n)[:n] / (50 * n), scipy.stats.uniform()),
            ]
        ),
    ],
)
def test_a_sample_follows_its_law(device, draw, law):
    count = effort(device, cpu=40_000, gpu=40_000, standin=4000)
    sample = np.sort(draw(gk.random.default_rng(1), count).get())
    places = np.unique(sample)[:: count // 1000 if sample.dtype.kind == "f" or sample.max() > 999 else 1]
    gaps = np.searchsorted(sample, places, "right") / count - law.cdf(places)
    # Kolmogorov's statistic passes this once in a thousand samples.
    assert abs(gaps).max() < 1.95 / np.sqrt(count)


@pytest.mark.large
def test_a_fused_function_draws_what_the_plain_one_does_at_each_call(device):
    def noisy(rng, x):
        return (
            x + rng.normal(size=x.shape) * rng.integers(5),
            rng.permutation(x),
            rng.choice(x, 3, replace=False),
        )

    x, fused = gk.arange(6.0), gk.fuse(noisy)
    first, second = gk.random.default_rng(3), gk.random.default_rng(3)
    for _ in range(3):
        results = fused(first, x)
        assert_same(results, [one.get() for one in noisy(second, x)])
    assert sorted(results[1].tolist()) == x.tolist() and len(set(results[2].tolist())) == 3


def test_a_copy_or_a_pickle_goes_on_from_the_same_place():
    rng = gk.random.default_rng(5)
    rng.random(3)
    others = copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))
    assert [other.random(4).tolist() for other in others] == [rng.random(4).tolist()] * 2


def test_seeding_restarts_a_function_that_is_already_fused():
    fused = gk.fuse(lambda x: x + xp.random.randn(3))
    xp.random.seed(1)
    first, second = (fused(gk.zeros(3)).tolist() for _ in range(2))
    xp.random.seed(1)
    assert first != second and fused(gk.zeros(3)).tolist() == first


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda rng: rng.integers(3, 3), "no integer"),
        (lambda rng: rng.integers(300, dtype=np.uint8), "out of bounds"),
        (lambda rng: rng.poisson(gk.asarray([1, -1.0])), "lam"),
        (lambda rng: rng.normal(0, -1), "scale"),
        (lambda rng: rng.choice(2, 3, replace=False), "cannot be taken"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), "sum to 1"),
    ],
)
def test_a_bad_argument_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call(gk.random.default_rng(0))
