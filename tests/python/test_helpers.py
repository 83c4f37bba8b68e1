"""Frequencies, shifts, fast lengths and workers."""

import numpy as np
import pytest
import scipy.fft

import gk
from reference import noise


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize("name", ["next_fast_len", "prev_fast_len"])
def test_fast_lengths_are_scipys(name, real):
    for target in [*range(600), 10**6 + 3, 2**40 + 1]:
        assert getattr(gk.fft, name)(target, real) == getattr(scipy.fft, name)(target, real)
    with pytest.raises(ValueError, match="target"):
        getattr(gk.fft, name)(-1)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_are_scipys(device, name):
    expected = getattr(scipy.fft, name)(9, 0.25)
    np.testing.assert_array_equal(getattr(gk.fft, name)(9, 0.25), expected)
    on_device = getattr(gk.fft, name)(9, 0.25, xp=gk)
    assert on_device.device is device
    np.testing.assert_array_equal(gk.asnumpy(on_device), expected)


@pytest.mark.parametrize("axes", [None, 0, (-1, 1)])
@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts_are_scipys(device, name, axes):
    x = noise((5, 1, 4), np.complex64)
    for source in (x, gk.asarray(x)):
        np.testing.assert_array_equal(
            gk.asnumpy(getattr(gk.fft, name)(source, axes)), getattr(scipy.fft, name)(x, axes)
        )


def test_set_workers_holds_within_its_block():
    before = gk.fft.get_workers()
    with gk.fft.set_workers(7):
        assert gk.fft.get_workers() == 7
    assert gk.fft.get_workers() == before
