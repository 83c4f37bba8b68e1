"""What a user sees when the driver or NVRTC misbehaves, by way of the stand-in driver."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from machine import run_on_standin

OPEN_THE_GPU = """
    try:
        gk.device("cuda")
    except gk.DeviceUnavailableError as error:
        print(error)
"""


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"GK_STANDIN_VERSION": 11080}, "too old: it supports CUDA 11.8"),
        ({"GK_STANDIN_STUB": 1}, "toolkit's stub"),
        ({"GK_STANDIN_FAIL": "cuInit:100"}, "sees no GPU"),
        ({"GK_STANDIN_FAIL": "cuInit:803"}, "would not start"),
    ],
)
def test_an_unusable_driver_is_explained(environment, message):
    assert message in run_on_standin(OPEN_THE_GPU, **environment)


def test_a_missing_nvrtc_is_explained_with_the_places_tried(tmp_path):
    """Only a GPU that is older than the general kernels cannot do without it."""
    old = {"GK_STANDIN_VERSION": 12000, "GK_STANDIN_GPU": "sm_70"}
    output = run_on_standin(OPEN_THE_GPU, GK_NVRTC=tmp_path / "absent.so", GK_SPECIALISE="", **old)
    assert "they start at sm_75" in output
    assert "pip install nvidia-cuda-nvrtc-cu12" in output
    assert "absent.so" in output


def test_auto_warns_once_of_an_unusable_gpu_and_uses_the_cpu():
    code = """
        import warnings
        warnings.simplefilter("always")
        for n in (8, 512, 1024):
            print(gk.fft.fft2(np.ones((n, n)))[0, 0].real)
    """
    output = run_on_standin(code, GK_STANDIN_VERSION=11080)
    assert output.split()[:3] == ["64.0", "262144.0", "1048576.0"]
    assert output.count("RuntimeWarning: gk is using the CPU") == 1


def test_auto_keeps_small_arrays_on_the_cpu():
    code = """
        print(gk.fft.fft(np.ones(1024))[0].real)
        try:
            gk.fft.fft(np.ones((1024, 1024), "c8"))
        except gk.DeviceError as error:
            print(error)
    """
    small, large = run_on_standin(code, GK_STANDIN_FAIL="cuLaunchKernelEx:1").splitlines()
    assert small == "1024.0"
    assert "launch a kernel" in large


@pytest.mark.parametrize("error", [700, 721])
def test_a_poisoned_context_says_to_restart(error):
    code = """
        try:
            gk.fft.fft(np.ones(8))
        except gk.DeviceError as error:
            print(error)
    """
    assert "Restart the process" in run_on_standin(
        code, GK_DEVICE="cuda", GK_STANDIN_FAIL=f"cuStreamSynchronize:{error}"
    )


def test_the_device_still_works_after_running_out_of_memory():
    code = """
        try:
            gk.fft.fft(gk.empty((5000, 1024), dtype="c8"))
        except MemoryError as error:
            print(error)
        print(gk.fft.fft(np.ones(8))[0].real)
    """
    refusal, result = run_on_standin(code, GK_DEVICE="cuda", GK_STANDIN_MEMORY_MB=64).splitlines()
    assert "40960000 bytes on cuda:0" in refusal
    assert result == "8.0"


def test_a_partitioned_gpu_gets_clusters_that_fit():
    code = (
        'print(gk.fft.Plan("fft", (256, 256), "c8").describe(), gk.fft.fft2(np.ones((256, 256), "c8"))[0, 0])'
    )
    output = run_on_standin(code, GK_DEVICE="cuda", GK_STANDIN_LARGEST_CLUSTER=1)
    assert output.count(" on 1 x ") == 2
    assert "(65536+0j)" in output


def test_a_second_process_takes_its_kernels_from_the_cache(tmp_path):
    cache = tmp_path / "caché 核"
    code = "print(gk.fft.fft(np.ones(12))[0].real)"
    assert run_on_standin(code, GK_DEVICE="cuda", GK_CACHE_DIR=cache).strip() == "12.0"
    # The stand-in's compiler cannot run without a PATH.
    assert run_on_standin(code, GK_DEVICE="cuda", GK_CACHE_DIR=cache, PATH="").strip() == "12.0"
    for entry in cache.rglob("*"):
        if entry.is_file():
            entry.write_bytes(entry.read_bytes()[:-100])
    assert run_on_standin(code, GK_DEVICE="cuda", GK_CACHE_DIR=cache).strip() == "12.0"


def test_eight_processes_fill_one_cache_at_once(tmp_path):
    code = "print(gk.fft.fft(np.ones(12))[0].real)"

    def run(path):
        return run_on_standin(code, GK_DEVICE="cuda", GK_CACHE_DIR=tmp_path, PATH=path).strip()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(run, [os.environ["PATH"]] * 8)) == {"12.0"}
    assert len(list(tmp_path.iterdir())) == 1
    assert run("") == "12.0"


def test_a_driver_that_is_missing_is_explained(tmp_path):
    assert "absent.so" in run_on_standin(OPEN_THE_GPU, GK_CUDA_DRIVER=tmp_path / "absent.so")
