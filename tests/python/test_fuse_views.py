"""Views, copies and shared memory in a fused function are those of the plain one."""

import dataclasses

import numpy as np
import pytest

import gk
from fusion import assert_alike, counted

pytestmark = pytest.mark.filterwarnings("error")


def test_a_long_chain_of_views_is_followed(make):
    def shrink(x):
        view = x
        for _ in range(1500):
            view = view[::-1]
        x += 1
        return view

    assert_alike(shrink, lambda: [(make([1.0, 2.0]),)])


def centred_columns(x):
    y = x[:, :2].reshape(-1)
    y -= y.mean()
    return y


def flat_write(x):
    x.reshape(-1)[1] = 50


def write_after_reshape(x):
    flat = x.T.reshape(-1)
    x += 1
    return flat * 1


def reshaped_result(x):
    y = x.T * 2
    y.reshape(-1)[0] = 50
    return y


def swap(x):
    x[0, 0], x[0, 1] = x[0, 1], x[0, 0]


def bump_element(x):
    element = kept = x[0, 0]
    element += 1
    return kept * x


def write_to_asarray(x):
    gk.asarray(x)[0] = 50


def write_to_conjugate(x):
    x.conj()[0] = 50


@pytest.mark.parametrize(
    "function",
    [centred_columns, flat_write, write_after_reshape, reshaped_result, swap, bump_element, write_to_asarray,
     write_to_conjugate],
)  # fmt: skip
def test_views_and_copies_are_the_plain_functions(make, function):
    def calls():
        values = np.arange(16.0).reshape(4, 4)
        return [(make(values),), (make(values).T,), (make(values.repeat(2, 0))[::2],), (make(values)[:, :2],)]

    assert_alike(function, calls)


def test_a_result_is_a_view_where_the_plain_one_is(make):
    @gk.fuse
    def parts(x):
        y = x * 2
        return x, x[::-1].T[1], y, y[0], x.copy()

    x = make(np.zeros((2, 2)))
    same, column, y, row, copied = parts(x)
    column[0], row[1], copied[0] = 1, 2, 3
    assert same is x
    assert (gk.asnumpy(x).tolist(), gk.asnumpy(y).tolist()) == ([[0, 0], [0, 1]], [[0, 2], [0, 0]])


def test_arguments_that_share_memory_see_each_others_writes(device):
    def update(x, y):
        x += 1
        y *= 2
        return x + y

    def calls():
        for make in (np.array, gk.asarray):
            a, b, c, d = (make(np.arange(1.0, 5.0)) for _ in range(4))
            yield from [(a[:2], a[2:]), (b, b), (c[:3], c[1:]), (d[::2], d[1::2]), (d, d[::-1])]

    assert_alike(update, calls)
    assert_alike(lambda x, y: x + (x is y), lambda: [(np.ones(1), np.ones(1)), (a := np.ones(1), a)])


def test_an_argument_may_share_memory_with_a_captured_array(make):
    total = make([1.0, 2.0])

    @gk.fuse
    def bump(x):
        x += 1
        return x + total

    assert gk.asnumpy(bump(total[:])).tolist() == [4, 6]


@pytest.mark.parametrize("frozen", [False, True])
def test_an_array_given_twice_beside_a_dataclass_stays_fused(frozen):
    @dataclasses.dataclass(frozen=frozen)
    class Options:
        weight: float = 2

    fused, traces = counted(lambda options, x, y: x + options.weight * y)
    x, options = gk.asarray([1.0, 2.0], device="cpu"), Options()
    for _ in range(3):
        assert gk.asnumpy(fused(options, x, x)).tolist() == [3, 6]
    assert len(traces) == 1


def test_overlap_that_cannot_matter_stays_fused():
    fused, traces = counted(lambda x, out: gk.add(x[::-1], 1, out=out))
    x = gk.asarray([1.0, 2.0], device="cpu")
    assert fused(x, x) is fused(x, x) is x
    assert (gk.asnumpy(x).tolist(), len(traces)) == ([3, 4], 1)
