"""Sparse matrices and their solvers, as `scipy.sparse` and `scipy.sparse.linalg`."""

from gk.sparse._direct import factorized, spsolve
from gk.sparse._iterative import bicgstab, cg, gmres
from gk.sparse._matrix import csr_array

__all__ = ["bicgstab", "cg", "csr_array", "factorized", "gmres", "spsolve"]
