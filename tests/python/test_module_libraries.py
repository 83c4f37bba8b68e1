"""gk.build, and the host functions of what it builds."""

import ctypes

import numpy as np
import pytest

import gk
from compilers import KERNELS, command, library, report, tool


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    tool("nvcc", "--version")
    return gk.build(KERNELS / "host_code.cu", output=tmp_path_factory.mktemp("built") / "host_code.so")


@pytest.fixture(scope="module")
def module(built):
    return gk.load(built)


def test_the_library_is_sound_and_ctypes_loads_it(built):
    said = report("inspect", built)
    assert (said["status"], said["kind"], list(said["findings"])) == (
        0,
        "shared library",
        ["mangled-exports"],
    )
    assert [kernel["signature"] for kernel in said["kernels"]] == ["square(float*)"]
    assert ctypes.c_short(ctypes.CDLL(built).minus_length(b"four")).value == -4


def test_overloads_are_called_by_their_demangled_signatures(module):
    for dtype in (np.float32, np.float64):
        x = np.arange(3, dtype=dtype)
        assert module.negate(x, 3) is None
        assert x.tolist() == [0, -1, -2]
    with pytest.raises(TypeError, match="no overload takes"):
        module.negate(np.arange(3), 3)


def test_a_prototype_gives_the_types_and_the_result(module):
    x = np.array([1, 2, 3], np.float32)
    assert module['extern "C" float dot(const float *x, const float y[],\n size_t n);'](x, x, 3) == 14
    assert module["short minus_length(const char* text)"]("café") == -5
    assert module["double half_of(int)"](5) == 2.5
    with pytest.raises(TypeError, match="Name it by its prototype"):
        module.dot(x, x, 3)
    with pytest.raises(KeyError, match=r"half_of\(int\)"):
        module["double half_of(float)"]


def test_arguments_beyond_the_registers_arrive_in_order(module):
    values = [-1, 2.5, -3, 4.5, -5, 6.5, 7, 8.5, 9, 10.5, 11, 12.5, -13, 14.5, -15, 16.5, 17, 18.5, 19.5]
    out = np.zeros(19)
    module.spill(out, *values)
    assert out.tolist() == values


def test_an_array_is_never_taken_for_a_class(module):
    with pytest.raises(TypeError, match="std::vector"):
        module.mean(np.ones(3))


def test_a_rebuilt_library_is_loaded_afresh(tmp_path):
    for value in (1, 2):
        path = library(tmp_path / "again.so", f'extern "C" int value() {{ return {value}; }}')
        assert gk.load(path)["int value(void)"]() == value


def test_a_failed_build_leaves_the_old_library(tmp_path):
    tool("nvcc", "--version")
    (tmp_path / "k.cu").write_text("void elsewhere();\nvoid f() { elsewhere(); }\n")
    (tmp_path / "k.so").write_text("old")
    result = command("build", tmp_path / "k.cu")
    assert result.returncode == 1
    assert "undefined reference to `elsewhere()'" in result.stderr
    assert (tmp_path / "k.so").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_command_builds_with_options(tmp_path):
    tool("nvcc", "--version")
    (tmp_path / "k.cu").write_text('__global__ void k() {}\nextern "C" const char* NAME() { return TEXT; }\n')
    said = report("build", "-D", "NAME=text", tmp_path / "k.cu", '-DTEXT="a; b"', "-arch=sm_80")
    assert said["library"] == str(tmp_path / "k.so")
    assert {"name": "sm_80"} in report("inspect", said["library"])["targets"]
    with gk.device("cpu"):
        assert ctypes.string_at(int(gk.load(said["library"])["const char* text()"]())) == b"a; b"
