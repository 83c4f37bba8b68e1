"""Lengths with small prime factors. The values are SciPy's, and all of them are fast in gk too."""

import operator
from collections.abc import Iterator

_LARGEST_TARGET = 2**60


def _odd_products(primes: tuple[int, ...], limit: int, product: int = 1) -> Iterator[int]:
    if not primes:
        yield product
    while primes and product <= limit:
        yield from _odd_products(primes[1:], limit, product)
        product *= primes[0]


def _candidates(target: int, real: bool, limit: int) -> Iterator[int]:
    if not 0 <= target <= _LARGEST_TARGET:
        raise ValueError(f"the target length is {target}, but must be from 0 to 2**60.")
    return _odd_products((5, 3) if real else (11, 7, 5, 3), limit)


def next_fast_len(target: int, real: bool = False) -> int:
    """The least length from `target` up with no prime factor above 11, or above 5 if `real`."""
    target = operator.index(target)
    odd_parts = _candidates(target, real, 2 * target)
    return min((odd << ((target - 1) // odd).bit_length() for odd in odd_parts), default=0)


def prev_fast_len(target: int, real: bool = False) -> int:
    """The greatest length up to `target` with no prime factor above 11, or above 5 if `real`."""
    target = operator.index(target)
    return max(
        (odd << ((target // odd).bit_length() - 1) for odd in _candidates(target, real, target)), default=0
    )
