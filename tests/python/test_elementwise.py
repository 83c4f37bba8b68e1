"""Each pointwise function against NumPy: its types, and its values at ordinary and awkward numbers."""

import itertools

import numpy as np
import pytest
import scipy.special

import gk
from machine import effort, run_python
from reference import noise

OF_ONE = [
    "abs",
    "acos",
    "acosh",
    "angle",
    "asin",
    "asinh",
    "atan",
    "atanh",
    "bitwise_invert",
    "ceil",
    "conj",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "floor",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "log",
    "log1p",
    "log2",
    "log10",
    "logical_not",
    "negative",
    "real",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "tan",
    "tanh",
    "trunc",
]
OF_TWO = [
    "add",
    "atan2",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "copysign",
    "divide",
    "equal",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "less",
    "less_equal",
    "logaddexp",
    "logical_and",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "not_equal",
    "pow",
    "remainder",
    "subtract",
]
ORDERED = {"greater", "greater_equal", "less", "less_equal", "maximum", "minimum"}
TYPES = [np.dtype(code) for code in "?bhilBHILefdFD"]


def samples(dtype):
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        small = np.array([0, 1, 2, 3, 7, 64, 100, -1, -2, -7]).astype(dtype)
        return np.concatenate([small, np.array([limits.min, limits.max], dtype)])
    awkward = [0.0, -0.0, 1, -1, 0.5, 1.5, 2.5, -2.5, 3, 1e-5] + (
        [np.inf, -np.inf, np.nan] if dtype.kind == "f" else []
    )
    return np.concatenate([np.array(awkward).astype(dtype), (2 * noise(12, dtype)).astype(dtype)])


def expected_of(name, *operands):
    """NumPy's result, or None where gk is not meant to give one."""
    if name in ORDERED and np.result_type(*operands).kind == "c":
        return None
    if name == "pow" and np.result_type(*operands).kind == "i" and operands[1].min() < 0:
        return None
    try:
        with np.errstate(all="ignore"):
            return np.asarray(getattr(np, name)(*operands))
    except TypeError:
        return None


def assert_alike(result, expected, name):
    assert result.dtype == expected.dtype, name
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(result, expected, err_msg=name)
        return
    finite = np.isfinite(expected) | (expected.dtype.kind == "f")
    tolerance = 16 * float(np.finfo(expected.dtype).eps)
    tiny = float(np.finfo(expected.dtype).tiny) + (
        tolerance if name in ("logaddexp", "pow") or expected.dtype.kind == "c" else 0
    )
    np.testing.assert_allclose(result[finite], expected[finite], tolerance, tiny, err_msg=name)


def check_together(names, *operands):
    """One program, and on a GPU one kernel for each type of result, keeps the compilations few."""
    expected = {name: expected_of(name, *operands) for name in names}
    groups = {}
    for name, values in expected.items():
        if values is not None and not (
            operands[0].dtype == bool and name in ("square", "conj", "round", "angle")
        ):
            groups.setdefault(values.dtype, []).append(name)

    @gk.fuse
    def everything(*arrays):
        results = []
        for group in groups.values():
            values = [getattr(gk, name)(*arrays) for name in group]
            assert {x.dtype for x in values} == {expected[group[0]].dtype}, group
            which = gk.arange(len(group)).reshape(-1, *[1] * values[0].ndim)
            chosen = values[0][None]
            for i, x in enumerate(values[1:], 1):
                chosen = gk.where(which == i, x, chosen)
            results.append(chosen)
        return results

    for group, results in zip(groups.values(), everything(*operands), strict=True):
        for name, result in zip(group, results, strict=True):
            assert_alike(result, expected[name], name)


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_functions_are_numpys(device, dtype):
    if dtype.char not in effort(device, cpu=dtype.char, gpu=dtype.char, standin="?hfD"):
        pytest.skip("the stand-in driver tries one type of each kind")
    x = samples(dtype)
    check_together(OF_ONE, x)
    check_together(OF_TWO, x[:, None], x[None, :])


def test_types_are_promoted_as_in_numpy():
    for a, b in itertools.product(TYPES, TYPES):
        x, y = np.ones(2, a), np.ones(2, b)
        assert gk.add(x, y).dtype == (x + y).dtype
        assert gk.divide(x, y).dtype == (x / y).dtype
    for a, number in itertools.product(TYPES, (True, 2, 2.5, 1j, np.float32(2), np.int64(2))):
        assert gk.multiply(np.ones(2, a), number).dtype == (np.ones(2, a) * number).dtype


@pytest.mark.filterwarnings("ignore:overflow")
def test_casts_are_numpys():
    for a, b in itertools.product(TYPES, TYPES):
        x = np.array([0, 1, 2.5, 100.75, 127]).astype(a)
        if a.kind != "c" or b.kind in "cb":
            np.testing.assert_array_equal(gk.astype(x, b), x.astype(b), strict=True)
    doubles = np.concatenate(
        [noise(9999, "d") * 10.0 ** np.arange(-9, 6).repeat(667)[:9999], [65519.9, 65520, 2**-25, np.nan]]
    )
    np.testing.assert_array_equal(gk.astype(doubles, "e"), doubles.astype("e"))


def test_an_integer_to_a_negative_power_is_rounded_towards_zero():
    np.testing.assert_array_equal(gk.pow(np.array([1, -1, -1, 2]), np.array([-2, -2, -3, -1])), [1, 1, -1, 0])


def test_a_python_integer_out_of_range_overflows_but_still_compares():
    x = gk.asarray(np.array([1, 200], np.uint8), device="cpu")
    with pytest.raises(OverflowError):
        x + 300
    np.testing.assert_array_equal(gk.asnumpy((x < 300) & (x > -1)), [True, True])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: gk.less(np.ones(2, "F"), 1), TypeError, "less does not take complex64"),
        (lambda: gk.bitwise_and(np.ones(2), 1), TypeError, "bitwise_and does not take float64"),
        (lambda: gk.add(np.ones(2), np.ones(3)), ValueError, r"\(2,\) and \(3,\)"),
        (lambda: gk.add(np.ones(2), 1.5, out=np.ones(2, int)), TypeError, "float64"),
        (lambda: gk.add(np.ones(2), 1, out=np.ones(3)), ValueError, "broadcast"),
        (lambda: gk.astype(np.ones(2, "F"), "f"), TypeError, "gk.real"),
        (lambda: gk.add(["a"], 1), TypeError, "no element type"),
    ],
)
def test_a_bad_operand_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


@pytest.mark.large
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["exp", "sinh", "cosh", "asin", "acos", "asinh", "acosh", "atanh"])
def test_complex_infinities_and_nans_are_those_of_the_c_standard(device, name):
    parts = [0.0, 0.5, -2, np.inf, -np.inf, np.nan]
    z = np.array([complex(*pair) for pair in itertools.product(parts, parts)])
    expected = getattr(np, name.replace("a", "arc", name[0] == "a"))(z)
    # The standard leaves open the sign of a part that stands beside a NaN.
    found, expected = (abs(x.view(float)) for x in (getattr(gk, name)(z), expected))
    np.testing.assert_allclose(found, expected, 1e-14)
    assert np.isnan(gk.cosh(np.array(complex(1000, np.inf))).real)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["f", pytest.param("d", marks=pytest.mark.large)])
def test_the_functions_that_gk_has_its_own_of_are_accurate_over_the_whole_range(gpu, dtype):
    rng, count = np.random.default_rng(0), effort(gpu, cpu=0, gpu=500_000, standin=3000)
    any_bits = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    spread = noise((count,), dtype) * 2 ** rng.uniform(-14, 7, count)
    awkward = np.meshgrid(*[[0.0, -0.0, 1, -1, 88.7, 88.8, 89.4, -89.42, np.inf, -np.inf, np.nan]] * 2)
    values = np.concatenate([any_bits, spread, 1 + spread])
    x, y = (
        np.append(a, b).astype(dtype) for a, b in zip(awkward, [values, rng.permutation(values)], strict=True)
    )
    names = ["expm1", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"]

    def functions(xp, erf, x, y):
        return [*(getattr(xp, name)(x) for name in names), xp.atan2(x, y), erf(x)]

    found = gk.fuse(functions)(gk, gk.special.erf, x, y)
    exact = functions(np, lambda x: scipy.special.erf(x.astype("d")), x.astype("g"), y.astype("g"))
    for name, result, wide in zip([*names, "atan2", "erf"], found, exact, strict=True):
        rounded = wide.astype(dtype)
        ordinary = np.isfinite(rounded) & (rounded != 0)
        np.testing.assert_array_equal(result[~ordinary], rounded[~ordinary], name)
        assert (np.signbit(result) == np.signbit(rounded))[rounded == rounded].all(), name
        assert (abs(result - wide) / np.spacing(abs(rounded)))[ordinary].max() <= 3, name


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_narrower_processors_get_the_same_answers(isa):
    code = """
        x = np.linspace(0.1, 3, 2077)
        for dtype in "fd":
            v, bound = x.astype(dtype), 8 * np.finfo(dtype).eps
            np.testing.assert_allclose(gk.tanh(v) + gk.pow(v, 1.5), np.tanh(x) + v.astype("d") ** 1.5, bound)
            assert gk.argmax(gk.floor(v)) == np.argmax(np.floor(v))
            assert (gk.exp(v)[5:] == gk.exp(v[5:])).all()
    """
    run_python(code, GK_CPU_ISA=isa, GK_DEVICE="cpu")
