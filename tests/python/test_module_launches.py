"""Kernels run by name. Without a GPU, test_module_standin.py runs this file on the stand-in driver."""

import ctypes
import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gk
from compilers import KERNELS, tool

pytestmark = [pytest.mark.cuda, pytest.mark.large]
really_runs = pytest.mark.skipif(
    "GK_STANDIN_HOST_BUILD" in os.environ, reason="the stand-in runs only sample.cu"
)

SAMPLE = KERNELS / "sample.cu"
PAIR = np.dtype([("count", "i4"), ("weight", "f4")])
PADDED = np.dtype([("tag", "i1"), ("value", "f8")], align=True)


@pytest.fixture(scope="module")
def module():
    return gk.load(SAMPLE)


@pytest.fixture(scope="module")
def architecture():
    return re.search(r"sm_\d+", gk.device("cuda").description)[0]


@pytest.fixture(scope="module", params=["cu", "ptx", "cubin", "fatbin", "so"])
def any_kind(request, tmp_path_factory, architecture):
    path = tmp_path_factory.mktemp("kinds") / f"sample.{request.param}"
    if request.param == "so":
        tool("nvcc", "--version")
        gk.build(SAMPLE, output=path)
    elif request.param != "cu":
        tool("nvcc", f"--{request.param}", f"-arch={architecture}", SAMPLE, "-o", path)
    return gk.load(SAMPLE if request.param == "cu" else path)


def written(launch, *arguments):
    out = np.zeros(1, np.int32)
    launch(1, 1)(out, *arguments)
    return out[0]


def test_a_tiled_matrix_product_runs_by_name(any_kind):
    random = np.random.default_rng(0)
    a, b = (random.integers(-9, 9, shape).astype(np.float32) for shape in ((37, 50), (50, 21)))
    c = np.zeros((37, 21), np.float32)
    any_kind.matrixMul((2, 3), (16, 16))(c, a, b, 37, 50, 21)
    np.testing.assert_array_equal(c, a @ b)


def test_namespaces_templates_and_overloads_need_no_map(any_kind):
    assert written(any_kind.only) == 7
    assert written(any_kind["left::mark"]) == -1
    assert [written(any_kind.which, x) for x in (1, np.float32(1), 1.0, np.ones(1))] == [1, 2, 3, 4]
    assert written(any_kind["which(int*, float)"], 1) == 2
    out = np.zeros(3, np.float32)
    any_kind["ramp<float, 256>"](1, 3)(out)
    assert out.tolist() == [0, 256, 512]


def test_an_int4_after_a_pointer_arrives_whole(any_kind):
    out = np.zeros(4, np.int32)
    any_kind.unpack(1, 1)(out, np.array([1, 2, 3, 4], np.int32))
    assert out.tolist() == [1, 2, 3, 4]


def test_variables_are_written_and_read(any_kind):
    any_kind.coefficients.set(np.array([1, 2, 3], np.float32))
    any_kind.calls.set(np.int32(10))
    x = np.array([2], np.float32)
    any_kind["polynomial<float>"](1, 1)(x)
    assert (x[0], any_kind.calls.get(np.int32)[0]) == (17, 11)


def test_an_extern_c_kernel_takes_a_prototype_or_typed_values(any_kind):
    x, y = np.ones(2, np.float32), np.zeros(2, np.float32)
    any_kind["axpy(float* y, const float* x, float a, int n)"](1, 2)(y, x, 2, 2)
    any_kind.axpy(1, 2)(y, x, np.float32(3), np.int32(2))
    assert y.tolist() == [5, 5]


def test_a_number_of_unknown_type_is_never_guessed(tmp_path, architecture):
    tool("nvcc", "--cubin", f"-arch={architecture}", SAMPLE, "-o", tmp_path / "sample.cubin")
    x = np.ones(2, np.float32)
    with pytest.raises(TypeError, match=r"argument 3 is 2, .* cannot tell .* prototype"):
        gk.load(tmp_path / "sample.cubin").axpy(1, 2)(x, x, 2, 2)


def test_numbers_are_converted_to_their_parameters(module):
    out = np.zeros(8)
    module.numbers(1, 1)(out, True, -128, np.int64(65535), -(2**62), 2**63, 1.5 - 2j, None)
    assert out.tolist() == [1, -128, 65535, -(2**62), 2**63, 1.5, -2, 1]
    x = np.ones(2, np.float32)
    module.scale(1, 2)(x, 2, 2.0)
    module.axpy(np.int64(1), [2])(x, x, 3, 2)
    assert x.tolist() == [8, 8]


def test_structs_go_by_value_and_in_arrays(module):
    class Pair(ctypes.Structure):
        _fields_ = (("count", ctypes.c_int), ("weight", ctypes.c_float))

    table = np.array([(0, 0), (4, 0.25)], PAIR)
    for pair in (np.array((3, 0.5), PAIR), np.array([(3, 0.5)], PAIR)[0], Pair(3, 0.5)):
        out = np.zeros(4)
        module.records(1, 1)(out, pair, np.array((1, 0.5), PADDED), table, 2)
        assert out.tolist() == [1.5, 1.5, 1, 2]


def test_device_arrays_pass_as_they_are(module):
    x = gk.asarray(np.arange(300, dtype=np.float32))
    module.scale(3, 100)(x, 300, 0.5)
    np.testing.assert_array_equal(gk.asnumpy(x), np.arange(300) / 2)


def test_arrays_of_two_streams_meet_in_one_launch(module):
    y = gk.asarray(np.zeros(2, np.float32), device=gk.Stream("cuda"))
    x = gk.asarray(np.ones(2, np.float32), device=gk.Stream("cuda"))
    for _ in range(5):
        module.scale(1, 2)(x, 2, 2)
        module.axpy(1, 2)(y, x, 1, 2)
    assert gk.asnumpy(y).tolist() == [62, 62]


@really_runs
def test_another_librarys_arrays_pass_as_they_are(module):
    cupy = pytest.importorskip("cupy")
    x = cupy.asarray(np.ones((2, 2), np.float32))
    module.scale(1, 4)(x, 4, 3)
    assert x.get().tolist() == [[3, 3], [3, 3]]
    with pytest.raises(ValueError, match="not contiguous"):
        module.scale(1, 4)(x.T, 4, 3)


def test_a_const_array_may_be_read_only(module):
    values = np.arange(4, dtype=np.int32)
    values.flags.writeable = False
    assert written(module.sum_vectors, values) == 6


def test_overlapping_arrays_overlap_on_the_gpu_too(module):
    x, out = np.zeros(3, np.int32), np.zeros(1, np.int32)
    module.write_then_read(1, 1)(x, x[1:], out)
    assert (x.tolist(), out[0]) == ([0, 42, 0], 42)


def test_an_array_may_lie_wholly_within_another(module):
    x, out = np.arange(4, dtype=np.int32), np.zeros(1, np.int32)
    module.write_then_read(1, 1)(x, x[1:2], out)
    assert (x.tolist(), out[0]) == ([0, 42, 2, 3], 42)


def test_an_empty_grid_runs_nothing(module):
    x = np.ones(1, np.float32)
    module.scale(0, 32)(x, 1, 2)
    module.scale(1, 32)(x[:0], 0, 2)
    assert x[0] == 1


def test_dynamic_shared_memory_may_pass_48_kib(module):
    x = np.arange(15000, dtype=np.float32)
    module.reverse(1, 128, shared=np.int64(x.nbytes))(x, x.size)
    np.testing.assert_array_equal(x, np.arange(15000)[::-1])


def test_a_new_instance_of_a_template_keeps_the_variables():
    module = gk.load(SAMPLE)
    single = module["polynomial<float>"]
    module.coefficients.set([1, 2, 3])
    module.calls.set(0)
    x, y = np.array([2], np.float32), np.array([2.0])
    single(1, 1)(x)
    module["polynomial<double>"](1, 1)(y)
    single(1, 1)(x)
    assert (x[0], y[0], module.calls.get().tolist()) == (902, 17, [3])
    out = np.zeros(3, np.int16)
    module["ramp<short>"](1, 3)(out)
    assert out.tolist() == [0, 1, 2]


def test_a_variable_refuses_another_type_or_too_much(module):
    with pytest.raises(TypeError, match="coefficients holds float32, not float64"):
        module.coefficients.set(np.ones(1))
    with pytest.raises(TypeError, match="calls holds int32, not float64"):
        module.calls.set(1.5)
    with pytest.raises(ValueError, match="16 bytes, but coefficients has 12"):
        module.coefficients.set([1, 2, 3, 4])


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((1, (32, 33)), "1056 threads, but this kernel can run at most 1024"),
        ((1, 0), "the block's x is 0"),
        (((1, 65536), 1), "the grid's y is 65536"),
        ((2**32 + 1, 1), "the grid's x is 4294967297"),
        ((1, 1, 1 << 20), "1048576 bytes of shared memory"),
    ],
)
def test_an_impossible_launch_is_explained(module, shape, message):
    with pytest.raises(ValueError, match=message):
        module.scale(*shape)(np.ones(1, np.float32), 1, 1)


def test_threads_launch_one_kernel_at_once(module):
    def work(factor):
        x = np.ones(8, np.float32)
        for _ in range(20):
            module.scale(1, 8)(x, 8, factor)
        return x[7]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, (1, 2, 0.5, -2))) == [1, 2**20, 2**-20, 2**20]


def test_source_that_was_compiled_for_no_gpu_runs_on_one():
    with gk.device("cpu"):
        module = gk.load(SAMPLE)
    assert written(module.only) == 7


def test_a_launch_may_be_written_as_for_cupy_pycuda_or_numba(module):
    x = np.ones(4, np.float32)
    assert module.scale((1,), (4,), (x, np.int32(4), np.float32(2))) is None
    module.get_function("scale")(grid=(2,), block=(2,), args=[x, 4, 3])
    module.scale(x, np.int32(4), np.float32(5), block=(2, 1, 1), grid=(2, 1))
    module.scale(x, 4, 7, block=(4, 1, 1))
    module.scale[2, 2](x, ctypes.c_int(4), ctypes.c_float(11))
    module.scale(2, block=2)(x, 4, 13)
    module.scale(grid=2, block=2, cooperative=True)(x, 4, 17)
    assert x.tolist() == [2 * 3 * 5 * 7 * 11 * 13 * 17] * 4
    y = (ctypes.c_float * 3)(1, 2, 3)
    module.reverse((1,), (2,), (y, 3), shared_mem=12)
    assert list(y) == [3, 2, 1]


def test_a_launch_goes_on_the_stream_that_it_is_given(module):
    x = gk.asarray(np.ones(2, np.float32))
    module.scale((1,), (2,), (x, 2, 3), stream=gk.Stream("cuda"))
    module.scale[1, 2, gk.Stream("cuda")](x, 2, 5)
    assert gk.asnumpy(x).tolist() == [15, 15]


@pytest.mark.parametrize(
    ("grid", "cluster", "message"),
    [(3, 2, "multiple of the cluster's 2"), ((8, 8), (8, 8), "has 64 blocks"), (1, 0, "at least one block")],
)
def test_an_impossible_cluster_is_explained(module, grid, cluster, message):
    with pytest.raises(ValueError, match=f"{message}|clusters need sm_90"):
        module.scale(grid, 1, cluster=cluster)(np.ones(1, np.float32), 1, 1)


@really_runs
def test_options_reach_the_compiler():
    source = "__global__ void f(float* x) { x[0] = x[0] * FACTOR; x[1] = x[1] * x[1] + x[2]; }"
    results = []
    for options in ("-DFACTOR=2", "-D FACTOR=2 --ftz --fmad=false"):
        x = np.array([2.0**-140, 1 + 2.0**-12, -1], np.float32)
        gk.compile(source, options).f(1, 1)(x)
        results.append(x[:2].tolist())
    assert results == [[2.0**-139, 2.0**-11 + 2.0**-24], [0, 2.0**-11]]


@really_runs
def test_source_for_a_virtual_architecture_is_finished_by_the_driver():
    module = gk.compile("__global__ void f(int* x) { *x = __CUDA_ARCH__; }", "-arch=compute_75")
    x = np.zeros(1, np.int32)
    try:
        module.f(1, 1)(x)
    except gk.LoadError as error:
        if "driver is too old" in str(error):
            pytest.skip("the driver is older than the compiler, and cannot read its PTX")
        raise
    assert x[0] == 750


@really_runs
def test_variables_of_every_linkage_survive_an_instantiation():
    module = gk.compile(
        """
        constexpr int kStep = 2;
        static __device__ int hidden = 10;
        namespace { __constant__ int unnamed[2] = {100, 200}; }
        template <int N> __global__ void next(int* out) {
            static int own;
            printf("");
            *out = (hidden += kStep) + unnamed[N] + ++own;
        }
    """,
        "-w",
    )
    assert written(module["next<0>"]) == 113
    module.unnamed.set([300, 400])
    assert [written(module["next<1>"]), written(module["next<0>"])] == [415, 318]
    assert module.hidden.get().tolist() == [16]


@really_runs
def test_half_precision_and_large_structs_arrive():
    module = gk.compile("""
        #include <cuda_fp16.h>
        struct Big { int values[2000]; };
        __global__ void keep(__half* out, __half value) { *out = value; }
        static __global__ void last(int* out, Big big) { *out = big.values[1999]; }
    """)
    for value in (0, 0.1, -65504, 6e-8, 2049, 2047.9, np.inf):
        out = np.zeros(1, np.float16)
        module.keep(1, 1)(out, value)
        assert out[0] == np.float16(value)
    assert written(module.last, np.arange(2000, dtype=np.int32)) == 1999


@really_runs
def test_a_file_with_host_code_runs_from_source_and_as_a_library(tmp_path):
    tool("nvcc", "--version")
    x = np.array([2, 3], np.float32)
    source = gk.load(KERNELS / "host_code.cu")
    source["fill<float>"](1, 1)(x, 1.5)
    source.square(1, 2)(x)
    library = gk.load(gk.build(KERNELS / "host_code.cu", output=tmp_path / "host_code.so"))
    library.square(1, 2)(x)
    assert library["int square_on_host(float* x, int n)"](x, 2) == 0
    on_device = gk.asarray(x)
    library.square_on_device(on_device, 2)
    assert gk.asnumpy(on_device).tolist() == np.float32([1.5**16, 3**16]).tolist()


@really_runs
@pytest.mark.parametrize(
    ("old", "new", "error", "message"),
    [
        (r"\.version [\d.]+", ".version 99.0", gk.LoadError, "driver is too old for the toolkit"),
        ("ret;", "nonsense;", gk.CompilationError, "nonsense"),
    ],
)
def test_ptx_that_the_driver_refuses_is_explained(tmp_path, old, new, error, message):
    path = tmp_path / "sample.ptx"
    tool("nvcc", "--ptx", SAMPLE, "-o", path)
    path.write_text(re.sub(old, new, path.read_text()))
    with pytest.raises(error, match=message):
        written(gk.load(path).only)
