"""The gk command: its manners, gk doctor and gk cache."""

import subprocess
import sys

import pytest

import gk
from compilers import KERNELS, command, library, report, standin_driver
from machine import STANDIN


def test_help_and_version():
    for arguments in (["--help"], ["inspect", "-h"]):
        result = command(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        assert "gk inspect FILE" in result.stdout
    launched = subprocess.check_output([sys.executable, "-m", "gk", "--version"], text=True)
    assert launched == f"gk {gk.__version__}\n"


@pytest.mark.parametrize(
    "arguments",
    [["mend"], ["inspect"], ["inspect", "a", "b"], ["build"], ["build", "k.cu", "-o"], ["cache", "x"]],
)
def test_a_wrong_command_line_exits_with_2(arguments):
    result = command(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert "gk --help" in result.stderr
    assert "gk --help" in report(*arguments)["error"]


def test_inspect_lists_source_for_people():
    result = command("inspect", KERNELS / "sample.cu")
    assert result.returncode == 0
    assert "\n  scale(float*, int, float)\n" in result.stdout


def test_the_cache_is_shown_and_cleared(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    command("inspect", KERNELS / "sample.cu", GK_CACHE_DIR=tmp_path)
    said = report("cache", GK_CACHE_DIR=tmp_path)
    sizes = [path.stat().st_size for path in tmp_path.glob("*.gkcache")]
    assert (said["folder"], said["entries"], said["bytes"]) == (str(tmp_path), len(sizes), sum(sizes))
    assert sizes
    assert report("cache", "clear", GK_CACHE_DIR=tmp_path)["entries"] == 0
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_the_doctor_tests_each_device():
    said = report("doctor")
    assert [(device["name"], device["test"]) for device in said["devices"]] == [
        (name, "passed") for name in gk.devices()
    ]
    assert said["status"] == 0
    assert "libnvrtc" in next(one["path"] for one in said["software"] if one["name"] == "NVRTC")


def test_the_doctor_says_that_a_driver_is_too_old(tmp_path):
    text = 'extern "C" int nvrtcVersion(int* major, int* minor) { *major = 13, *minor = 1; return 0; }'
    nvrtc = library(tmp_path / "libnvrtc.so.13", text)
    said = report("doctor", **standin_driver(), GK_STANDIN_VERSION=12020, GK_NVRTC=nvrtc)
    assert said["status"] == 1
    assert "the driver is too old for the toolkit: it supports CUDA 12.2" in said["findings"]["old-driver"]
    assert "NVRTC 13.1" in said["findings"]["old-driver"]


@pytest.mark.parametrize(
    ("environment", "code", "words"),
    [
        ({"GK_STANDIN_STUB": 1}, "unusable-driver", "toolkit's stub"),
        ({"GK_STANDIN_FAIL": "cuLaunchKernelEx:700"}, "unusable-device", "has faulted"),
    ],
)
def test_the_doctor_explains_a_gpu_that_does_not_work(environment, code, words):
    said = report("doctor", **standin_driver(), GK_NVRTC=STANDIN, **environment)
    assert said["status"] == 1
    assert words in said["findings"][code]
