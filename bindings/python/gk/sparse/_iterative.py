"""Iterative solvers."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gk import _native
from gk._creation import asnumpy
from gk._errors import BreakdownError, NotConvergedError
from gk._operands import Call, floating_type
from gk.sparse._matrix import as_matrix, csr_array, dense, vector_buffer

Callback = Callable[[Any], object]

# Coming back to Python this often lets Ctrl-C through, and costs nothing that can be measured.
_ITERATIONS_BETWEEN_SIGNALS = 2000


def _positive(value: int | None, name: str, default: int) -> int:
    if value is not None and operator.index(value) < 1:
        raise ValueError(f"{name} is {value}, but must be at least 1.")
    return max(default, 1) if value is None else operator.index(value)


def _preconditioner(a: csr_array, given: Any) -> csr_array | None:
    if isinstance(given, str):
        if given != "jacobi":
            raise ValueError(f'M is {given!r}, but must be "jacobi" or a matrix.')
        return a._jacobi
    m = None if given is None else as_matrix(given, a._device)
    if m is not None and m._device is not a._device:
        raise ValueError(f"A is on {a._device!r}, but M is on {m._device!r}.")
    return m


class _Solver:
    def __init__(
        self,
        method: int,
        A: Any,
        b: Any,
        x0: Any,
        rtol: float,
        atol: float,
        M: Any,
        restart: int | None = None,
    ) -> None:
        self.b = b = dense(b, "b")
        guess = None if x0 is None or isinstance(x0, str) else dense(x0, "x0")
        a = as_matrix(A, Call(b, guess, device=M._device if isinstance(M, csr_array) else None).device)
        m = _preconditioner(a, M)
        if isinstance(x0, str):
            if x0 != "Mb":
                raise ValueError(f'x0 is {x0!r}, but must be "Mb" or a vector.')
            guess = b if m is None else m @ b
        self.unknowns = a.shape[0]
        self.cycle = min(_positive(restart, "restart", 20), max(self.unknowns, 1))
        with Call(b, guess, device=a._device) as call:
            self.handle = _native.gk_krylov_create(
                method,
                a._handle,
                None if m is None else m._handle,
                vector_buffer(call, b),
                None if guess is None else vector_buffer(call, guess),
                float(rtol),
                float(atol),
                (self.cycle,),
            )
            dtype = floating_type(*(part.dtype for part in (a, m, b, guess) if part is not None))
            self.x = call.empty((self.unknowns,), dtype)
            self._x_buffer = call.buffer(self.x)

    def run(
        self, maxiter: int | None, callback: Callback | None, *, unit: int = 1, report_every: int = 1
    ) -> tuple[Any, int]:
        """`maxiter` counts runs of `unit` iterations."""
        maxiter = _positive(maxiter, "maxiter", 10 * self.unknowns)
        stride = _ITERATIONS_BETWEEN_SIGNALS if callback is None else report_every
        done = 0
        info = maxiter
        while info > 0 and done < maxiter * unit:
            try:
                _native.gk_krylov_run(self.handle, min(stride, maxiter * unit - done), self._x_buffer)
                info = 0
            except NotConvergedError:
                pass
            except BreakdownError:
                info = -1
            before, done = done, _native.gk_krylov_get_iterations(self.handle)
            if callback is not None and done > before:
                callback(self.x)
        return self.x, info


def cg(
    A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None,
    M: Any = None, callback: Callback | None = None,
) -> tuple[Any, int]:  # fmt: skip
    """Conjugate gradients, for a Hermitian definite `A`. One that proves indefinite is a LinAlgError.

    It returns `x` and `info`: 0 if `|b - A x| <= max(rtol |b|, atol)`, `maxiter` if that was not reached,
    and -1 after a breakdown. `M` is "jacobi", or a matrix that approximates the inverse of `A`.
    `callback(x)` follows each iteration, which makes a GPU wait for the host.
    """
    return _Solver(_native.GK_CG, A, b, x0, rtol, atol, M).run(maxiter, callback)


def bicgstab(
    A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = None,
    M: Any = None, callback: Callback | None = None,
) -> tuple[Any, int]:  # fmt: skip
    """Stabilised biconjugate gradients, for any square `A`. The rest is as for `cg`."""
    return _Solver(_native.GK_BICGSTAB, A, b, x0, rtol, atol, M).run(maxiter, callback)


def gmres(
    A: Any, b: Any, x0: Any = None, *, rtol: float = 1e-5, atol: float = 0.0, restart: int | None = None,
    maxiter: int | None = None, M: Any = None, callback: Callback | None = None,
    callback_type: str | None = None,
) -> tuple[Any, int]:  # fmt: skip
    """GMRES, restarted every `restart` iterations (20), for any square `A`. The rest is as for `cg`.

    `maxiter` counts restarts. The callback gets `x` at each restart for the `callback_type` "x", and the
    relative residual at each iteration for "pr_norm" and for "legacy", the default, with which `maxiter`
    counts iterations. `M` is applied on the right, so that is the true residual, unlike SciPy's.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f'callback_type is {callback_type!r}, but must be "x", "pr_norm" or "legacy".')
    solver = _Solver(_native.GK_GMRES, A, b, x0, rtol, atol, M, restart)
    if callback is None or callback_type == "x":
        return solver.run(maxiter, callback, unit=solver.cycle, report_every=solver.cycle)
    b_norm = float(np.linalg.norm(asnumpy(solver.b)))
    return solver.run(
        maxiter,
        lambda _: callback(_native.gk_krylov_get_residual(solver.handle) / b_norm),
        unit=solver.cycle if callback_type == "pr_norm" else 1,
    )
