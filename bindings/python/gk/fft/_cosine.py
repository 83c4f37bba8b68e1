"""The dct and dst families."""

from typing import Any, Protocol

from gk.fft._arguments import Integers
from gk.fft._dispatch import along_axes, along_axis
from gk.fft._fourier import published


class _AlongAxis(Protocol):
    def __call__(
        self, x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
        out: Any = None,
    ) -> Any: ...  # fmt: skip


class _AlongAxes(Protocol):
    def __call__(
        self, x: Any, type: int = 2, s: Integers | None = None, axes: Integers | None = None,
        norm: str | None = None, overwrite_x: bool = False, workers: int | None = None,
        orthogonalize: bool | None = None, *, out: Any = None,
    ) -> Any: ...  # fmt: skip


def _family(kind: str, what: str) -> tuple[_AlongAxis, _AlongAxes]:
    def one(
        x: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None,
        overwrite_x: bool = False, workers: int | None = None, orthogonalize: bool | None = None, *,
        out: Any = None,
    ) -> Any:  # fmt: skip
        return along_axis(kind, x, n, axis, (norm, type, orthogonalize), overwrite_x, workers, None, out)

    def several(
        x: Any, type: int = 2, s: Integers | None = None, axes: Integers | None = None,
        norm: str | None = None, overwrite_x: bool = False, workers: int | None = None,
        orthogonalize: bool | None = None, *, out: Any = None,
    ) -> Any:  # fmt: skip
        return along_axes(kind, x, s, axes, (norm, type, orthogonalize), overwrite_x, workers, None, out)

    return (
        published(one, kind, f"{what} along one axis."),
        published(several, f"{kind}n", f"{what} along any axes, by default all."),
    )


dct, dctn = _family("dct", "The discrete cosine transform")
idct, idctn = _family("idct", "The inverse discrete cosine transform")
dst, dstn = _family("dst", "The discrete sine transform")
idst, idstn = _family("idst", "The inverse discrete sine transform")
