"""Programs as the frameworks want them: pure functions of arrays, with derivatives, for any device."""

from __future__ import annotations

import functools
import itertools
import uuid
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gk import _device, _host, _native
from gk._creation import asnumpy, empty
from gk._device import Device
from gk._host import HostArray, Shape
from gk._tracing import NO_FAULT

Indices = tuple[int, ...]

Errors = tuple[Callable[[int], Exception], ...]

# A framework may save a name with a graph. It must then find no other program in another process.
_PROCESS = uuid.uuid4().hex[:12]
_serial_numbers = itertools.count()


class Spec(NamedTuple):
    shape: Shape
    dtype: np.dtype[Any]

    @property
    def is_inexact(self) -> bool:
        return self.dtype.kind not in "biu"


class Definition:
    """A gk_program on the CPU, with its copies on other devices and the programs derived from it.

    Its inputs at `arrays` come from the caller, and those at `numbers` from the Operator. It reads no others.
    After `outputs` it has one of shape `fault_shape` for each of `errors`, as a Trace has for its checks.
    """

    def __init__(
        self, name: str, program: _native.Program, inputs: Sequence[Spec], outputs: Sequence[Spec],
        arrays: Indices, numbers: Indices = (), errors: Errors = (), fault_shape: Shape = (),
    ) -> None:  # fmt: skip
        self.name = name
        self.key = f"{name}#{_PROCESS}.{next(_serial_numbers)}"
        self.program = program
        self.inputs, self.outputs = tuple(inputs), tuple(outputs)
        self.arrays, self.numbers = arrays, numbers
        self.errors, self.fault_shape = errors, fault_shape
        # The GPUs and layouts for which a CUDA graph can capture it.
        self.rehearsed: set[Hashable] = set()
        self._derived: dict[Hashable, Definition] = {}
        self._copies: dict[Device, tuple[_native.Program, dict[int, _native.Buffer]]] = {}

    def _kept(self, key: Hashable, make: Callable[[], Definition]) -> Definition:
        return self._derived.get(key) or self._derived.setdefault(key, make())

    def vjp(self, inputs: Indices, outputs: Indices, convention: int) -> Definition:
        def make() -> Definition:
            program = _native.gk_program_vjp(self.program, inputs, outputs, convention)
            specs = self.inputs + tuple(self.outputs[i] for i in outputs)
            offered = (*self.arrays, *range(len(self.inputs), len(specs)))
            read = tuple(i for i in offered if _native.gk_program_reads_input(program, i))
            # A framework tells the device from the arrays, so there must be one.
            arrays = read or offered[-1:]
            results = [self.inputs[i] for i in inputs]
            return Definition(f"vjp({self.name})", program, specs, results, arrays, self.numbers)

        return self._kept((inputs, outputs, convention), make)

    def batch(self, size: int, inputs: Indices) -> Definition:
        def make() -> Definition:
            program = _native.gk_program_batch(self.program, size, inputs)
            specs = [Spec((size, *x.shape), x.dtype) if i in inputs else x for i, x in enumerate(self.inputs)]
            outputs = [Spec((size, *x.shape), x.dtype) for x in self.outputs]
            return Definition(
                f"batch({self.name})", program, specs, outputs, self.arrays, self.numbers, self.errors,
                (size, *self.fault_shape),
            )  # fmt: skip

        return self._kept((size, inputs), make)

    def on(self, device: Device) -> tuple[_native.Program, dict[int, _native.Buffer]]:
        """The program for a device, and a stand-in for each input that it does not read."""
        if (found := self._copies.get(device)) is None:
            unread = set(range(len(self.inputs))).difference(self.arrays, self.numbers)
            program = _native.gk_program_copy(self.program, device._context)
            found = self._copies.setdefault(
                device, (program, {i: _blank(device, self.inputs[i]) for i in unread})
            )
        return found


def _blank(device: Device, spec: Spec) -> _native.Buffer:
    code = _host.CODES[spec.dtype]
    element = _native.gk_buffer_create(device._context, _native.GK_MEMORY_DEVICE, code, ())
    return _native.gk_buffer_view(element, 0, code, spec.shape, (0,) * len(spec.shape))


class Operator:
    """A Definition with the values of its numbers. Indices here count only the arrays that it takes."""

    def __init__(self, definition: Definition, numbers: tuple[HostArray, ...] = ()) -> None:
        self.definition = definition
        self.numbers = numbers
        self.outputs = definition.outputs
        # Tells why it is out of date, or gives None.
        self.objection: Callable[[], str | None] | None = None
        # Equal for two operators just when they are.
        self.name = " ".join([definition.key, *(x.tobytes().hex() for x in numbers)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operator) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    @functools.cached_property
    def inputs(self) -> tuple[Spec, ...]:
        return tuple(self.definition.inputs[i] for i in self.definition.arrays)

    @functools.cached_property
    def inexact_outputs(self) -> Indices:
        return tuple(i for i, spec in enumerate(self.outputs) if spec.is_inexact)

    def guarded(self, objection: Callable[[], str | None]) -> Operator:
        """The same, for a graph that runs it without a new look at the function."""
        operator = Operator(self.definition, self.numbers)
        operator.name, operator.objection = f"{self.name} guard {next(_serial_numbers)}", objection
        return operator

    def _places(self, inputs: Indices) -> Indices:
        return tuple(self.definition.arrays[i] for i in inputs)

    def _with_picks(self, derived: Definition, first_new: int) -> tuple[Operator, Indices]:
        own = self.definition.arrays
        picks = tuple(own.index(i) if i in own else len(own) + i - first_new for i in derived.arrays)
        return Operator(derived, self.numbers), picks

    def vjp(self, inputs: Indices, outputs: Indices, transposes: bool = False) -> tuple[Operator, Indices]:
        """The operator that gives the cotangents of `inputs`, and which arrays it takes, out of this one's
        followed by the cotangents of `outputs`."""
        convention = _native.GK_COTANGENT_TRANSPOSE if transposes else _native.GK_COTANGENT_ADJOINT
        derived = self.definition.vjp(self._places(inputs), outputs, convention)
        return self._with_picks(derived, len(self.definition.inputs))

    def jvp(self, inputs: Indices) -> tuple[Operator, Indices]:
        """The same for the tangents of `inexact_outputs`, from those of `inputs`."""
        # A vector-Jacobian product is linear in its vector, and its own adjoint there is the Jacobian.
        adjoint = self.definition.vjp(
            self._places(inputs), self.inexact_outputs, _native.GK_COTANGENT_ADJOINT
        )
        cotangents = tuple(range(len(self.definition.inputs), len(adjoint.inputs)))
        derived = adjoint.vjp(cotangents, tuple(range(len(inputs))), _native.GK_COTANGENT_ADJOINT)
        return self._with_picks(derived, len(adjoint.inputs))

    def batch(self, size: int, inputs: Indices) -> Operator:
        """Those inputs, and all the outputs, get a first axis."""
        operator = Operator(self.definition.batch(size, self._places(inputs)), self.numbers)
        return operator if self.objection is None else operator.guarded(self.objection)

    def run(self, device: Device, buffers: Sequence[_native.Buffer]) -> None:
        """`buffers` are the inputs and then the outputs."""
        definition = self.definition
        program, blanks = definition.on(device)
        given = blanks | dict(zip(definition.arrays, buffers, strict=False))
        given |= {i: _host.wrap(device, x) for i, x in zip(definition.numbers, self.numbers, strict=True)}
        inputs = [given[i] for i in range(len(given))]
        faults = [empty(definition.fault_shape, dtype=np.int64, device=device) for _ in definition.errors]
        outputs = (*buffers[len(definition.arrays) :], *(x._buffer for x in faults))
        _native.gk_program_execute(program, (*inputs, *outputs))
        for error, found in zip(definition.errors, faults, strict=True):
            if (fault := int(asnumpy(found).max(initial=NO_FAULT))) != NO_FAULT:
                raise error(fault)

    def describe(self, device: Device | None = None) -> str:
        return _native.gk_program_describe(self.definition.on(device or _device.current()._resolved())[0])
