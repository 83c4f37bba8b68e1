"""Files that were written for nvcc run on a GPU, with nvcc hidden. The stand-in driver cannot run them."""

import re

import numpy as np
import pytest

import gk
from compilers import KERNELS, tool
from machine import need_nvrtc

pytestmark = [pytest.mark.cuda, pytest.mark.large, pytest.mark.usefixtures("without_nvcc")]


@pytest.fixture(scope="module")
def toolkit():
    """It is compiled while the CPU is the device, and so again for the GPU."""
    need_nvrtc()
    with gk.device("cpu"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("GK_NVCC", "absent")
        return gk.load(KERNELS / "toolkit.cu")


def architecture():
    return int(re.search(r"sm_(\d+)", gk.device("cuda").description)[1])


def test_the_c_headers_give_the_right_values():
    module = gk.compile("""
        #include <float.h>
        #include <math.h>
        #include <stdio.h>
        __global__ void f(double* out, uint n, int64_t m) {
          const double values[] = {M_PI, M_E, INFINITY, NAN, FLT_MAX, DBL_MIN,
                                   std::sqrt(n), pow(0.5F, 2.0), 1.0 * m};
          memcpy(out, values, sizeof values);
        }
    """)
    out = np.zeros(9)
    module.f((1,), (1,), (out, 2, -(2**40)))
    limits = np.finfo(np.float32).max, np.finfo(np.float64).tiny
    np.testing.assert_array_equal(out, [np.pi, np.e, np.inf, np.nan, *limits, np.sqrt(2), 0.25, -(2**40)])


def test_a_whole_programs_kernels_run():
    module = gk.load(KERNELS / "whole_program.cu")
    out, n = np.zeros(1, np.float32), np.zeros(1, np.int32)
    module.mix(1, 1)(out, np.float32([2, 4]))
    module.step_down(1, 1)(n)
    assert (out[0], n[0]) == (18, -1)
    module["fill<float, 3>"](1, 1)(out)
    assert out[0] == 3


def test_thrust_cub_curand_and_the_tensor_cores_run(toolkit):
    z = np.array([1 + 2j, 3j], np.complex64)
    toolkit.square(1, 2)(z)
    assert z.tolist() == [-3 + 4j, -9]
    total = np.zeros(1, np.int64)
    toolkit.add_up(1, 64)(np.arange(64) << 32, total)
    assert total[0] == 2016 << 32
    x = np.zeros(1024, np.float32)
    toolkit.draw(1, 1024)(x)
    assert (x.mean(), x.var()) == pytest.approx((1 / 2, 1 / 12), rel=0.15)
    a, b = np.random.default_rng(0).integers(-4, 4, (2, 16, 16)).astype(np.float16)
    c = np.zeros((16, 16), np.float32)
    toolkit.multiply(1, 32)(c, a, b)
    np.testing.assert_array_equal(c, a @ b)


def test_a_grid_that_synchronises_is_launched_cooperatively_unasked(toolkit):
    scratch, out = np.zeros((2, 1 << 20), np.int32)
    with pytest.raises(ValueError, match="cooperative launch") as error:
        toolkit.rotate(1 << 20, 256)(scratch, out)
    most = int(re.search(r"Launch at most (\d+) blocks", str(error.value))[1])
    toolkit.rotate(most, 256)(scratch, out)
    np.testing.assert_array_equal(out[:most], np.roll(np.arange(most), -1))


def test_a_grid_that_only_asks_for_its_rank_may_be_of_any_size(toolkit):
    out = np.zeros(1, np.int32)
    toolkit.rank(1 << 16, 32)(out)
    assert out[0] == (1 << 21) - 1


@pytest.mark.parametrize("kind", ["ptx", "cubin"])
def test_a_compiled_grid_synchronises(tmp_path, kind):
    (tmp_path / "k.cu").write_text("""
        #include <cooperative_groups.h>
        __global__ void f(int* n) {
          atomicAdd(n, 1);
          cooperative_groups::this_grid().sync();
          atomicMin(n + 1, *n);
        }
    """)
    tool("nvcc", f"--{kind}", f"-arch=sm_{architecture()}", tmp_path / "k.cu", "-o", tmp_path / f"k.{kind}")
    n = np.int32([0, 999])
    gk.load(tmp_path / f"k.{kind}").f(8, 32, cooperative=kind == "cubin")(n)
    assert n.tolist() == [256, 256]


@pytest.mark.parametrize("cluster", [2, (2, 4), (4, 4)])
def test_a_cluster_is_given_at_the_launch(cluster):
    if architecture() != 90:
        pytest.skip("only sm_90 runs clusters of up to 16 blocks")
    module = gk.compile("""
        __global__ void f(unsigned* out) { asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out)); }
        __global__ void __cluster_dims__(4, 1, 1) fixed() {}
    """)
    out = np.zeros(1, np.uint32)
    module.f((4, 4), 1, cluster=cluster)(out)
    assert out[0] == np.prod(cluster)
    with pytest.raises(ValueError, match="__cluster_dims__"):
        module.fixed((4, 4), 1, cluster=cluster)()
    module.fixed((4, 4), 1, cluster=4)()


def test_linked_files_share_functions_and_variables(tmp_path):
    (tmp_path / "a.cu").write_text("""
        __device__ int scaled(int);
        template <class T> __global__ void f(T* x) { *x = scaled(*x); }
    """)
    (tmp_path / "b.cu").write_text(
        "__constant__ int gain;\n__device__ int scaled(int n) { return gain * n; }"
    )
    module = gk.load([tmp_path / "a.cu", tmp_path / "b.cu"])
    module.gain.set(3)
    x = np.int16([5])
    module["f<short>"](1, 1)(x)
    assert x[0] == 15


def test_a_kernel_launches_another():
    module = gk.compile("""
        __global__ void child(int* x) { x[threadIdx.x] = threadIdx.x; }
        __global__ void parent(int* x, int n) { child<<<1, n>>>(x); }
    """)
    x = np.zeros(5, np.int32)
    module.parent(1, 1)(x, 5)
    assert x.tolist() == [0, 1, 2, 3, 4]


def test_a_number_becomes_a_bfloat16_and_rows_are_reached_through_their_addresses():
    module = gk.compile("""
        #include <cuda_bf16.h>
        __global__ void f(float** rows, __nv_bfloat16 value) { rows[1][0] = value; }
    """)
    rows = [gk.asarray(np.zeros(1, np.float32)) for _ in range(2)]
    table = np.array([row.__cuda_array_interface__["data"][0] for row in rows], np.uint64)
    for value, expected in ((1, 1), (-0.1, -0.10009765625), (257, 256), (259.0, 260), (np.uint16(0x4000), 2)):
        module.f(1, 1)(table, value)
        assert gk.asnumpy(rows[1])[0] == expected


def test_a_texture_reference_reads_the_texture_that_it_is_set_to():
    with pytest.warns(UserWarning, match="texture references"):
        module = gk.compile("texture<float, 2> t;\n__global__ void f(float* x) { *x = tex2D(t, 2.5, 1.5); }")
    volume, x = gk.Volume(np.arange(12, dtype=np.float32).reshape(3, 4), order=1), np.ones(1, np.float32)
    module.f(1, 1)(x)
    assert x[0] == 0
    module.t.set(np.uint64(volume.texture()))
    module.f(1, 1)(x)
    assert x[0] == 6
