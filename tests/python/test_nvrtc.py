"""The real NVRTC compiles the kernels that are written for expressions. tests/core has the others."""

import os

import pytest

from machine import ON_STANDIN, run_on_standin

# The stand-in driver cannot load a real cubin, so a call that gets that far has compiled its kernel.
CALLS = """
    try:
        x = gk.asarray(np.ones((4, 64), "float32"), device="cuda")
    except gk.DeviceUnavailableError as error:
        raise SystemExit(print(error))
    z = gk.asarray(np.ones((4, 64), "complex128"), device="cuda")
    rng = gk.random.default_rng(0, device="cuda")
    for function in (
        lambda x, z: gk.where(x > 0, gk.exp(z) / x, gk.abs(z) ** x),
        lambda x, z: gk.sum(x * z, axis=0),
        lambda x, z: gk.argmax(x.astype("bfloat16")),
        lambda x, z: gk.abs(gk.fft.fft(z * x)),
        lambda x, z: gk.fft.dct(x[:, :33], type=1),
        lambda x, z: gk.fft.irfft(gk.fft.rfft(x) * x[:, :33]),
        lambda x, z: gk.cumulative_sum(z.reshape(-1)),
        lambda x, z: gk.argsort(gk.tile(x, (1, 200))),
        lambda x, z: gk.numpy.add.at(z, x[:, 0].astype(int), gk.asinh(z)) or gk.sort(x),
        lambda x, z: gk.argsort(gk.tile(x, (1, 5000))),
        lambda x, z: gk.ndimage.gaussian_filter(gk.tile(x, (30, 2)), 2),
        lambda x, z: rng.poisson(x) + rng.standard_normal(x.shape, "float32"),
    ):
        try:
            gk.fuse(function)(x, z)
        except gk.Error as error:
            print(error)
"""


@pytest.mark.skipif(ON_STANDIN, reason="it is the same test without the sanitizer")
@pytest.mark.parametrize("variable", ["GK_NVRTC", "GK_TEST_OLDEST_NVRTC"])
def test_nvrtc_compiles_each_kind_of_statement(variable, tmp_path):
    folder = os.environ.get(variable, "")
    if not folder and variable != "GK_NVRTC":
        pytest.skip(f"{variable} does not name NVRTC 12.0, which tests/run fetches")
    output = run_on_standin(CALLS, GK_NVRTC=folder, GK_CACHE_DIR=tmp_path)
    if output.startswith("NVRTC, which compiles gk's kernels, was not found"):
        pytest.skip(output)
    assert output.count("could not load a kernel") == 12, output
