"""Passes that hand a batch on through the L2 cache."""

import threading

import numpy as np
import pytest

import blocked_batches
import gk
from machine import ON_STANDIN, ROOT, run_on_standin
from reference import noise


def insist_on_hopper(gpu, shares_a_launch):
    if not shares_a_launch and "sm_90" not in gpu.description:
        pytest.skip("on this GPU, these passes are faster in launches of their own")
    assert shares_a_launch


def test_random_batches_are_right_on_a_gpu_with_a_tiny_cache_and_slow_memory(gpu):
    if not ON_STANDIN:
        pytest.skip("only the stand-in driver can have a smaller cache")
    printed = run_on_standin(
        f"""
        import sys
        sys.path.append({str(ROOT / "tests/python")!r})
        import blocked_batches
        shapes = [(96, 100), (120, 96), (12800,), (2, 90, 96)]
        print(*blocked_batches.check(range(9), shapes, 1_100_000), sep=",")
        """,
        GK_STANDIN_GPU="T4", GK_STANDIN_CACHE_BYTES=1_000_000, GK_STANDIN_MULTIPROCESSORS=2,
        GK_STANDIN_MEMORY_KHZ=20_000, GK_STANDIN_POOLS=0,
    )  # fmt: skip
    assert {"in place", "both ends", "filter"} <= set(printed.strip().split(","))


@pytest.mark.large
@pytest.mark.parametrize("part", range(4))
def test_random_batches_are_right(gpu, part):
    shapes = [(512, 512), (600, 720), (1 << 18,), (300000,), (1024, 1024), (6, 512, 480)]
    insist_on_hopper(gpu, blocked_batches.check(range(9 * part, 9 * part + 9), shapes, 110 << 20))


@pytest.mark.large
def test_launches_with_tickets_make_progress_beside_one_another(gpu):
    x = noise((40, 512, 512), "F")
    plan = gk.fft.Plan("fft", x.shape, x.dtype, axes=(1, 2))
    insist_on_hopper(gpu, "in the same launch" in plan.describe())
    expected, results = gk.asnumpy(plan(gk.asarray(x))), []

    def work():
        with gk.Stream():
            a = gk.asarray(x)
            results.extend(gk.asnumpy(plan(a)) for _ in range(4))
            results.append(gk.asnumpy([plan(a) for _ in range(50)][-1]))

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(results) == 20 and all(np.array_equal(result, expected) for result in results)
