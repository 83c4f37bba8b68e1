"""Transforms through the DLL that is named on the command line, with nothing but the standard library."""

import cmath
import sys
from ctypes import WinDLL, byref, c_char_p, c_double, c_int64, c_void_p

GK_MEMORY_HOST, GK_FFT, GK_COMPLEX128 = 1, 1, 14
LENGTH = 12

gk = WinDLL(sys.argv[1])
gk.gk_last_error.restype = c_char_p


def check(status):
    assert status == 0, gk.gk_last_error().decode()


values = (c_double * (2 * LENGTH))(*(i * i % 7 for i in range(2 * LENGTH)))
signal = list(map(complex, values[::2], values[1::2]))
shape = (c_int64 * 1)(LENGTH)
context, buffer, plan = c_void_p(), c_void_p(), c_void_p()
check(gk.gk_context_create(None, None, byref(context)))
check(gk.gk_buffer_wrap(context, GK_MEMORY_HOST, values, GK_COMPLEX128, 1, shape, None, byref(buffer)))
check(gk.gk_fft_plan_create(context, GK_FFT, GK_COMPLEX128, 1, shape, 1, None, None, None, byref(plan)))
check(gk.gk_fft_plan_execute(plan, buffer, buffer))
check(gk.gk_context_release(context))
check(gk.gk_buffer_release(buffer))
check(gk.gk_fft_plan_release(plan))

for k in range(LENGTH):
    expected = sum(x * cmath.exp(-2j * cmath.pi * n * k / LENGTH) for n, x in enumerate(signal))
    assert abs(complex(values[2 * k], values[2 * k + 1]) - expected) < 1e-12

assert gk.gk_context_create("café".encode(), None, byref(context)) != 0
assert "café" in gk.gk_last_error().decode()
print("right")
