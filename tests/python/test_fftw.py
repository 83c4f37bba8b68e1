"""FFTW's interface, against FFTW itself. GK_TEST_FFTW_PLANS sets the number of random plans."""

import ctypes
import functools
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_char_p, c_int, c_ssize_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import gk
from machine import ON_STANDIN, run_python

LIBRARY = Path(gk.__file__).with_name("libgk_fftw3.so.1")
ESTIMATE, UNALIGNED, DESTROY_INPUT, PRESERVE_INPUT, PATIENT, WISDOM_ONLY = 64, 2, 1, 16, 32, 1 << 21
FAMILIES = ["dft", "dft_r2c", "dft_c2r", "r2r", "split_dft", "split_dft_r2c", "split_dft_c2r"]
FORMS = ["ranked", "basic", "many", "guru", "guru64"]

ours = ctypes.CDLL(LIBRARY)
ours.gk_last_error.restype = c_char_p


@functools.cache
def real_fftw(dtype):
    try:
        return ctypes.CDLL("libfftw3f.so.3" if dtype == "f4" else "libfftw3.so.3")
    except OSError:
        pytest.skip("FFTW is not installed")


def call(name, *arguments, result=c_void_p, library=ours):
    function = library[name]
    function.restype = result
    return function(*(c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments))


class Case:
    """A random plan. Its arrays are the rows of one block of real numbers."""

    def __init__(self, seed):
        rng = self.rng = np.random.default_rng(seed)
        self.family, self.dtype = FAMILIES[seed % 7], ["f4", "f8"][seed % 2]
        self.split = self.family.startswith("split")
        self.form = FORMS[3 + seed // 7 % 2 if self.split else seed % 5]
        self.fortran = self.form != "guru64" and rng.random() < 0.3
        rank = int(rng.integers(self.form == "ranked", 4 if self.form == "ranked" else 5))
        self.n = [int(n) for n in rng.integers(1, [2, 600, 40, 12, 7][rank], rank)]
        self.kinds = [int(k) for k in rng.integers(0, 11, rank if rng.random() < 0.6 else 1)] * 4
        self.kinds = [4 if (k, n) == (3, 1) else k for k, n in zip(self.kinds, self.n, strict=False)]
        if self.fortran and self.form == "guru":
            self.n = [max(n, 2) for n in self.n]
        self.sign = int(rng.choice([-1, 1]))
        loops = {"many": 1, "guru": rng.integers(3), "guru64": rng.integers(3)}.get(self.form, 0)
        self.batch = [int(n) for n in rng.integers(1, 5, loops)]
        self.in_place = rng.random() < 0.35 and not (self.split and "2" in self.family)
        self.is_complex = [not self.family.endswith(ends) for ends in (("r2c", "r2r"), "2r")]
        self.sides = [self.side(0), self.side(1)]
        if self.in_place and "c" not in self.family:
            self.sides[1] = self.sides[0]

    def side(self, which):
        """The shape, the embedding and the strides, with the batch first."""
        rng, shape, is_half = self.rng, [*self.batch, *self.n], "c" in self.family and len(self.n) > 0
        embed = list(shape)
        if is_half and self.is_complex[which]:
            shape[-1] = embed[-1] = shape[-1] // 2 + 1
        elif is_half and self.in_place:
            embed[-1] = 2 * (shape[-1] // 2 + 1)
        step = 2 if self.in_place and "c" in self.family and not self.n and not self.is_complex[which] else 1
        is_free = self.form not in ("ranked", "basic") and not (self.in_place and "c" in self.family)
        order = np.arange(len(shape))
        if is_free:
            embed, step = [n + int(rng.integers(3)) for n in embed], int(rng.integers(1, 3))
            order = order if self.form == "many" else rng.permutation(order)
        strides = [0] * len(shape)
        for axis in order[::-1]:
            strides[axis], step = step, step * embed[axis]
        # FFTW's own planner crashes on some strides of mixed signs in several dimensions.
        if is_free and len(shape) < 3:
            strides = [stride * int(rng.choice([1, 1, -1])) for stride in strides]
        return shape, embed, strides

    def places(self, which):
        shape, _, strides = self.sides[which]
        elements = sum((i * s for i, s in zip(np.indices(shape), strides, strict=True)), np.array(0))
        return elements * (2 if self.is_complex[which] and not self.split else 1)

    def arguments(self, pointers):
        """Those of the planner, but the flags. Fortran's have the axes in the other order."""
        loops, fortran = len(self.batch), self.fortran
        ints = lambda values: np.array([*(values[::-1] if fortran else values), 0], "i4")  # noqa: E731
        spread = lambda values: [int(v) for v in ints(values)[:-1]]  # noqa: E731
        kinds = spread(self.kinds) if self.form == "ranked" else [ints(self.kinds)]
        last = {"dft": [self.sign], "r2r": kinds}.get(self.family, [])
        if self.form == "ranked":
            return f"plan_{self.family}_{len(self.n)}d", [*spread(self.n), *pointers, *last]
        if self.form == "basic":
            return f"plan_{self.family}", [len(self.n), ints(self.n), *pointers, *last]
        if self.form == "many":
            first, second = (
                [pointer, ints(embed[1:]), strides[-1], strides[0]]
                for pointer, (_, embed, strides) in zip(pointers, self.sides, strict=True)
            )
            return f"plan_many_{self.family}", [
                len(self.n),
                ints(self.n),
                *self.batch,
                *first,
                *second,
                *last,
            ]
        fields = [[*self.batch, *self.n], self.sides[0][2], self.sides[1][2]]
        table, lists = np.array(fields, c_int if self.form == "guru" else c_ssize_t), []
        for part in (table[:, loops:], table[:, :loops]):
            lists += [part.shape[1], *(part.copy() if fortran else [part.T.copy()])]
        return f"plan_{self.form}_{self.family}", [*lists, *pointers, *last]

    def run(self, library, memory, flags, new_arrays):
        """Plans and executes on `memory`, whose rows are the arrays. It says whether there was a plan."""
        prefix = {"f4": ["fftwf_", "sfftw_"], "f8": ["fftw_", "dfftw_"]}[self.dtype][self.fortran]
        middle, rows = memory.shape[1] // 2, [0, 1, 0, 1] if self.in_place else range(4)
        wanted = [True, self.split and self.is_complex[0], True, self.split and self.is_complex[1]]
        pointers = lambda block: [block[r, middle:] for r, w in zip(rows, wanted, strict=True) if w]  # noqa: E731
        planned = np.zeros_like(memory) if new_arrays else memory
        name, arguments = self.arguments(pointers(planned))

        def invoke(name, *arguments):
            if not self.fortran:
                return call(prefix + name, *arguments, library=library)
            passed = (
                a if isinstance(a, np.ndarray) else byref(c_int(a) if type(a) is int else a)
                for a in arguments
            )
            call(f"{prefix}{name}_", *passed, library=library)
            return arguments[0].value

        before = planned.copy()
        plan = c_void_p(invoke(name, *[c_void_p()] * self.fortran, *arguments, flags))
        if plan:
            assert np.array_equal(planned, before)
            invoke(
                *([f"execute_{self.family}", plan, *pointers(memory)] if new_arrays else ["execute", plan])
            )
            invoke("destroy_plan", plan)
        return bool(plan)

    def mask(self, which, memory):
        used, at = np.zeros(memory.shape, bool), self.places(which) + memory.shape[1] // 2
        row = 0 if self.in_place else 2 * which
        used[row, at] = True
        if self.is_complex[which]:
            used[(row + 1, at) if self.split else (row, at + 1)] = True
        return used


def check_random_plan(seed, change_kind=int):
    case = Case(seed)
    case.kinds = list(map(change_kind, case.kinds))
    reach = 2 * (max(np.abs(case.places(which)).max() for which in (0, 1)) // 2 + 2)
    start = case.rng.standard_normal((4, 2 * reach)).astype(case.dtype)
    if case.family.endswith("c2r"):
        # FFTW's result is defined only for the spectrum of real values.
        axes = range(len(case.batch), len(case.batch) + len(case.n))
        x = case.rng.standard_normal([*case.batch, *case.n])
        spectrum, at = np.fft.rfftn(x, axes=axes) if case.n else x, case.places(0) + reach
        start[0, at], start[(1, at) if case.split else (0, at + 1)] = spectrum.real, spectrum.imag
    expected, memory = start.copy(), start.copy()
    flags = int(case.rng.choice([0, ESTIMATE, PATIENT | DESTROY_INPUT, PRESERVE_INPUT, WISDOM_ONLY]))
    assert case.run(ours, memory, flags, new_arrays=seed % 3 == 0), (seed, ours.gk_last_error())
    assert case.run(real_fftw(case.dtype), expected, ESTIMATE | UNALIGNED, new_arrays=False), seed
    written = case.mask(1, memory)
    error = np.linalg.norm((memory - expected)[written]) / np.linalg.norm(expected[written])
    assert error < 10 * np.finfo(case.dtype).eps, (seed, error)
    may_destroy = flags & DESTROY_INPUT or (case.family.endswith("c2r") and flags != PRESERVE_INPUT)
    free = written | (case.mask(0, memory) & bool(may_destroy or case.in_place))
    assert np.array_equal(memory[~free], start[~free]), seed


def test_random_plans_agree_with_fftw():
    for seed in range(int(os.environ.get("GK_TEST_FFTW_PLANS", "1400"))):
        check_random_plan(seed)


def test_random_half_complex_and_hartley_plans_agree_with_fftw():
    for seed in range(FAMILIES.index("r2r"), 2100, len(FAMILIES)):
        check_random_plan(seed, lambda kind: kind % 3)


@pytest.mark.parametrize("first", [0] if ON_STANDIN else range(0, 56, 7))
def test_random_plans_agree_on_the_gpu(gpu, first):
    real_fftw("f8")
    code = f"import test_fftw\nfor seed in range({first}, {first} + 7): test_fftw.check_random_plan(seed)"
    path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    assert run_python(code, GK_DEVICE="cuda", PYTHONPATH=path) == ""


def test_the_child_of_a_fork_goes_on_with_the_cpu(gpu):
    said = run_python(
        f"""
        import ctypes, os, warnings
        warnings.simplefilter("ignore")
        fftw, x = ctypes.CDLL("{LIBRARY}"), np.ones(16, "c16")
        fftw.fftw_plan_dft_1d.restype = ctypes.c_void_p
        at = ctypes.c_void_p(x.ctypes.data)
        plan = ctypes.c_void_p(fftw.fftw_plan_dft_1d(16, at, at, -1, 0))
        fftw.fftw_execute(plan)
        if os.fork() == 0:
            fftw.fftw_execute(plan)
            fftw.fftw_execute(ctypes.c_void_p(fftw.fftw_plan_dft_1d(16, at, at, -1, 0)))
            print(x[0].real, flush=True)
            os._exit(0)
        os.wait()
        """,
        GK_DEVICE="cuda",
    )
    assert said == "256.0\n"


@pytest.mark.parametrize(
    ("name", "arguments", "reason"),
    [
        ("dft_1d", [0, None, None, -1], "a length is 0"),
        ("dft", [-1, None, None, None, -1], "the rank of n is -1"),
        ("r2r_1d", [1, None, None, 3], "at least 2 points"),
        ("r2r_1d", [8, None, None, 11], "11 is no fftw_r2r_kind"),
        ("many_dft_r2c", [0, None, -1, *[None, None, 1, 1] * 2], "the number of transforms is -1"),
        ("dft_3d", [*[2**31 - 1] * 3, None, None, 1], "limit|too large|more"),
    ],
)
def test_a_plan_that_cannot_be_made_is_null_with_a_reason(name, arguments, reason):
    assert call(f"fftw_plan_{name}", *arguments, ESTIMATE) is None
    assert re.search(reason, ours.gk_last_error().decode())


def test_threads_execute_one_plan_that_was_made_without_arrays():
    ours.fftw_plan_with_nthreads(3)
    plan = c_void_p(call("fftw_plan_dft_1d", 4096, None, None, 1, ESTIMATE))
    assert (ours.fftw_init_threads(), ours.fftw_planner_nthreads(), ours.fftwf_planner_nthreads()) == (
        1,
        3,
        1,
    )
    ours.fftw_cleanup_threads()
    x = np.random.default_rng(0).standard_normal((64, 4096)) + 0j
    expected = np.fft.ifft(x, norm="forward")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: call("fftw_execute_dft", plan, row, row), x))
    np.testing.assert_allclose(x, expected, atol=1e-12)
    assert call("fftw_sprint_plan", plan, result=c_char_p) == b"(gk float64 backward 4096)"
    ours.fftw_destroy_plan(plan)


def test_an_empty_batch_does_nothing_and_rank_0_transposes_in_place():
    x = np.arange(12.0)
    empty = call("fftw_plan_many_r2r", 1, np.int32([4]), 0, *[x, None, 1, 4] * 2, np.int32([0]), 0)
    transpose = call("fftw_plan_guru_r2r", 0, None, 2, np.int32([3, 4, 1, 4, 1, 3]), x, x, None, 0)
    for plan in map(c_void_p, (empty, transpose)):
        ours.fftw_execute(plan)
        ours.fftw_destroy_plan(plan)
    assert np.array_equal(x, np.arange(12).reshape(3, 4).T.ravel())


def test_wisdom_goes_through_unharmed(tmp_path):
    real, x, path = real_fftw("f8"), np.zeros(64, "c16"), tmp_path / "wisdom"
    call("fftw_plan_dft_1d", 64, x, x, -1, 0, library=real)
    wisdom = call("fftw_export_wisdom_to_string", result=c_char_p, library=real)
    assert (
        ours.fftw_import_wisdom_from_filename(bytes(path)) == ours.fftw_import_wisdom_from_string(b"(f") == 0
    )
    assert (
        ours.fftw_import_wisdom_from_string(wisdom) == ours.fftw_export_wisdom_to_filename(bytes(path)) == 1
    )
    ours.fftw_forget_wisdom()
    assert ours.fftw_export_wisdom_to_filename(bytes(path)) == 1
    assert path.read_bytes() == wisdom
    assert ours.fftw_import_wisdom_from_string(call("fftw_export_wisdom_to_string", result=c_char_p)) == 1
    assert ours.fftw_export_wisdom_to_filename(bytes(tmp_path / "absent/wisdom")) == 0


def test_memory_is_aligned_or_refused():
    block = call("fftwf_alloc_complex", c_ssize_t(100))
    assert block % 64 == 0
    ours.fftwf_free(c_void_p(block))
    assert call("fftw_alloc_complex", c_ssize_t(2**61)) is None


def test_every_name_of_the_header_and_of_the_fortran_calls_is_there():
    header = Path("/usr/include/fftw3.h")
    if not header.exists():
        pytest.skip("FFTW's header is not installed")
    names = re.findall(r"(?:FFTW_CDECL|const char) X\((\w+)\)", header.read_text())
    wanted = [prefix + name for name in names for prefix in ("fftw_", "fftwf_")]
    for library in Path("/usr/lib").glob("*/libfftw3*.so.3"):
        listing = subprocess.run(["nm", "-D", library], capture_output=True, text=True, check=True).stdout
        wanted += re.findall(r" T ([ds]fftw_\w+)", listing)
    assert len(wanted) > 300
    assert [name for name in wanted if not hasattr(ours, name)] == []
