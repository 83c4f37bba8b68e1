"""gk.fuse."""

from __future__ import annotations

import functools
import sys
import threading
import weakref
from collections.abc import Callable, Hashable
from types import FunctionType, MethodType
from typing import Any, Generic, ParamSpec, TypeVar

from gk import _device, _errors, _pickling
from gk._array import active_trace
from gk._recording import Recording
from gk._signature import Call

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SIGNATURES_KEPT = 64
_TRACES_FOR_A_SIGNATURE = 16
# A program's first calls often differ. So many traces with hardly a call between them are a habit.
_TRACES_BEFORE_A_WARNING = 6


class fuse(Generic[_Arguments, _Result]):
    """A decorator that makes a `function` of arrays one program, with few passes through memory.

    The fused function takes the same arguments and gives the same results. It is traced once for each set of
    shapes and types, and again when other state that it reads has changed. Numbers among its arguments may
    change from call to call at no cost, unless they decide a shape or a branch.

    It may use gk's array functions, `gk.fft`, `gk.signal`, `gk.random` and the filters of `gk.ndimage`. A
    branch on an array's values is a TypeError, as is a shape that depends on them, or passing an array to
    `@`, a solver, a resampling or a kernel.
    """

    def __init__(self, function: Callable[_Arguments, _Result]) -> None:
        if not callable(function):
            raise TypeError(f"gk.fuse takes a function, not {type(function).__name__}.")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._recordings: dict[Hashable, tuple[Recording, ...]] = {}
        self._lock = threading.RLock()
        # The names of numbers outside the arguments that have been seen to change.
        self._moving: set[str] = set()
        # Each trace raises this by one, and each call that needs none lowers it by a little.
        self._strain = 0.0
        self._last_arguments: dict[str, Hashable] = {}
        self._warned: set[str] = set()
        _alive.add(self)

    def _prepare(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Recording, list[Any]]:
        call = Call(self._function, args, kwargs)
        for recording in self._recordings.get(call.key, ()):
            if (values := recording.bind(call)) is not None:
                self._strain *= 0.95
                if recording.omission is not None:
                    self._warn(recording.omission)
                return recording, values
        with self._lock:
            return self._record(call)

    def _new_recording(self, call: Call) -> Recording:
        return Recording(call, self._moving)

    def _record(self, call: Call) -> tuple[Recording, list[Any]]:
        known = self._recordings.get(call.key, ())
        self._note_strain(call, known[0].objection(call, self._moving) if known else None)
        recording = self._new_recording(call)
        for caveat in recording.caveats:
            self._warn(caveat)
        kept = [other for other in known if other.volatile is None][: _TRACES_FOR_A_SIGNATURE - 1]
        self._recordings.pop(call.key, None)
        self._recordings[call.key] = recording, *kept
        for key in list(self._recordings)[:-_SIGNATURES_KEPT]:
            self._recordings.pop(key, None)
        forget = functools.partial(_forget, weakref.ref(self), call.key)
        recording.watchers = [weakref.ref(x, forget) for x in call.identified() if type(x).__weakrefoffset__]
        return recording, recording.first_values()

    def _note_strain(self, call: Call, cause: str | None) -> None:
        arguments = call.by_argument()
        if cause is None:
            changed = [name for name, key in arguments.items() if self._last_arguments.get(name, key) != key]
            cause = (
                f"the shape, type or value of its argument {' and '.join(changed) or 'list'} changes. "
                "Keep that the same, or make it an array or a number"
            )
        self._last_arguments = arguments
        self._strain += 1
        if self._strain >= _TRACES_BEFORE_A_WARNING:
            self._warn(f"is traced again at each call, which is slow, because {cause}.")

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            _errors.warn(f"the fused function {getattr(self, '__qualname__', self._function)} {message}")
            self._warned.add(message)

    def __call__(self, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        if active_trace.get() is None:
            recording, values = self._prepare(args, kwargs)
            if not (recording.minds_sharing and recording.is_upset_by_sharing(values)):
                return recording.run(values)  # type: ignore[no-any-return]
        return self._function(*args, **kwargs)

    def describe(self, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> str:
        """The passes for such `args` and `kwargs`, a line each. This compiles them, and runs nothing."""
        return self._prepare(args, kwargs)[0].program.describe()

    def specialise(self, *args: _Arguments.args, **kwargs: _Arguments.kwargs) -> None:
        """Waits for the specialised kernels of such `args` and `kwargs`, as a benchmark should."""
        self._prepare(args, kwargs)[0].program.specialise()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        name: str = getattr(self, "__qualname__", "")
        found: Any = sys.modules.get(self.__module__)
        for part in name.split("."):
            found = getattr(found, part, None)
        if found is self:
            if self.__module__ != "__main__" or not isinstance(self._function, FunctionType):
                return name
            # A worker has no script or notebook to find the name in, so cloudpickle must get the function, to
            # send its code. Plain pickle looks the function up, and this decorator has taken its name.
            self._function.__qualname__ = f"{name}.__wrapped__"
        return _pickling.stored("fuse", 1, function=self._function)

    def __deepcopy__(self, memo: object = None) -> fuse[_Arguments, _Result]:
        return self

    __copy__ = __deepcopy__


def _forget(owner: weakref.ref[fuse[Any, Any]], key: Hashable, _: object) -> None:
    """Frees the traces for an object, such as a method's `self`, that is gone."""
    if (fused := owner()) is not None:
        fused._recordings.pop(key, None)


def _forget_all() -> None:
    for fused in list(_alive):
        fused._recordings.clear()
        fused._strain = 0


_alive: weakref.WeakSet[fuse[Any, Any]] = weakref.WeakSet()
_device.trimmers.append(_forget_all)
