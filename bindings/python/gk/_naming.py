"""Names for functions that are made in families."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def named(function: _Function, module: str, name: str, doc: str) -> _Function:
    """The function as help() and pickle should find it."""
    function.__name__ = function.__qualname__ = name
    function.__module__ = module
    function.__doc__ = doc
    return function
