"""Python numbers among the arguments of a traced function."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

# Works something out from the arguments of a call.
Getter = Callable[[Sequence[Any]], Any]
# A trace holds only for calls where each of these getters gives its value.
Guards = list[tuple[Getter, Any]]

KINDS = (int, float, complex)


class Number:
    """Arithmetic among these is recorded, and done again on the host at each call.

    A use that needs the value itself, as a length or a branch does, ties the trace to that value.
    """

    __slots__ = ("_getter", "_guards", "_value")

    def __init__(self, value: complex, getter: Getter, guards: Guards) -> None:
        self._value = value
        self._getter = getter
        self._guards = guards

    def _fixed(self) -> Any:
        self._guards.append((self._getter, self._value))
        return self._value

    def _derived(self, function: Callable[..., Any], *operands: Any) -> Any:
        """A Number, or for a result of another type, the result."""
        getters = [x._getter if isinstance(x, Number) else lambda _, x=x: x for x in operands]
        value = function(*(x._value if isinstance(x, Number) else x for x in operands))
        number = Number(value, lambda leaves: function(*(get(leaves) for get in getters)), self._guards)
        if function is operator.pow:
            # The type of a power depends on the values.
            self._guards.append((lambda leaves: type(number._getter(leaves)), type(value)))
        return number if type(value) in KINDS or isinstance(value, np.number) else number._fixed()

    def __bool__(self) -> bool:
        return bool(self._derived(bool, self))

    def __index__(self) -> int:
        return operator.index(self._fixed())

    def __int__(self) -> int:
        return int(self._fixed())

    def __float__(self) -> float:
        return float(self._fixed())

    def __complex__(self) -> complex:
        return complex(self._fixed())

    def __round__(self, digits: int | None = None) -> Any:
        return self._derived(round, self, digits)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._fixed(), dtype)

    def __hash__(self) -> int:
        return hash(self._fixed())

    def __format__(self, specification: str) -> str:
        return format(self._value, specification)

    def __repr__(self) -> str:
        return repr(self._value)

    @property
    def real(self) -> Any:
        return self._derived(operator.attrgetter("real"), self)

    @property
    def imag(self) -> Any:
        return self._derived(operator.attrgetter("imag"), self)


def _method(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    def method(self: Number, *others: Any) -> Any:
        if any(isinstance(other, np.ndarray | list | tuple) for other in others):
            return function(*others, self._fixed()) if reflected else function(self._fixed(), *others)
        if not all(isinstance(other, Number | np.number | int | float | complex) for other in others):
            return NotImplemented
        return self._derived(function, *((*others, self) if reflected else (self, *others)))

    return method


for _name in (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
):
    setattr(Number, f"__{_name}__", _method(getattr(operator, f"__{_name}__")))
    setattr(Number, f"__r{_name}__", _method(getattr(operator, f"__{_name}__"), reflected=True))
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert"):
    setattr(Number, f"__{_name}__", _method(getattr(operator, _name)))
