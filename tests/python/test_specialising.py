"""When work gets specialised kernels, and what works with the driver alone."""

import pytest

from compilers import library, report, standin_driver
from machine import ON_STANDIN, run_on_standin
from test_driver_faults import OPEN_THE_GPU

pytestmark = pytest.mark.skipif(ON_STANDIN, reason="it is the same test without the sanitizer")

PLAN = """
    import os, threading, time
    x = gk.asarray(np.arange(48.0).reshape(2, 24) + 1j)
    plan = gk.fft.Plan("fft", x.shape, x.dtype)
    is_general = lambda: "(general kernel)" in plan.describe()
    entries = lambda: sum(len(files) for _, _, files in os.walk(os.environ["GK_CACHE_DIR"]))
"""


def in_background(code, folder, **environment):
    """That is the default."""
    return run_on_standin(PLAN + code, GK_DEVICE="cuda", GK_SPECIALISE="", GK_CACHE_DIR=folder, **environment)


def test_brief_work_compiles_nothing(tmp_path):
    code = """
    for n in range(20, 40):
        signal = np.arange(n) + 1j
        assert np.allclose(gk.asnumpy(gk.fft.fft(gk.asarray(signal)) * 2), np.fft.fft(signal) * 2)
    print(is_general(), entries())
    """
    assert in_background(code, tmp_path) == "True 0\n"


def test_a_loop_is_specialised_as_it_runs_and_the_next_process_starts_so(tmp_path):
    code = """
    first, runs = gk.asnumpy(plan(x)), 0
    while is_general():
        runs += 1
        assert gk.asnumpy(plan(x)).tobytes() == first.tobytes()
    print(runs > 1000, gk.asnumpy(plan(x)).tobytes() == first.tobytes(), entries())
    """
    assert in_background(code, tmp_path) == "True True 1\n"
    assert in_background(code, tmp_path) == "False True 1\n"


def test_one_call_waits_for_the_specialised_form(tmp_path):
    code = """
    fused = gk.fuse(lambda x: x * x + 1)
    before = is_general(), fused.describe(x)
    plan.specialise()
    fused.specialise(x)
    print(before[0], is_general(), "general" in before[1], "general" in fused.describe(x), entries())
    fused(gk.asarray(gk.asnumpy(x).T.copy()).T)
    print(entries())
    """
    assert in_background(code, tmp_path) == "True False True False 2\n3\n"


def test_a_capture_waits_for_the_specialised_form(tmp_path):
    code = """
    import ctypes
    driver, out = ctypes.CDLL(os.environ["GK_CUDA_DRIVER"]), plan(x)
    before = is_general()
    driver.gk_standin_begin_capture(ctypes.c_void_p(x.device.__cuda_stream__()[1]))
    plan(x, out)
    print(before, driver.gk_standin_end_capture() & 1, is_general())
    """
    assert in_background(code, tmp_path) == "True 1 False\n"


UNTIL_IT_COMPILES = """
    threads = lambda: len(os.listdir("/proc/self/task"))
    plan(x)
    before = threads()
    for _ in range(5000):
        plan(x)
        if threads() > before:
            time.sleep(0.05)
            break
    else:
        print("nothing was compiled")
"""
MEANWHILE = {
    "exit": "pass",
    "exit as Java does, from a thread that never used gk": """
    import ctypes
    time.sleep(0.07)
    ctypes.CDLL(None).pthread_create(ctypes.byref(ctypes.c_void_p()), None, ctypes.CDLL(None).exit, None)
    print(time.sleep(60), "exit")
    """,
    "drop the plan": "del plan; gk.device().trim()",
    "compile in a forked child": """
    if os.fork() == 0:
        import signal
        signal.alarm(60)
        gk.device("cpu").__enter__()
        gk.compile("__global__ void f() {}")
        os._exit(0)
    assert os.wait()[1] == 0
    """,
}


@pytest.mark.parametrize("what", MEANWHILE)
def test_a_process_may_go_on_while_it_compiles(tmp_path, what):
    """It is the real NVRTC, with its locks and destructors, that makes these hard."""
    code = f"{UNTIL_IT_COMPILES}    {MEANWHILE[what]}"
    assert in_background(code, tmp_path, GK_NVRTC="", PYTHONWARNINGS="ignore::DeprecationWarning") == ""


COUNTS_DESTRUCTORS = """
#include <dlfcn.h>
#include <string.h>
extern "C" {
int from_nvrtc;
int __cxa_atexit(void (*destroy)(void*), void* object, void* owner) {
  Dl_info info;
  if (dladdr(owner, &info) && strstr(info.dli_fname, "libnvrtc")) ++from_nvrtc;
  return ((decltype(&__cxa_atexit))dlsym(RTLD_NEXT, "__cxa_atexit"))(destroy, object, owner);
}
}
"""


def test_nvrtc_registers_no_destructor_once_the_gpu_is_open(tmp_path):
    """An exit would run it before waiting for the compilation that uses its object."""
    code = """
    import ctypes
    count = ctypes.c_int.in_dll(ctypes.CDLL(None), "from_nvrtc")
    before = count.value
    for _ in range(2500):
        plan(x)
    while not entries():
        time.sleep(0.01)
    print(before > 0, count.value - before)
    """
    counter = library(tmp_path / "counter.so", COUNTS_DESTRUCTORS)
    assert in_background(code, tmp_path / "cache", GK_NVRTC="", LD_PRELOAD=counter) == "True 0\n"


def test_a_locale_that_is_chosen_during_a_compilation_is_kept(tmp_path):
    code = """
    import locale
    locale.setlocale(locale.LC_ALL, "C.UTF-8")
    while is_general():
        plan(x)
    print(locale.setlocale(locale.LC_ALL))
    """
    assert in_background(UNTIL_IT_COMPILES + code, tmp_path) == "C.UTF-8\n"


def test_work_stays_general_where_its_clusters_have_no_room(tmp_path):
    code = """
    signal = np.ones((2, 48000), "c8")
    plan = gk.fft.Plan("fft", signal.shape, signal.dtype, axes=1)
    plan.specialise()
    print(is_general(), round(plan(signal)[1, 0].real))
    """
    limits = {"GK_STANDIN_MULTIPROCESSORS": 1, "GK_STANDIN_LARGEST_CLUSTER": 1}
    assert in_background(code, tmp_path, **limits) == "True 48000\n"


def test_the_driver_alone_computes_and_users_source_says_what_to_install(tmp_path):
    code = """
        import scipy.fft, scipy.ndimage, scipy.sparse
        x = np.random.default_rng(0).standard_normal((30, 300))
        y = gk.asarray(x)
        close = lambda a, b: np.allclose(gk.asnumpy(a), b)
        power = gk.fuse(lambda y: (abs(gk.fft.rfft(y)) ** 2).sum(axis=1))
        matrix = scipy.sparse.diags([-1.0, 3, -1], [-1, 0, 1], (300, 300), "csr")
        print(
            close(power(y), (abs(np.fft.rfft(x)) ** 2).sum(axis=1)),
            close(gk.sort(gk.cos(gk.fft.dctn(y))), np.sort(np.cos(scipy.fft.dctn(x)))),
            close(gk.ndimage.rotate(y, 20), scipy.ndimage.rotate(x, 20)),
            np.allclose(matrix @ gk.asnumpy(gk.sparse.cg(matrix, y[0], rtol=1e-12)[0]), x[0]),
        )
        try:
            gk.compile("__global__ void f() {}")
        except gk.Error as error:
            print(error)
    """
    output = run_on_standin(
        code, GK_DEVICE="cuda", GK_NVRTC=tmp_path / "absent", GK_NVCC="absent", GK_SPECIALISE=""
    )
    assert output.startswith("True True True True\n")
    assert "pip install nvidia-cuda-nvrtc" in output


def test_always_insists_on_nvrtc(tmp_path):
    output = run_on_standin(OPEN_THE_GPU, GK_NVRTC=tmp_path / "absent", GK_SPECIALISE="always")
    assert "NVRTC, which compiles gk's kernels, was not found" in output


def test_the_doctor_says_what_a_missing_nvrtc_costs(tmp_path):
    said = report("doctor", **standin_driver(), GK_NVRTC=tmp_path / "absent", GK_SPECIALISE="")
    assert "pip install nvidia-cuda-nvrtc" in said["findings"]["no-nvrtc"]
    assert all(device["test"] == "passed" for device in said["devices"])


def test_a_word_that_gk_specialise_does_not_take_is_refused():
    code = OPEN_THE_GPU.replace("gk.DeviceUnavailableError", "ValueError")
    assert '"sometimes". It must be always, background or never' in run_on_standin(
        code, GK_SPECIALISE="sometimes"
    )
