"""Streams and events, and who waits for whom when memory changes hands."""

import ctypes
import pickle
import types
import weakref

import numpy as np
import pytest
import scipy.fft
from numpy.testing import assert_allclose, assert_array_equal

import gk
from machine import ON_STANDIN, STANDIN

X = np.arange(8.0) + 1j
THEIRS = 77


class Interface:
    """Another library's array, known by its __cuda_array_interface__. The memory is in fact gk's."""

    def __init__(self, values, **entries):
        self.memory = gk.asarray(values)
        self.__cuda_array_interface__ = {**self.memory.__cuda_array_interface__, **entries}


class Tensor:
    """Another library's array, known by DLPack alone."""

    def __init__(self, values):
        self.memory = gk.asarray(values)
        self.__dlpack_device__ = self.memory.__dlpack_device__

    def __dlpack__(self, **arguments):
        self.stream = arguments["stream"]
        return self.memory.__dlpack__(**arguments)


@pytest.fixture
def waits(gpu):
    """Gives the waits since it was last called, as "waiter awaited", with "gk" for gk's usual stream."""
    if not ON_STANDIN:
        pytest.skip("only the stand-in driver records its waits")
    take = ctypes.CDLL(STANDIN).gk_standin_take_waits
    take.restype = ctypes.c_char_p
    gk.fft.fft(gk.asarray(X))
    return lambda: take().decode().replace(str(gpu.__cuda_stream__()[1]), "gk").splitlines()


def test_arrays_made_under_a_stream_stay_on_it(device):
    with gk.Stream() as stream:
        a = gk.asarray(X)
        assert gk.device() is stream and stream.name == device.name
    result = gk.fft.fft(a)
    assert result.device is stream
    assert_allclose(gk.asnumpy(result), np.fft.fft(X), atol=1e-12)
    assert pickle.loads(pickle.dumps(a)).device is device


def test_an_array_moves_to_another_stream_without_a_copy(device):
    a, stream = gk.asarray(np.zeros_like(X)), gk.Stream()
    moved = gk.asarray(a, device=stream)
    assert moved.device is stream
    gk.fft.fft(gk.asarray(X, device=stream), out=moved)
    del moved
    assert_allclose(gk.asnumpy(a), np.fft.fft(X), atol=1e-12)


def test_out_may_be_on_another_stream(device):
    out = gk.empty(8, dtype=complex, device=gk.Stream())
    assert gk.fft.fft(gk.asarray(X), out=out) is out
    assert_allclose(gk.asnumpy(out), np.fft.fft(X), atol=1e-12)


def test_events_come_in_order(device):
    start = device.record()
    gk.fft.fft(gk.asarray(X))
    stream = gk.Stream()
    stream.wait(device)
    end = stream.record()
    end.synchronize()
    assert start.done and end.done and end.seconds_since(start) > 0


def test_the_cpu_and_a_gpu_wait_for_each_other_but_share_no_clock(gpu):
    cpu, event = gk.device("cpu"), gpu.record()
    gpu.wait(cpu)
    cpu.wait(event)
    assert event.done
    with pytest.raises(ValueError, match="share no clock"):
        event.seconds_since(cpu.record())


def test_a_foreign_stream_has_one_stream_object_however_it_is_named(gpu):
    number = gpu.__cuda_stream__()[1]
    stream = gk.Stream(handle=number)
    for handle in gpu, types.SimpleNamespace(ptr=number), types.SimpleNamespace(cuda_stream=number):
        assert gk.Stream(handle=handle) is stream
    assert gk.Stream(handle=0).__cuda_stream__() == (0, 1)


def test_a_foreign_stream_object_is_not_let_go(gpu):
    class Theirs:
        owner = gk.Stream()
        ptr = owner.__cuda_stream__()[1]

    theirs = Theirs()
    alive = weakref.ref(theirs)
    gk.Stream(handle=theirs)
    del theirs
    assert alive() is not None


@pytest.mark.parametrize(
    ("handle", "error", "words"),
    [
        ("s", TypeError, "str is not a stream"),
        (-1, ValueError, "-1"),
        (2, ValueError, "thread"),
        (1, ValueError, "cpu"),
    ],
)
def test_a_bad_stream_is_explained(handle, error, words):
    with pytest.raises(error, match=words):
        gk.Stream("cpu", handle)


def test_every_entry_point_takes_a_foreign_array(gpu):
    plan = gk.fft.Plan("fft", 8, complex)
    for make in Interface, Tensor:
        for function, expected in (gk.fft.fftn, np.fft.fft), (plan, np.fft.fft), (gk.asarray, np.asarray):
            result = function(make(X))
            assert isinstance(result, gk.Array)
            assert_allclose(gk.asnumpy(result), expected(X), atol=1e-12)
        assert_array_equal(gk.asnumpy(gk.fft.fftshift(make(X))), np.fft.fftshift(X))
        out = make(0 * X)
        assert gk.fft.fft(X, out=out) is out
        assert_allclose(gk.asnumpy(out), np.fft.fft(X), atol=1e-12)


def test_scipy_hands_a_foreign_array_to_gk(gpu):
    with scipy.fft.set_backend(gk.fft):
        assert_allclose(gk.asnumpy(scipy.fft.fft(Interface(X))), np.fft.fft(X), atol=1e-12)


def test_an_interface_keeps_its_owner_and_its_read_only_flag(gpu):
    x = Interface(X)
    address = x.__cuda_array_interface__["data"][0]
    x.__cuda_array_interface__["data"] = (address, True)
    alive, a = weakref.ref(x), gk.asarray(x)
    del x
    assert alive() is not None and a.__cuda_array_interface__["data"] == (address, True)
    with pytest.raises(ValueError, match="read-only"):
        gk.fft.fft(X, out=a)
    del a
    assert alive() is None


@pytest.mark.parametrize(
    ("entries", "error", "words"),
    [
        ({"mask": X}, TypeError, "masked"),
        ({"typestr": ">f8"}, TypeError, "byte order"),
        ({"strides": (24,)}, ValueError, "whole complex128 elements"),
        ({"stream": 0}, ValueError, "stream 0"),
        ({"data": (X.ctypes.data, False)}, ValueError, "not an address on a GPU"),
    ],
)
def test_a_bad_interface_is_explained(gpu, entries, error, words):
    with pytest.raises(error, match=words):
        gk.asarray(Interface(X, **entries))


@pytest.mark.parametrize(("named", "stream"), [(THEIRS, THEIRS), (None, 1)])
def test_a_call_is_fenced_on_the_producers_stream_and_the_host_goes_on(waits, named, stream):
    x = Interface(X, stream=named)
    waits()
    gk.fft.fft(x)
    assert waits() == [f"gk {stream}", f"{stream} gk"]


def test_a_call_waits_on_the_host_if_the_producers_stream_is_unknown(waits, gpu):
    x = Tensor(X)
    waits()
    gk.fft.fft(x)
    assert waits() == ["host gk"] and x.stream == gpu.__cuda_stream__()[1]


def test_a_per_thread_stream_is_not_used_at_the_release_which_may_be_on_another_thread(waits):
    x = Interface(X, stream=2)
    waits()
    gk.fft.fft(x)
    assert waits() == ["gk 2", "host gk"]


def test_a_kept_import_waits_on_the_host_when_it_is_released(waits):
    x = Interface(X, stream=THEIRS)
    waits()
    a = gk.asarray(x)
    assert waits() == [f"gk {THEIRS}"]
    del a
    assert waits() == ["host gk"]


@pytest.mark.parametrize(("stream", "expected"), [(THEIRS, [f"{THEIRS} gk"]), (None, ["1 gk"]), (-1, [])])
def test_an_export_holds_the_consumer_and_waits_for_the_gpu_at_its_end(waits, stream, expected):
    a = gk.empty(8)
    waits()
    capsule = a.__dlpack__(stream=stream)
    assert waits() == expected
    del capsule
    assert waits() == ["host device"]


def test_an_array_whose_address_was_read_waits_for_the_gpu_at_its_end(waits):
    a = gk.empty(8)
    waits()
    assert a.__cuda_array_interface__["version"] == 3
    assert waits() == ["host gk"]
    del a
    assert waits() == ["host device"]


def test_nobody_waits_on_a_shared_stream(waits):
    x = Interface(X, stream=THEIRS)
    with gk.Stream(handle=THEIRS):
        gk.fft.fft(x)
        waits()
        gk.fft.fft(gk.asarray(x)).__dlpack__(stream=THEIRS)
        assert waits() == []


def test_a_move_between_streams_is_ordered_both_ways(waits):
    a, stream = gk.empty(8), gk.Stream(handle=THEIRS)
    waits()
    gk.asarray(a, device=stream)
    stream.wait(a.device.record())
    a.device.wait(THEIRS)
    assert waits() == [f"{THEIRS} gk", f"gk {THEIRS}"] * 2
