"""cuFFT's interface, against NumPy, and on a real GPU against cuFFT itself."""

import ctypes
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int, c_longlong, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import gk
from compilers import tool
from machine import ON_STANDIN, has_gpu, run_python

LIBRARY = Path(gk.__file__).with_name("libgk_cufft.so.1")
CUDA = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
TYPES = {"C2C": 0x29, "R2C": 0x2A, "C2R": 0x2C, "Z2Z": 0x69, "D2Z": 0x6A, "Z2D": 0x6C}
DTYPES = {"R": "f4", "C": "c8", "D": "f8", "Z": "c16"}
DATA_TYPES = {"R": 0, "C": 4, "D": 1, "Z": 5}
INVALID_PLAN, INVALID_TYPE, INVALID_VALUE, SETUP_FAILED, INVALID_SIZE, NOT_SUPPORTED = 1, 3, 4, 7, 8, 16

ours = ctypes.CDLL(LIBRARY)
ours.gk_last_error.restype = ctypes.c_char_p


def real_cufft():
    if ON_STANDIN:
        return None
    found = [
        *CUDA.glob("lib*/libcufft.so.*"),
        *Path(np.__file__).parents[1].glob("nvidia/*/lib/libcufft.so.*"),
    ]
    # cuFFT needs a current context, which gk never leaves behind.
    driver, context = ctypes.CDLL("libcuda.so.1"), c_void_p()
    assert driver.cuDevicePrimaryCtxRetain(byref(context), 0) == driver.cuCtxSetCurrent(context) == 0
    return ctypes.CDLL(found[0]) if found else None


def address(array):
    return c_void_p(array.__cuda_array_interface__["data"][0])


def many(library, form, name, n, batch, layouts):
    """Plans in one of the forms that take a layout, which is an embedding, a stride and a distance."""
    integer = c_int if form in ("PlanMany", "MakePlanMany") else c_longlong
    listed = lambda values: (integer * len(values))(*values) if values else None  # noqa: E731
    first, second = ([listed(embed), integer(stride), integer(dist)] for embed, stride, dist in layouts)
    plan, size = c_int(), byref(c_size_t())
    if form == "PlanMany":
        return library.cufftPlanMany(
            byref(plan), len(n), listed(n), *first, *second, TYPES[name], batch
        ), plan
    assert library.cufftCreate(byref(plan)) == 0
    if form == "XtMakePlanMany":
        given, made = DATA_TYPES[name[0]], DATA_TYPES[name[2]]
        rest = [*first, given, *second, made, integer(batch), size, max(given, made)]
    else:
        rest = [*first, *second, TYPES[name], integer(batch), size]
    return getattr(library, f"cufft{form}")(plan, len(n), listed(n), *rest), plan


class Case:
    """A random plan, with the places of its elements by the formulae of cuFFT's manual."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.name = list(TYPES)[seed % 6]
        self.form = ["PlanMany", "XtMakePlanMany", "MakePlanMany64", "MakePlanMany", "basic"][seed % 5]
        rank = int(rng.integers(1, 4))
        self.n = [int(n) for n in rng.integers(2, [300, 24, 10][rank - 1], rank)]
        self.batch = 1 if self.form == "basic" and rank > 1 else int(rng.integers(1, 5))
        self.direction = (
            -1 if self.name[0] in "RD" else 1 if self.name[2] in "RD" else int(rng.choice([-1, 1]))
        )
        advanced = self.form != "basic" and rng.random() < 0.6
        self.in_place = not advanced and rng.random() < 0.5
        self.layouts, self.places = [], []
        for own, other in (self.name[::2], self.name[::-2]):
            half = self.n[-1] // 2 + 1
            shape = [*self.n[:-1], half if other in "RD" else self.n[-1]]
            embed, stride = [*shape[:-1], 2 * half if own in "RD" and self.in_place else shape[-1]], 1
            if advanced:
                embed, stride = [n + int(rng.integers(3)) for n in self.n], int(rng.integers(1, 4))
            distance = int(np.prod(embed)) * stride
            if advanced and rng.random() < 0.3:
                stride, distance = self.batch, 1
            self.layouts.append((embed, stride, distance) if advanced else (None, 7, 7))
            within = np.ravel_multi_index(tuple(np.indices(shape)), embed) * stride
            self.places.append(np.add.outer(np.arange(self.batch) * distance, within))

    def values(self):
        axes, shape = tuple(range(1, len(self.n) + 1)), (self.batch, *self.n)
        x = self.rng.standard_normal(shape)
        if self.name[0] in "RD":
            return x, np.fft.rfftn(x, axes=axes)
        if self.name[2] in "RD":
            return np.fft.rfftn(x, axes=axes), x * np.prod(self.n)
        x = x + 1j * self.rng.standard_normal(shape)
        return x, np.fft.fftn(x, axes=axes) if self.direction < 0 else np.fft.ifftn(
            x, axes=axes, norm="forward"
        )

    def run(self, library, x, stream):
        """The whole of the output's memory, which starts as sevens."""
        if self.form == "basic":
            plan, rest = c_int(), [self.batch] * (len(self.n) == 1)
            status = getattr(library, f"cufftPlan{len(self.n)}d")(
                byref(plan), *self.n, TYPES[self.name], *rest
            )
        else:
            status, plan = many(library, self.form, self.name, self.n, self.batch, self.layouts)
        assert status == 0, ours.gk_last_error()
        size = 4 * (max(places.max() for places in self.places) // 2 + 2)
        given, made = np.full(size, 7, DTYPES[self.name[0]]), np.full(size, 7, DTYPES[self.name[2]])
        given[self.places[0]] = x
        source = gk.asarray(given)
        target = source if self.in_place else gk.asarray(made)
        gk.synchronize()
        assert library.cufftSetStream(plan, c_void_p(stream)) == 0
        execute = getattr(library, "cufftXtExec" if self.form.startswith("Xt") else f"cufftExec{self.name}")
        assert execute(plan, address(source), address(target), self.direction) == 0, ours.gk_last_error()
        gk.Stream(handle=stream or 1).synchronize()
        assert library.cufftDestroy(plan) == 0
        return gk.asnumpy(target).view(made.dtype)


@pytest.mark.parametrize("seed", range(6 if ON_STANDIN else 60))
def test_a_random_plan_gives_numpys_values_and_cuffts(gpu, seed):
    case, stream = Case(seed), gk.Stream()
    x, expected = case.values()
    handle = stream.__cuda_stream__()[1] if seed % 4 == 1 else 0
    bound = (2e-6 if "C" in case.name else 4e-15) * np.abs(expected).max()
    memory = case.run(ours, x, handle)
    assert np.abs(memory[case.places[1]] - expected).max() <= bound
    assert case.in_place or (np.delete(memory, case.places[1]) == 7).all()
    if real := real_cufft():
        assert np.abs(case.run(real, x, handle)[case.places[1]] - memory[case.places[1]]).max() <= 4 * bound


def test_half_precision_is_interleaved(gpu):
    x = np.random.default_rng(0).standard_normal((3, 16, 2)).astype(np.float16)
    plan, data, one = c_int(), gk.asarray(x), c_longlong(1)
    gk.synchronize()
    side = [None, one, one, 6]
    assert ours.cufftCreate(byref(plan)) == 0
    assert ours.cufftXtMakePlanMany(plan, 1, byref(c_longlong(16)), *side, *side, c_longlong(3), None, 6) == 0
    assert ours.cufftXtExec(plan, address(data), address(data), -1) == 0
    gk.Stream(handle=1).synchronize()
    as_complex = lambda parts: parts.astype(float) @ [1, 1j]  # noqa: E731
    np.testing.assert_allclose(as_complex(gk.asnumpy(data)), np.fft.fft(as_complex(x)), rtol=1e-3)
    assert ours.cufftDestroy(plan) == 0


def mistakes(library):
    """The status of each."""
    plan, empty, other, size = c_int(), c_int(), byref(c_int()), byref(c_size_t())
    data = gk.zeros(64, "complex64")
    at, c2c, none = address(data), TYPES["C2C"], [(None, 1, 0)] * 2
    assert library.cufftPlan1d(byref(plan), 8, c2c, 1) == library.cufftCreate(byref(empty)) == 0
    return {
        "no length": library.cufftPlan1d(other, 0, c2c, 1),
        "negative length": library.cufftPlan2d(other, 4, -4, c2c),
        "no batch": library.cufftPlan1d(other, 8, c2c, 0),
        "no type": library.cufftPlan1d(other, 8, 5, 1),
        "rank 4": many(library, "PlanMany", "C2C", [2] * 4, 1, none)[0],
        "no stride": many(library, "PlanMany", "C2C", [8], 1, [([8], 0, 8)] * 2)[0],
        "no handle": library.cufftExecC2C(12345, at, at, -1),
        "no plan": library.cufftExecC2C(empty, at, at, -1),
        "no direction": library.cufftExecC2C(plan, at, at, 0),
        "planned twice": library.cufftMakePlan1d(plan, 8, c2c, 1, size),
        "no property": library.cufftGetProperty(9, other),
        "destroyed twice": library.cufftDestroy(plan) or library.cufftDestroy(plan),
    }


def test_mistakes_have_cuffts_statuses(gpu):
    statuses = mistakes(ours)
    assert b"has been destroyed" in ours.gk_last_error()
    assert statuses == {
        **dict.fromkeys(["no length", "negative length", "no batch"], INVALID_SIZE),
        **dict.fromkeys(["no type", "no property"], INVALID_TYPE),
        **dict.fromkeys(["no handle", "no plan", "planned twice", "destroyed twice"], INVALID_PLAN),
        **dict.fromkeys(["rank 4", "no stride", "no direction"], INVALID_VALUE),
    }
    if real := real_cufft():
        differing = {name: status for name, status in mistakes(real).items() if status != statuses[name]}
        # cuFFT 12.0 plans 4 x -4 without complaint.
        assert differing in ({}, {"negative length": 0})


def test_threads_share_a_plan(gpu):
    plan, arrays = c_int(), [gk.full(8, i, "complex64") for i in range(4)]
    gk.synchronize()
    assert ours.cufftPlan1d(byref(plan), 8, TYPES["C2C"], 1) == 0
    with ThreadPoolExecutor() as pool:
        assert not any(pool.map(lambda at: ours.cufftExecC2C(plan, at, at, 1), [*map(address, arrays)]))
    gk.Stream(handle=1).synchronize()
    assert [gk.asnumpy(array)[0] for array in arrays] == [0, 8, 16, 24]
    # cuFFT checks none of these.
    assert ours.cufftExecZ2Z(plan, address(arrays[0]), address(arrays[0]), 1) == INVALID_TYPE
    assert ours.cufftExecC2C(plan, None, None, 1) == INVALID_VALUE
    host = c_void_p(np.zeros(8, "c8").ctypes.data)
    assert ours.cufftExecC2C(plan, host, host, 1) == INVALID_VALUE
    assert ours.cufftDestroy(plan) == 0


def test_what_gk_lacks_is_refused_with_a_reason():
    plan, size = c_int(), c_size_t(1)
    assert ours.cufftCreate(byref(plan)) == 0
    assert ours.cufftXtSetCallback(plan, None, 0, None) == NOT_SUPPORTED
    assert b"callbacks" in ours.gk_last_error()
    assert ours.cufftXtSetGPUs(plan, 2, (c_int * 2)(0, 1)) == NOT_SUPPORTED
    assert ours.cufftGetSize3d(plan, 8, 8, 8, TYPES["R2C"], byref(size)) == size.value == 0
    assert ours.cufftEstimate3d(*[2**31 - 1] * 3, TYPES["C2C"], byref(size)) == INVALID_SIZE
    if not has_gpu():
        assert ours.cufftMakePlan1d(plan, 8, TYPES["C2C"], 1, byref(size)) == SETUP_FAILED
        assert b"NVIDIA driver" in ours.gk_last_error()


def test_a_program_linked_to_cufft_reaches_the_preloaded_library(tmp_path):
    if not (CUDA / "include/cufftXt.h").exists():
        pytest.skip("the CUDA toolkit has no cuFFT")
    headers = "".join((CUDA / "include" / name).read_text() for name in ("cufft.h", "cufftXt.h"))
    assert [name for name in re.findall(r"CUFFTAPI (cufft\w+)", headers) if not hasattr(ours, name)] == []
    source, program = tmp_path / "main.c", tmp_path / "main"
    source.write_text(
        "#include <cufftXt.h>\nint main(void) { return cufftXtSetGPUs(0, 0, 0) != CUFFT_NOT_SUPPORTED; }"
    )
    folder = CUDA / "lib64"
    tool("cc", source, "-o", program, f"-I{CUDA}/include", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lcufft")
    said = subprocess.run(
        [program],
        env={"LD_PRELOAD": LIBRARY, "GK_LOG_PLANS": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert said.stderr == "gk for cuFFT: gk does not have cuFFT's plans for several GPUs.\n"


@pytest.mark.large
def test_unchanged_pytorch_runs_on_gk(gpu):
    pytest.importorskip("torch")
    said = run_python(
        """
        import torch
        def agree(function, x, bound=1e-5):
            exact = function(x.cpu().to(torch.complex128 if x.is_complex() else torch.float64))
            error = (function(x).cpu().to(exact.dtype) - exact).abs().max() / exact.abs().max()
            assert error < bound, (function, error)
        x = torch.randn(6, 20, 32, device="cuda")
        agree(torch.fft.rfft2, x)
        agree(torch.fft.ifftn, torch.complex(x, x * x).permute(2, 0, 1))
        agree(lambda y: torch.fft.irfft(torch.fft.rfft(y, dim=1), dim=1), x.double(), 1e-14)
        agree(torch.fft.rfft, x.half(), 1e-3)
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            agree(torch.fft.rfftn, x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            spectrum = torch.fft.rfftn(x)
        x += 1
        graph.replay()
        assert torch.allclose(spectrum.cpu(), torch.fft.rfftn(x.cpu()), atol=1e-2)
        """,
        LD_PRELOAD=LIBRARY,
        GK_LOG_PLANS=1,
    )
    assert "gk for cuFFT: float32 real-to-complex 20 x 32, batch 6, on cuda:0" in said
