"""A pytest plugin under which scipy.fft has no back end but gk."""

import multiprocessing

import scipy.fft

import gk

scipy.fft.set_global_backend(gk.fft, only=True)
# A child forked after its parent has used a GPU cannot use one, so children come from a server that has not.
multiprocessing.set_start_method("forkserver", force=True)
multiprocessing.set_forkserver_preload([__name__])
