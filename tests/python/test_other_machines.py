"""What a driver may lack or do on machines unlike a server, by way of the stand-in driver."""

import re
import textwrap

import pytest

from compiled_code import GPUS, nvrtc
from compilers import library
from machine import ON_STANDIN, ROOT, STANDIN, run_on_standin

pytestmark = pytest.mark.skipif(ON_STANDIN, reason="it is the same test without the sanitizer")

PRELUDE = f"""
import contextlib, ctypes, os, resource, sys, types
standin = ctypes.CDLL({STANDIN!r})

def transforms(device="cuda"):
    x = np.arange(12.0)
    spectrum = gk.fft.fft(gk.asarray(x, device=device))
    np.testing.assert_allclose(gk.asnumpy(spectrum), np.fft.fft(x), atol=1e-12)

@contextlib.contextmanager
def printing(kind):
    try:
        yield
    except kind as error:
        print(error)
"""


def run(code, **environment):
    return run_on_standin(
        PRELUDE + textwrap.dedent(code), **{"GK_DEVICE": "cuda", "GK_PLAN_FOR": "", **environment}
    ).strip()


def dry(folder):
    """The stand-in then writes kernels' text there, and runs none."""
    return {"GK_STANDIN_SOURCES": folder, "GK_CACHE_LIMIT_MB": 0}


def test_plan_for_gives_the_plans_of_that_gpu(tmp_path):
    code = """
        for number, name in enumerate(NAMES):
            os.environ["GK_PLAN_FOR"] = name
            with gk.Stream("cuda" if name else f"cuda:{number}"):
                for shape in [(512, 256, 256), (1, 1 << 16)]:
                    print(gk.fft.Plan("fft", shape, "c8", axes=range(1, len(shape))).describe())
            print("next")
    """
    names = [gpu.lower().replace(" ", "") for gpu in GPUS]
    plans = run(code.replace("NAMES", str(names)), **dry(tmp_path)).split("next")
    assert {path.suffix for path in tmp_path.iterdir()} == {".sm_90"}
    own = run(code.replace("NAMES", str([""] * len(GPUS))), GK_STANDIN_GPU=",".join(GPUS), **dry(tmp_path))
    assert plans == re.sub(r"cuda:\d", "cuda:0", own).split("next")
    assert len(set(plans)) > len(GPUS) / 2


def test_plan_for_keeps_within_the_gpu_that_is_there(tmp_path):
    code = "print(gk.fft.Plan('fft', (64, 256, 256), 'c8', axes=(1, 2)).describe())"
    output = run(code, GK_STANDIN_GPU="T4", GK_PLAN_FOR="B200", **dry(tmp_path))
    assert output.count(" on 1 x ") == 2


def test_plan_for_leaves_your_own_kernels_to_the_gpu_that_is_there(monkeypatch):
    monkeypatch.delenv("GK_NVRTC", raising=False)
    nvrtc()
    code = 'print(gk.compile("__global__ void __cluster_dims__(2, 1, 1) clustered() {}").clustered)'
    assert "clustered" in run(code, GK_PLAN_FOR="A100", GK_NVRTC="")


def test_plan_for_lists_the_names_that_it_takes():
    output = run("with printing(ValueError): transforms()", GK_PLAN_FOR="Voodoo")
    assert re.findall('"(.*?)"', output) == ["Voodoo", *GPUS, "sm_75", "sm_80"]


@pytest.mark.parametrize(
    "environment",
    [
        {"GK_STANDIN_POOLS": 0},
        {"GK_STANDIN_FAIL": "cuMemPoolCreate:2"},
        {"GK_STANDIN_FAIL": "cuMemPoolCreate:801"},
    ],
    ids=["none", "no room", "not supported"],
)
def test_all_but_allocating_in_a_capture_works_without_a_pool(environment):
    code = """
        transforms()
        standin.gk_standin_begin_capture(ctypes.c_void_p(gk.device().__cuda_stream__()[1]))
        with printing(gk.DeviceError):
            gk.empty(100)
        assert ctypes.c_byte(standin.gk_standin_end_capture()).value == 1
        transforms()
    """
    assert "has no memory pool" in run(code, **environment)


@pytest.mark.parametrize(("gigabytes", "pools"), [(141, 0), (12, 1)])
def test_pools_leave_half_of_the_address_space(gigabytes, pools):
    code = """
        resource.setrlimit(resource.RLIMIT_AS, (64 << 30, 64 << 30))
        streams = [gk.Stream("cuda") for _ in range(4)]
        for stream in streams:
            transforms(stream)
        print(standin.gk_standin_pool_count())
    """
    assert int(run(code, GK_STANDIN_MEMORY_MB=gigabytes << 10)) == pools


def test_a_driver_without_address_space_names_the_limit():
    assert "ulimit -v" in run("with printing(gk.Error): transforms()", GK_STANDIN_FAIL="cuInit:2")


def test_an_integrated_gpu_counts_cached_files_as_free_and_leaves_the_host_half(tmp_path):
    # The input and the output would fill the memory, none of which the driver calls free.
    code = "gk.fft.fft(np.zeros((8192, 1024), 'c8')), print(standin.gk_standin_take_peak())"
    jetson = {"GK_STANDIN_GPU": "Jetson Orin", "GK_STANDIN_MEMORY_MB": 128, "GK_STANDIN_TAKEN_MB": 128}
    assert 0 < int(run(code, **jetson, **dry(tmp_path))) <= 64 << 20
    run("transforms()", **jetson)


def test_a_nearly_full_gpu_takes_host_arrays_in_slabs_and_explains_a_refusal():
    code = """
        x = np.random.default_rng(1).standard_normal((8192, 12)).astype("c16")
        np.testing.assert_allclose(gk.fft.fft(x), np.fft.fft(x), atol=1e-12)
        print(standin.gk_standin_take_peak())
        with printing(MemoryError):
            gk.empty(1 << 20)
    """
    peak, refusal = run(
        code, GK_STANDIN_GPU="RTX 3060", GK_STANDIN_MEMORY_MB=12288, GK_STANDIN_TAKEN_MB=12287
    ).splitlines()
    assert 0 < int(peak) <= 1 << 20
    assert "close other programs that use the GPU" in refusal


def test_a_kernel_is_loaded_into_memory_that_gk_had_kept():
    code = """
        gk.empty(3 << 19, dtype="u1")
        transforms()
        print("right")
    """
    assert run(code, GK_STANDIN_TAKEN_MB=4094, GK_STANDIN_CODE_MB=1) == "right"


def test_auto_uses_the_cpu_beside_a_gpu_that_is_too_full_to_open():
    code = "print(gk.fft.fft2(np.ones((512, 512)))[0, 0].real)"
    output = run(code, GK_DEVICE="auto", GK_STANDIN_FAIL="cuDevicePrimaryCtxRetain:2")
    assert output.startswith("262144.0") and "Close other programs" in output


def test_the_watchdog_is_named_with_its_cure():
    output = run("with printing(gk.DeviceError): transforms()", GK_STANDIN_FAIL="cuStreamSynchronize:702")
    assert "watchdog" in output and "xorg.conf" in output and "faulted" not in output


@pytest.mark.parametrize(("gpu", "compiled_for"), [("sm_103", ".sm_100"), ("sm_121", ".sm_120")])
def test_a_gpu_that_is_newer_than_nvrtc_takes_the_code_of_its_family(gpu, compiled_for, tmp_path):
    # Those of NVRTC 12.8. sm_101 is a Jetson.
    run("gk.fft.fft(gk.empty(12))", GK_STANDIN_GPU=gpu, GK_STANDIN_NVRTC="89,90,100,101,120", **dry(tmp_path))
    assert {path.suffix for path in tmp_path.iterdir()} == {compiled_for}


@pytest.mark.parametrize(
    ("gpu", "cure"),
    [
        ("RTX 5090", '"pip install --upgrade nvidia-cuda-nvrtc"'),
        ("sm_61", '"pip install nvidia-cuda-nvrtc-cu12"'),
    ],
)
def test_a_gpu_that_nvrtc_lacks_is_told_which_to_install(gpu, cure):
    machine = {"GK_STANDIN_GPU": gpu, "GK_STANDIN_NVRTC": "75,90", "GK_SPECIALISE": "always"}
    assert cure in run("with printing(gk.Error): transforms()", **machine)


@pytest.fixture(scope="module")
def cublas(tmp_path_factory):
    """Folders with cuBLAS 13, and with 12 as well. Starting one fails, with its version as the status."""
    header = (ROOT / "core/backend/cuda/linalg/library_api.hpp").read_text()
    names = set(re.findall(r"\((cublas\w+),", header)) - {"cublasGetProperty"}
    for real, complex_ in re.findall(r"\(cublas, (\w+), (\w+),", header):
        names |= {f"cublasS{real}", f"cublasD{real}", f"cublasC{complex_}", f"cublasZ{complex_}"}
    text = "".join(f'extern "C" int {name}() {{ return MAJOR; }}\n' for name in names)
    text += 'extern "C" int cublasGetProperty(int part, int* value) { *value = part ? 0 : MAJOR; return 0; }'
    folder = tmp_path_factory.mktemp("cublas")
    for major in (12, 13):
        library(folder / f"libcublas.so.{major}", text, f"-DMAJOR={major}")
    return folder


def multiply_on(*devices):
    return f"""
        for device in {devices}:
            a = gk.empty((4, 4), device=device)
            with printing(gk.Error):
                a @ a
    """


@pytest.mark.parametrize(("gpu", "major"), [("sm_70", 12), ("T4", 13)])
def test_cublas_is_the_newest_that_supports_the_gpu(cublas, gpu, major):
    assert f"(status {major})" in run(multiply_on("cuda"), GK_STANDIN_GPU=gpu, GK_CUBLAS=cublas)


def test_cublas_13_is_refused_on_volta_with_the_cure(cublas):
    for devices, path in [(["cuda:1"], cublas / "libcublas.so.13"), (["cuda:0", "cuda:1"], cublas)]:
        output = run(multiply_on(*devices), GK_STANDIN_GPU="H100,sm_70", GK_CUBLAS=path)
        assert "CUDA 12 is the last to support sm_70" in output and "gk[cuda12-linalg]" in output


def test_unlike_gpus_in_one_process_each_get_their_own_kernels():
    code = """
        for device in ["cuda:1", "cuda:0", "cuda:1"]:
            transforms(device)
        x = gk.asarray(np.arange(5.0), device="cuda:0")
        print(gk.asnumpy(x.to_device("cuda:1")), gk.device("cuda:1").description)
    """
    assert run(code, GK_STANDIN_GPU="H100,T4").startswith("[0. 1. 2. 3. 4.] Stand-in, sm_75")


# Each library as it behaves with several GPUs. The stream of GPU n is 70 + n.
LIBRARIES = """
    current = [0]
    owner = gk.asarray(np.arange(12.0), device="cuda:1")

    @contextlib.contextmanager
    def using(ordinal):
        current.append(ordinal)
        yield
        current.pop()

    class Tensor:
        __dlpack_device__ = lambda self: (2, 1)

        def __dlpack__(self, **options):
            if current[-1] != 1:
                raise BufferError("the tensor is not on the current GPU")
            return owner.__dlpack__(**options)

    class ndarray:
        __dlpack_device__ = lambda self: (2, 1)
        device = property(lambda self: using(1))

        @property
        def __cuda_array_interface__(self):
            return {**owner.__cuda_array_interface__, "stream": 70 + current[-1]}

    space = types.SimpleNamespace
    stream = lambda ordinal: space(cuda_stream=70 + ordinal)
    sys.modules["torch"] = space(Tensor=Tensor, cuda=space(device=using, current_stream=stream))
    sys.modules["cupy"] = space(ndarray=ndarray, cuda=space(get_current_stream=stream))
    standin.gk_standin_take_waits.restype = ctypes.c_char_p
"""


@pytest.mark.parametrize("kind", ["Tensor", "ndarray"])
def test_an_array_on_a_gpu_that_is_not_current_is_taken_on_its_own_stream(kind):
    code = f"""
    spectrum = gk.fft.fft({kind}())
    np.testing.assert_allclose(gk.asnumpy(spectrum), np.fft.fft(np.arange(12.0)), atol=1e-12)
    print(spectrum.device.name, current, standin.gk_standin_take_waits().decode())
    """
    device, current, *waits = run(LIBRARIES + code, GK_STANDIN_GPU="H100,T4").split()
    assert (device, current) == ("cuda:1", "[0]")
    assert "71" in waits and "70" not in waits
