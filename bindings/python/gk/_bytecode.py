"""Which names a function's code uses, and how."""

from __future__ import annotations

import dis
import functools
import itertools
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from types import CodeType, FrameType


class Use(Enum):
    """What is done with the value of a name. A tuple of one key stands for reading that item alone."""

    ANYTHING = auto()
    STORE = auto()
    APPEND = auto()
    MEASURE = auto()  # `name.shape` and the like
    COUNT = auto()  # `name += 1` or `name[key] += 1`


Uses = set[Use | tuple[Hashable]]

_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM")
_FILLERS = ("EXTENDED_ARG", "PRECALL", "PUSH_NULL", "NOP")
_MEASURES = ("shape", "dtype", "ndim", "size")
# With these, code can reach attributes that it does not name.
_BY_NAME = ("getattr", "setattr", "hasattr", "delattr")
_REFLECTION = {"vars", "__dict__", "attrgetter"}
# What `dataclass` writes for these compares classes and instances, and never arrays.
_DATACLASS_METHODS = {("<string>", name) for name in ("__eq__", "__setattr__", "__delattr__")}
_CODES_KEPT = 1024


@dataclass
class Names:
    globals: dict[str, Uses] = field(default_factory=dict)
    cells: dict[str, Uses] = field(default_factory=dict)
    attributes: dict[str, Uses] = field(default_factory=dict)
    imports: set[str] = field(default_factory=set)
    # The variables that go to type(), with None for any other expression.
    typed: set[str | None] = field(default_factory=set)
    # The functions and methods that are called with no arguments.
    called_bare: set[str] = field(default_factory=set)
    # The globals that go to getattr() or the like with a name that is worked out.
    searched: set[str] = field(default_factory=set)
    compares_identity: bool = False
    reflects: bool = False


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _is_subscript(step: dis.Instruction) -> bool:
    return step.opname == "BINARY_SUBSCR" or (step.opname == "BINARY_OP" and step.argrepr == "[]")


def _counts(after: list[dis.Instruction]) -> bool:
    if len(after) > 3 and after[0].opname in _CONSTANTS and _is_subscript(after[3]):
        after = after[4:] if after[1].opname == after[2].opname == "COPY" else []
    return (
        len(after) > 1 and after[0].opname in _CONSTANTS and (after[0].argval, after[1].argrepr) == (1, "+=")
    )


def _use(after: list[dis.Instruction]) -> Use | tuple[Hashable]:
    """From the instructions that follow the load of a name."""
    first, second = (*after, *after)[:2]
    if _counts(after):
        return Use.COUNT
    if first.opname in _CONSTANTS and isinstance(first.argval, str) and _is_subscript(second):
        return (first.argval,)
    if first.opname not in _ATTRIBUTES:
        return Use.ANYTHING
    if first.argval == "get" and isinstance(second.argval, str) and second.opname in _CONSTANTS:
        return (second.argval,) if after[2].opname == "CALL" else Use.ANYTHING
    if first.argval in ("append", "extend"):
        return Use.APPEND
    return Use.MEASURE if first.argval in _MEASURES else Use.ANYTHING


def _is_in_raise(steps: list[dis.Instruction], start: int) -> bool:
    ends = ("STORE", "POP", "RETURN", "JUMP", "RAISE")
    rest = (steps[i].opname for i in range(start, len(steps)))
    return next((name for name in rest if name.startswith(ends)), "").startswith("RAISE")


def _note_search(names: Names, arguments: list[dis.Instruction]) -> None:
    holder, *rest = arguments
    name = next((step for step in rest if step.opname not in _ATTRIBUTES), holder)
    following = rest[rest.index(name) + 1 :] if name in rest else []
    # The name is whole if the call, or one more plain argument and the call, come straight after it.
    is_whole = any(step.opname == "CALL" for step in following[:2])
    if name.opname in _CONSTANTS and isinstance(name.argval, str) and is_whole:
        names.attributes.setdefault(name.argval, set()).add(Use.ANYTHING)
    elif holder.opname == "LOAD_GLOBAL":
        names.searched.add(holder.argval)
    else:
        names.reflects = True


def _note(names: Names, steps: list[dis.Instruction], i: int) -> None:
    operation, name, after = steps[i].opname, steps[i].argval, steps[i + 1 : i + 7]
    verb, _, scope = operation.partition("_")
    tables = {"GLOBAL": names.globals, "NAME": names.globals, "DEREF": names.cells, "ATTR": names.attributes}
    if verb == "LOAD" and isinstance(name, str) and (after[0].opname, after[0].arg) == ("CALL", 0):
        names.called_bare.add(name)
    if operation in _ATTRIBUTES:
        names.attributes.setdefault(name, set()).add(_use(after))
    elif scope in tables and verb in ("LOAD", "STORE", "DELETE"):
        tables[scope].setdefault(name, set()).add(_use(after) if verb == "LOAD" else Use.STORE)
        if (operation, name) == ("LOAD_GLOBAL", "type") and not _is_in_raise(steps, i):
            is_variable = after[0].opname.startswith("LOAD_FAST") and after[1].opname == "CALL"
            names.typed.add(after[0].argval if is_variable else None)
        elif operation == "LOAD_GLOBAL" and name in _BY_NAME:
            _note_search(names, after)
    elif operation == "IMPORT_NAME":
        names.imports.update((name, name.partition(".")[0]))
    elif operation == "IS_OP":
        names.compares_identity |= steps[i - 1].opname not in _CONSTANTS
    elif operation == "LOAD_CONST" and isinstance(name, str):
        # str.format() reads the attributes that its text names.
        for attribute in re.findall(r"\.(\w+)(?=[^{}]*})", name):
            names.attributes.setdefault(attribute, set()).add(Use.ANYTHING)
    elif operation == "MATCH_CLASS":
        names.reflects = True


@functools.lru_cache(_CODES_KEPT)
def names_in(code: CodeType) -> Names:
    """Those of the functions and comprehensions within it count too."""
    names = Names()
    for part in _codes(code):
        steps = [step for step in dis.get_instructions(part) if step.opname not in _FILLERS]
        for i in range(len(steps)):
            _note(names, steps, i)
    names.compares_identity &= (code.co_filename, code.co_name) not in _DATACLASS_METHODS
    names.reflects |= not _REFLECTION.isdisjoint(itertools.chain(names.globals, names.attributes))
    return names


def next_operation(frame: FrameType) -> str:
    """The name of the instruction that follows the one that the frame is in."""
    code = frame.f_code.co_code
    following = (dis.opname[code[i]] for i in range(frame.f_lasti + 2, len(code), 2))
    return next((name for name in following if name not in ("CACHE", "EXTENDED_ARG", "CALL")), "")
