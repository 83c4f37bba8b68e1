"""CUDA graphs: those that gk replays, and its callers' captures."""

import contextlib
import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose

import gk
from machine import ON_STANDIN, STANDIN, run_on_standin, run_python
from reference import noise

THEIRS = 77


def normalised(xp, x, gain):
    for _ in range(4):
        x = gain * x / xp.max(abs(x)) + xp.roll(x, 1, 0)
    return xp.fft.ifft2(xp.fft.fft2(x) * x)


@pytest.fixture
def standin(gpu):
    if not ON_STANDIN:
        pytest.skip("only the stand-in driver counts its launches, and captures with no other library")
    library = ctypes.CDLL(STANDIN)
    library.gk_standin_end_capture.restype = ctypes.c_bool
    library.gk_standin_take_waits.restype = ctypes.c_char_p
    return library


@contextlib.contextmanager
def captured(standin, stream):
    standin.gk_standin_begin_capture(ctypes.c_void_p(stream))
    try:
        yield
    finally:
        assert standin.gk_standin_end_capture()


def test_a_replayed_program_takes_each_calls_arrays_and_numbers(gpu):
    fused = gk.fuse(normalised)
    values = [noise((6, 8), "D", seed) for seed in range(8)]
    results = [fused(gk, gk.asarray(x), 1.0 + i // 2) for i, x in enumerate(values)]
    for i, (x, result) in enumerate(zip(values, results, strict=True)):
        assert_allclose(gk.asnumpy(result), normalised(np, x, 1.0 + i // 2), 1e-11)


def test_a_replayed_program_goes_back_to_the_numbers_that_it_was_first_given(gpu):
    fused, x = gk.fuse(normalised), noise((6, 8), "D")
    array = gk.asarray(x)
    for gain in 1.0, 1.0, 1.0, 1.0, 2.0, 1.0:
        assert_allclose(gk.asnumpy(fused(gk, array, gain)), normalised(np, x, gain), 1e-11)


def test_a_program_of_many_small_kernels_is_one_graph(standin):
    fused, x = gk.fuse(normalised), gk.asarray(noise((6, 8), "D"))
    for _ in range(5):
        fused(gk, x, 1.0)
    standin.gk_standin_take_graph_count()
    fused(gk, x, 2.0)
    assert standin.gk_standin_take_graph_count() == 1


def test_a_prepared_program_neither_waits_nor_frees_outside_a_capture(standin, gpu):
    fused, x = gk.fuse(normalised), gk.asarray(noise((6, 8), "D"))
    made_before = [fused(gk, x, 1.0) for _ in range(5)], gk.empty(8 << 20)
    with captured(standin, gpu.__cuda_stream__()[1]):
        del made_before
        fused(gk, x, 1.0)


def test_a_loan_that_ends_within_a_capture_is_waited_for_after_it(standin, gpu):
    a = gk.empty(8)
    capsule = a.__dlpack__(stream=THEIRS)
    with captured(standin, THEIRS):
        gpu.wait(THEIRS)
        del capsule
    standin.gk_standin_take_waits()
    a += 1
    assert standin.gk_standin_take_waits() == b"host device\n"


def test_auto_keeps_small_fused_work_off_the_gpu():
    run_on_standin(
        """
        x = np.arange(8.0)
        assert (gk.fuse(lambda a: a * x)(x) == x * x).all()
        assert np.allclose(gk.signal.Convolver(x)(x), np.convolve(x, x))
        import os
        assert "standin" not in open(f"/proc/{os.getpid()}/maps").read()
        """
    )


@pytest.mark.large
@pytest.mark.parametrize("shape", [(6, 8), (40, 512, 512), (3, 100003)], ids=str)
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_pytorch_and_cupy_capture_plans_and_programs(gpu, name, shape):
    library = pytest.importorskip(name)
    to_device = library.asarray if name == "cupy" else lambda values: library.asarray(values, device="cuda")
    x, spectrum, result = (to_device(noise(shape, "F", seed)) for seed in range(3))
    plan = gk.fft.Plan("fft", shape, "F", axes=(-2, -1))

    @gk.fuse
    def update(a, out):
        out[...] = normalised(gk, a, 0.5)

    calls = [lambda plan=plan: plan(x, out=spectrum), lambda update=update: update(x, result)]

    def work():
        for call in calls:
            call()

    for _ in range(5):
        work()
    lent = [library.from_dlpack(gk.ones(8)), library.asarray(gk.ones(8 << 20))]
    if name == "torch":
        graph = library.cuda.CUDAGraph()
        with library.cuda.graph(graph):
            lent.clear()
            work()
        replay = graph.replay
    else:
        with library.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            lent.clear()
            work()
            replay = stream.end_capture().launch
    calls.clear()
    del plan, update
    gpu.trim()
    for seed in (5, 6):
        values = noise(shape, "F", seed)
        x[...] = to_device(values)
        replay()
        wide = values.astype("D")
        for ours, exact in ((spectrum, np.fft.fft2(wide)), (result, normalised(np, wide, 0.5))):
            assert np.linalg.norm(gk.asnumpy(ours) - exact) < 3e-6 * np.linalg.norm(exact)


@pytest.mark.large
@pytest.mark.specialised
def test_a_capture_of_general_work_gets_the_specialised_kernels(gpu, tmp_path):
    """PyTorch's capture is of the strict kind, which a call that the driver holds unsafe would spoil."""
    pytest.importorskip("torch")
    code = """
        import torch
        x = torch.randn(40, 300, 210, dtype=torch.complex64, device="cuda")
        out, plan = torch.empty_like(x), gk.fft.Plan("fft", x.shape, "F", axes=(1, 2), device="cuda")
        first = plan(x, out=out).clone()
        print("general" in plan.describe())
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            plan(x, out=out)
        out.zero_()
        graph.replay()
        print("general" in plan.describe(), torch.equal(out, first))
    """
    assert run_python(code, GK_SPECIALISE="", GK_CACHE_DIR=tmp_path) == "True\nFalse True\n"
