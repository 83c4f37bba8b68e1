"""A pytest plugin under which scipy.fft has no back end but gk."""

import multiprocessing

import scipy.fft

import gk

scipy.fft.set_global_backend(gk.fft, only=True)
# The child of a fork cannot use a GPU.
multiprocessing.set_start_method("spawn", force=True)
