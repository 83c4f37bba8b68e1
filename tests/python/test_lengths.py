"""Every length works, to the documented accuracy."""

import numpy as np
import pytest

import gk
from compiled_code import GPUS
from machine import ROOT, effort, run_python
from reference import check, input_type, noise

PRECISIONS = [np.float32, np.float64]
SHARDS = 16


def check_length(name, n, real_type, lines=3):
    extent = n // 2 + 1 if name == "irfft" else n
    check(name, noise((lines, extent), input_type(name, real_type), seed=n), n=n)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_every_length_to_2048_on_the_cpu(shard):
    with gk.device("cpu"):
        for n in range(1 + shard, 2049, SHARDS):
            for name in ("fft", "rfft", "irfft"):
                for real_type in PRECISIONS:
                    check_length(name, n, real_type, lines=1 if n % 3 == 0 else 9)


@pytest.mark.parametrize("real_type", PRECISIONS)
def test_short_lines_alone_or_in_pairs_are_folded_on_the_cpu(real_type):
    with gk.device("cpu"):
        assert "folded" in gk.fft.Plan("fft", 16, input_type("fft", real_type)).describe()
        for n in [*range(6, 66), 72, 80, 96, 112, 144, 160, 192]:
            for name in ("fft", "ifft", "rfft", "irfft", "dct"):
                check_length(name, n, real_type, lines=1)
                check_length(name, n, real_type, lines=2)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_hundreds_of_lengths_on_the_gpu(gpu, shard):
    rng = np.random.default_rng(shard)
    count = effort(gpu, cpu=0, gpu=26, standin=5)
    lengths = [shard + 1, shard + 17, *np.exp(rng.uniform(np.log(33), np.log(20000), count - 2)).astype(int)]
    for i, n in enumerate(lengths, shard):
        check_length(["fft", "rfft", "irfft", "ifft"][i % 4], int(n), PRECISIONS[i % 3 == 0], lines=5)


@pytest.mark.parametrize("real_type", PRECISIONS)
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize(
    "n",
    [10007, 44100, 65536, 65537, 2 * 3**11]
    + [pytest.param(n, marks=pytest.mark.large) for n in (3**12, 10**6, 1000003, 2 * 211 * 223, 2**22)],
)
def test_lengths_beyond_shared_memory(device, n, name, real_type):
    check_length(name, n, real_type, lines=2)


@pytest.mark.large
@pytest.mark.parametrize("n", [2**25, 3**15])
def test_a_line_of_several_passes(device, n):
    check("fft", noise(n, np.complex64))


@pytest.mark.parametrize("real_type", PRECISIONS)
@pytest.mark.parametrize("name", ["fftn", "rfftn", "irfftn"])
@pytest.mark.parametrize(
    "shape",
    [(64, 64), (256, 256), (300, 300), (257, 90), (16, 16, 16), (32, 32, 32), (61, 30, 45), (2056, 24)],
    ids=str,
)
def test_tiles_of_several_axes(device, shape, name, real_type):
    check(name, noise((2, *shape), input_type(name, real_type)), s=shape)


@pytest.mark.parametrize("instruction_set", ["baseline", "avx2", "avx512"])
def test_each_instruction_set_is_right(instruction_set):
    output = run_python(
        f"""
        import sys; sys.path.insert(0, {str(ROOT / "tests/python")!r})
        from reference import check, noise
        print(gk.fft.Plan("dct", (4096, 64), "float32", axes=[1]).describe())
        for shape in [(5, 7), (33, 64), (20, 131), (1, 44100), (17, 18, 19)]:
            for real, complex_ in ["fF", "dD"]:
                check("fftn", noise(shape, complex_)), check("rfftn", noise(shape, real))
                check("irfftn", noise(shape, complex_)), check("dctn", noise(shape, real))
        """,
        GK_DEVICE="cpu",
        GK_CPU_ISA=instruction_set,
    )
    if instruction_set not in output:
        pytest.skip(f"this processor has no {instruction_set}")


@pytest.mark.cuda
@pytest.mark.parametrize("architecture", ["sm_75", "sm_80"])
def test_plans_for_smaller_gpus_are_right(architecture):
    run_python(
        f"""
        import sys; sys.path.insert(0, {str(ROOT / "tests/python")!r})
        from reference import check, noise
        assert " on 1 x " in gk.fft.Plan("fft", (256, 256), "complex64").describe()
        for shape in [(16384,), (48000,), (10007,), (256, 256), (32, 32, 32)]:
            check("fftn", noise(shape, "F"))
            check("rfftn", noise(shape, "d"))
            check("irfftn", noise(shape, "F"), s=shape)
        """,
        GK_DEVICE="cuda",
        GK_PLAN_FOR=architecture,
    )


@pytest.mark.cuda
@pytest.mark.large
@pytest.mark.parametrize("name", GPUS)
def test_batches_that_are_planned_for_each_known_gpu_are_right(name, monkeypatch):
    monkeypatch.setenv("GK_PLAN_FOR", name)
    with gk.Stream("cuda"):
        for shape in [(16384,), (48000,), (10007,), (1 << 20,), (256, 256), (1080, 1920), (64, 64, 64)]:
            batch, axes = (max(1, (1 << 22) // np.prod(shape)), *shape), range(1, len(shape) + 1)
            check("fftn", noise(batch, "F"), axes=tuple(axes))
            check("rfftn", noise(batch, "d"), axes=tuple(axes))
