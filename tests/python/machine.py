"""What this machine has, and fresh processes on it."""

import functools
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gk

ROOT = Path(__file__).parents[2]
STANDIN = os.environ.get("GK_TEST_STANDIN")
ON_STANDIN = STANDIN is not None and os.environ.get("GK_CUDA_DRIVER") == STANDIN


@functools.cache
def has_gpu():
    return len(gk.devices()) > 1


def need_nvrtc():
    """The suite also runs with NVRTC hidden."""
    if (named := os.environ.get("GK_NVRTC")) and not Path(named).exists():
        pytest.skip("GK_NVRTC hides NVRTC, and nothing else here compiles a user's source")


@functools.cache
def specialises():
    """Whether the GPU's first call waits for specialised kernels, as conftest.py has it do by default."""
    return "(general kernel)" not in gk.fft.Plan("fft", (8, 16), "F", device="cuda").describe()


def effort(device, *, cpu, gpu, standin):
    """How many cases to try. Each new shape costs the CUDA back end a compilation."""
    if device.name == "cpu":
        return cpu
    return standin if ON_STANDIN else gpu


def run_python(code, **environment):
    """Runs code in a new process, with gk and np imported, and returns what it printed."""
    inherited = {name: value for name, value in os.environ.items() if name != "GK_DEVICE"}
    result = subprocess.run(
        [sys.executable, "-c", "import gk, numpy as np\n" + textwrap.dedent(code)],
        env={**inherited, **{name: str(value) for name, value in environment.items()}},
        capture_output=True, text=True, timeout=300, check=False,
    )  # fmt: skip
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def run_on_standin(code, **environment):
    if STANDIN is None:
        pytest.skip("GK_TEST_STANDIN does not name the stand-in driver, which tests/run builds")
    return run_python(code, **{"GK_CUDA_DRIVER": STANDIN, "GK_NVRTC": STANDIN, **environment})
