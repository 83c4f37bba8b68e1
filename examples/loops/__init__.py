"""Loops that alternate transforms with pointwise work. `python -m loops` shows four of them on real data.

Each is written once, over an array namespace `xp` and its `fft`, so that the same text runs on gk, on CuPy
and on NumPy with SciPy. With gk, each turn of a loop is one fused program.
"""
