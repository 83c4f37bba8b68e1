import os
import signal
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import gk
from machine import ON_STANDIN, has_gpu, need_nvrtc, specialises

settings.register_profile(
    "gk", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("gk")
# Few tests run for long enough to reach the specialised kernels otherwise.
os.environ.setdefault("GK_SPECIALISE", "always")
# A shell's background job starts with Ctrl-C ignored, and the tests of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    """A run on the stand-in driver repeats only the tests of the CUDA back end that are quick there."""
    if ON_STANDIN:
        items[:] = [
            item for item in items if item.get_closest_marker("cuda") and not item.get_closest_marker("large")
        ]


def pytest_runtest_setup(item):
    if not item.get_closest_marker("cuda"):
        return
    if not has_gpu():
        pytest.skip("this machine has no NVIDIA GPU")
    # The device that the tests share keeps the variables that it opens with, so no test's may be set yet.
    gk.device("cuda").synchronize()
    if item.get_closest_marker("specialised") and not specialises():
        pytest.skip("the GPU has only its general kernels")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def device(request):
    """Runs a test once on each back end, as the current device."""
    with gk.device(request.param) as current:
        yield current


@pytest.fixture(params=[pytest.param("cuda", marks=pytest.mark.cuda)])
def gpu(request):
    with gk.device(request.param) as current:
        yield current


@pytest.fixture
def data():
    folder = os.environ.get("GK_TEST_DATA")
    if not folder:
        pytest.skip("GK_TEST_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture
def without_nvcc(monkeypatch):
    need_nvrtc()
    monkeypatch.setenv("GK_NVCC", "absent")


@pytest.fixture
def retraces():
    warnings.filterwarnings("ignore", ".*traced again at each call")


@pytest.fixture(params=[np.array, gk.asarray], ids=["numpy", "gk"])
def make(request):
    """Runs a test once with NumPy's arrays and once with gk's, on the CPU."""
    with gk.device("cpu"):
        yield request.param
