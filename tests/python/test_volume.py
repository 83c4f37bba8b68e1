"""gk.Volume: batches, outputs, hardware filtering and textures."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.ndimage
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import gk
from machine import ON_STANDIN, run_on_standin


def noise(shape, dtype=np.float32):
    return np.random.default_rng(0).random(shape).astype(dtype)


def turns(count, shape):
    """Rotations about the centre, as matrices and offsets."""
    matrices = Rotation.random(count, np.random.default_rng(1)).as_matrix()
    centre = (np.array(shape) - 1) / 2
    return matrices, centre - matrices @ centre


def test_a_batch_is_each_matrix_in_turn(device):
    x = noise((9, 10, 11))
    matrices, offsets = turns(35, x.shape)
    expected = [
        scipy.ndimage.affine_transform(x, m, o, order=1) for m, o in zip(matrices, offsets, strict=True)
    ]
    volume = gk.Volume(x)
    assert_allclose(gk.asnumpy(volume.affine_transform(matrices, offsets)), expected, rtol=0, atol=3e-7)
    homogeneous = np.tile(np.eye(4), (35, 1, 1))
    homogeneous[:, :3] = np.dstack((matrices, offsets))
    assert_allclose(gk.asnumpy(volume.affine_transform(homogeneous)), expected, rtol=0, atol=3e-7)
    assert volume.affine_transform(matrices[:0]).shape == (0, 9, 10, 11)


@pytest.mark.parametrize("empty", [np.empty, gk.empty])
def test_out_gives_the_shape_and_is_returned(device, empty):
    x = noise((9, 10, 11))
    (matrix,), (offset,) = turns(1, x.shape)
    out = empty((12, 8, 16), dtype=np.float32)
    assert gk.Volume(x, order=3).affine_transform(matrix, offset, out=out) is out
    assert_allclose(gk.asnumpy(out), scipy.ndimage.affine_transform(x, matrix, offset, out.shape), atol=1e-6)


def test_a_volume_is_a_copy(device):
    x = noise((6, 7))
    for values in (x.copy(), gk.asarray(x)):
        volume = gk.Volume(values)
        gk.ndimage.shift(x, 100, values, order=1)
        assert_array_equal(gk.asnumpy(volume.affine_transform(np.eye(2))), x)


def test_integers_become_double_unless_single_is_asked_for(device):
    x = (1000 * noise((6, 7))).astype(np.int16)
    points = 5 * noise((2, 30))
    expected = scipy.ndimage.map_coordinates(x, points, np.float64, order=1)
    for dtype, tolerance in ((None, 1e-15), (np.float32, 3e-7)):
        result = gk.Volume(x, dtype=dtype).map_coordinates(gk.asarray(points))
        assert result.dtype == np.dtype(dtype)
        assert_allclose(gk.asnumpy(result), expected, rtol=0, atol=1000 * tolerance)


def test_threads_share_a_volume(device):
    x = noise((9, 10, 11))
    matrices, offsets = turns(16, x.shape)
    volume = gk.Volume(x)

    def turned(matrix, offset):
        return gk.asnumpy(volume.affine_transform(matrix, offset))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(turned, matrices, offsets))
    assert_array_equal(results, list(map(turned, matrices, offsets)))


def test_resampling_into_a_device_array_neither_waits_nor_copies_nor_allocates():
    run_on_standin("""
        import os
        volume = gk.Volume(np.ones((8, 8, 8), np.float32), device="cuda")
        out = gk.empty((2, 8, 8, 8), dtype=np.float32, device="cuda")
        for call in ("cuStreamSynchronize", "cuMemcpyHtoDAsync", "cuMemAllocFromPoolAsync"):
            os.environ["GK_STANDIN_FAIL"] = call + ":1"
            volume.affine_transform([np.eye(3)] * 2, out=out)
        del os.environ["GK_STANDIN_FAIL"]
        assert (gk.asnumpy(out) == 1).all()
    """)


@pytest.mark.parametrize(("order", "shape"), [(1, (14, 15, 16)), (3, (14, 15, 16)), (3, (30, 31))])
@pytest.mark.specialised
def test_hardware_filtering_errs_by_its_weights_alone(gpu, order, shape):
    x = noise(shape)
    rank = len(shape)
    matrix = turns(1, (1, 1, 1))[0][0, :rank, :rank]
    offset = 7 - matrix @ np.full(rank, 7.2)
    for mode in ("constant", "nearest", "mirror", "grid-wrap"):
        volume = gk.Volume(x, order=order, mode=mode, hardware_filtering=True)
        expected = scipy.ndimage.affine_transform(x, matrix, offset, order=order, mode=mode)
        error = abs(gk.asnumpy(volume.affine_transform(matrix, offset)) - expected).max()
        # Along each axis a weight is off by up to 1/512, times the step between two coefficients.
        spread = np.ptp(scipy.ndimage.spline_filter(x) if order == 3 else x)
        assert 1e-5 < error < rank * spread / 512


def test_a_volume_past_the_texture_limits_is_resampled_exactly(device):
    x = noise((2, 2, 16385))
    volume = gk.Volume(x, hardware_filtering=True)
    points = noise((3, 50), np.float64) * [[1], [1], [16384]]
    expected = scipy.ndimage.map_coordinates(x, points, order=1)
    assert_allclose(gk.asnumpy(volume.map_coordinates(points)), expected, rtol=0, atol=3e-7)


def test_a_texture_is_made_once_for_each_mode_and_refused_with_a_reason(gpu):
    volume = gk.Volume(noise((4, 5)))
    assert volume.texture() == volume.texture("clamp", "linear") != 0
    with pytest.raises(ValueError, match="normalized"):
        volume.texture("wrap")
    with pytest.raises(ValueError, match="'border'"):
        volume.texture("constant")
    with pytest.raises(ValueError, match=r"at most \(16384, 16384, 16384\)"):
        gk.Volume(noise((2, 2, 16385))).texture()
    with pytest.raises(ValueError, match="two or three dimensions"):
        gk.Volume(noise(5)).texture()
    with pytest.raises(gk.DeviceUnavailableError, match="needs a GPU"):
        gk.Volume(noise((4, 5)), device="cpu").texture()


FETCH = """
__global__ void fetch(cudaTextureObject_t texture, const float* p, int rank, int n, float* out) {
  const int i = threadIdx.x;
  out[i] = rank == 2 ? tex2D<float>(texture, p[n + i], p[i])
                     : tex3D<float>(texture, p[2 * n + i], p[n + i], p[i]);
}
"""


@pytest.mark.skipif(ON_STANDIN, reason="the stand-in driver has no address modes")
@pytest.mark.parametrize("shape", [(8, 16), (4, 8, 16)])
@pytest.mark.parametrize("filter", ["point", "linear"])
@pytest.mark.parametrize(
    ("address", "mode"),
    [("clamp", "nearest"), ("border", "grid-constant"), ("wrap", "grid-wrap"), ("mirror", "reflect")],
)
def test_a_kernel_reads_the_texture_in_each_mode(gpu, shape, filter, address, mode):
    x = np.asfortranarray(noise(shape, np.float64))
    normalized = address in ("wrap", "mirror")
    texture = gk.Volume(x, cval=2).texture(address, filter, normalized=normalized)
    gc.collect()
    # Odd quarters are no ties, and their weights fit 8 bits.
    points = np.random.default_rng(0).integers(-10, 40, (len(shape), 256)) / 2 + 0.25
    places = np.float32((points + 0.5) / (np.array(shape)[:, None] if normalized else 1))
    out = np.empty(256, np.float32)
    gk.compile(FETCH).fetch(1, 256)(texture, places, len(shape), 256, out)
    expected = scipy.ndimage.map_coordinates(x, points, order=int(filter == "linear"), mode=mode, cval=2)
    assert_allclose(out, expected, rtol=0, atol=1e-6)


def test_mistakes_are_named():
    x = noise((4, 5))
    with pytest.raises(TypeError, match="real and imaginary"):
        gk.Volume(x + 1j)
    with pytest.raises(TypeError, match="float32 or float64"):
        gk.Volume(x, dtype=np.int16)
    with pytest.raises(ValueError, match="float32 volumes"):
        gk.Volume(x, dtype=np.float64, hardware_filtering=True)
    with pytest.raises(ValueError, match="one to three"):
        gk.Volume(np.ones((2, 2, 2, 2)))
    with pytest.raises(ValueError, match=r"result has shape \(3, 4, 5\)"):
        gk.Volume(x).affine_transform([np.eye(2)] * 3, out=np.empty((2, 4, 5)))
    with pytest.raises(ValueError, match="last column"):
        gk.Volume(x).affine_transform(np.eye(2), offset=1, output_shape=(3,))
    with pytest.raises(ValueError, match="offset has shape"):
        gk.Volume(x).affine_transform([np.eye(2)] * 3, np.zeros((2, 2)))
