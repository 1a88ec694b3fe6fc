"""The proof that lets a loop skip trips: a snapshot of everything that its body can reach.

The walk starts from the names in the body and goes through containers, objects, classes and the names in
every function that it meets. It knows each kind of thing that it passes, and gives up at any other, such as a
random generator, an iterator or `print`. So the body can see nothing but the snapshot, the recorder and the
index, and from two equal snapshots it does the same.
"""

import abc
import builtins
import dataclasses
import enum
import functools
import typing
from collections import deque, namedtuple
from collections.abc import Callable, Iterable, Mapping
from types import (
    BuiltinFunctionType,
    FrameType,
    FunctionType,
    GenericAlias,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from npusim.frontends.python.loops.bytecode import Chain, Names, function_names
from npusim.frontends.python.portable.calls import Calls
from npusim.frontends.python.portable.queue import Queue
from npusim.frontends.python.recording.index import Index, Residue
from npusim.frontends.python.recording.tensor import Tensor
from npusim.frontends.python.recording.value import Value
from npusim.platforms import Hardware
from npusim.program.memory import Address

MAX_OBJECTS = 20_000
MAX_ARRAY_BYTES = 2**20

_API = tuple(f"npusim.{part}" for part in ("frontends", "program", "platforms", "errors"))
_ATOMS = frozenset((int, bool, str, bytes, range, type(None), type(...), type(NotImplemented)))
_CONTAINERS = frozenset((list, tuple, set, frozenset, deque))
_IMMUTABLE = frozenset((tuple, frozenset, Tensor, Value, Residue, MethodType))
_FIELDS = (MemberDescriptorType, GetSetDescriptorType, type(vars(namedtuple("Pair", "first"))["first"]))
_PURE_MODULES = ("math", "itertools", "_operator")
_PURE = (  # not `pow`, whose form with a modulus takes only real integers
    *(abs, all, any, bin, bool, bytearray, bytes, callable, chr, dict, divmod, enumerate, filter, float),
    *(format, frozenset, getattr, hasattr, hex, int, isinstance, iter, len, list, map, max, min, next),
    *(object, ord, range, repr, reversed, round, set, slice, sorted, str, sum, super, tuple, zip),
    *(deque, SimpleNamespace, functools.partial, functools.reduce, Struct, abc.ABC, typing.Generic),
    *(np.arange, np.array, np.clip, np.dtype, np.finfo, np.iinfo, np.max, np.min, np.prod, np.sum, np.zeros),
)
_PURE_IDS = frozenset(map(id, _PURE))
_METACLASSES = (type, abc.ABCMeta, enum.EnumMeta, type(Struct))
_METHOD_MAKERS = ("dataclasses", "reprlib", "collections", "namedtuple_", "enum", "typing")
_HEAP_TYPE = 1 << 9
_UNBOUND = ...


class Unprovable(Exception):
    """The body may keep state where the snapshot cannot see it."""


class Snapshot(NamedTuple):
    """Equal `tokens` mean equal state, but for `indices`, each with its value as a function of the trips."""

    tokens: list[object]
    indices: list[tuple[Index, Address]]


class _Members(NamedTuple):
    """A class as its instances see it. They cannot make others, unless by a class method."""

    owner: type


class Reach:
    """What some code can reach through the objects that `held` gives at any moment."""

    def __init__(self, held: Callable[[], Iterable[object]]) -> None:
        self._held = held
        self._followed: dict[object, FunctionType] = {}  # functions whose globals are among the roots
        self._members: dict[type, _Members] = {}
        self._roots: dict[int, object] = {}

    @classmethod
    def of_loop(cls, names: Names, frame: FrameType) -> "Reach":
        def held() -> list[object]:
            variables = frame.f_locals
            return [_resolve(chain, variables) for chain in names.variables]

        reach = cls(held)
        reach._add_globals(names, frame.f_globals, "the loop")
        return reach

    def first_snapshot(self) -> Snapshot:
        """What it meets stays in view: the body may leave an index in a list, and drop its name for it."""
        seen: dict[int, tuple[int, object]] = {}
        snapshot = self._walk(seen)
        self._roots |= {key: value for key, (_, value) in seen.items() if type(value) not in _IMMUTABLE}
        return snapshot

    def snapshot(self) -> Snapshot:
        return self._walk({})

    def _walk(self, seen: dict[int, tuple[int, object]]) -> Snapshot:
        pending, snapshot, known = list(self._held()), Snapshot([], []), 0
        tokens = snapshot.tokens
        while pending or known < len(self._roots):
            if not pending:
                pending, known = list(self._roots.values())[known:], len(self._roots)
            kind = type(value := pending.pop())
            if kind in _ATOMS:
                tokens += kind, value
            elif kind is float or kind is complex:
                tokens.append(repr(value))
            elif isinstance(value, Index):
                tokens += Index, value.kind
                snapshot.indices.append((value, value.address()))
            elif id(value) in seen:
                tokens.append((seen[id(value)][0],))
            else:
                seen[id(value)] = len(seen), value
                token, parts = self._open(value)
                before = len(pending)
                pending += parts
                tokens += kind, token, len(pending) - before
                if len(tokens) + len(pending) > 3 * MAX_OBJECTS:
                    raise Unprovable(f"it can reach more than {MAX_OBJECTS:,} objects")
        return snapshot

    def _add_globals(self, names: Names, namespace: Mapping[str, object], owner: str) -> None:
        """No code that is followed assigns a global, so each stays the object that it is now."""
        if names.obstacle:
            raise Unprovable(f"{owner} {names.obstacle}")
        for chain in names.globals:
            value = _resolve(chain, namespace if chain[0] in namespace else vars(builtins))
            if type(value) not in _ATOMS and id(value) not in _PURE_IDS:
                self._roots[id(value)] = value

    def _open(self, value: Any) -> tuple[object, Iterable[object]]:
        """What an object holds of its own, and the objects that it leads to."""
        kind = type(value)
        if kind is Tensor:
            if type(value._start) is type(value._length) is int and value._phase is None:
                return (value._buffer, value.dtype, value._dims, value._start, value._length), ()
            return (value._buffer, value.dtype, value._dims), (value._start, value._length, value._phase)
        if kind in _CONTAINERS:
            return getattr(value, "maxlen", None), value
        if kind is dict:
            return None, (*value, *value.values())
        if kind is FunctionType:
            return self._function(value)
        if kind is Value:
            return (value._slot, value._origin, value.count, value.dtype), (value.data,)
        if kind is Residue:
            return value.modulus, (value.index,)
        if isinstance(value, Calls | Queue):
            added = {name: part for name, part in vars(value).items() if _is_added(value, name, part)}
            return (id(value), *added), added.values()
        if kind is Hardware or id(value) in _PURE_IDS or isinstance(value, np.dtype) or _is_pure(value):
            return id(value), ()
        if isinstance(value, type):
            return _class(value, True)
        if kind is _Members:
            return self._members_of(value.owner)
        if kind is MethodType:
            return None, (value.__self__, value.__func__)
        if kind is BuiltinFunctionType and not isinstance(value.__self__, ModuleType | None):
            return value.__name__, (value.__self__,)
        if kind is functools.partial:
            # A call of the C API is bound to its core and its rows, and then to its name.
            is_call = type(value.func) is FunctionType and _is_api(value.func)
            return None, (value.func, value.args[2 * is_call :], value.keywords)
        if kind is np.ndarray or isinstance(value, np.number | np.bool_):
            if value.nbytes > MAX_ARRAY_BYTES or value.dtype.hasobject:
                raise Unprovable(f"it can reach an array of objects, or of more than {MAX_ARRAY_BYTES:,} B")
            return (value.dtype, value.shape, value.tobytes()), (value.base,)
        if kind is bytearray or kind is slice:
            return (bytes(value), ()) if kind is bytearray else (None, (value.start, value.stop, value.step))
        if kind is GenericAlias:
            return None, (value.__origin__, value.__args__)
        if kind is property:
            return None, (value.fget, value.fset, value.fdel)
        if kind in (staticmethod, classmethod, functools.cached_property):
            return None, (value.func if kind is functools.cached_property else value.__func__,)
        token, parts = _instance(value)
        return token, (self._members.setdefault(kind, _Members(kind)), *parts)

    def _members_of(self, kind: type) -> tuple[object, Iterable[object]]:
        if id(kind) in _PURE_IDS or _is_pure(kind):
            return id(kind), ()
        return _class(
            kind, any(type(part) is classmethod for base in kind.__mro__ for part in vars(base).values())
        )

    def _function(self, function: FunctionType) -> tuple[object, Iterable[object]]:
        if _is_api(function):
            return id(function), ()
        code = function.__code__
        names = function_names(code)
        if (key := (id(code), id(function.__globals__))) not in self._followed:
            self._add_globals(names, function.__globals__, function.__name__)
            self._followed[key] = function
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            try:
                cells[name] = cell.cell_contents
            except ValueError:  # not assigned yet
                continue
        held = (function.__defaults__, function.__kwdefaults__, vars(function) or None)
        return (code, id(function.__globals__)), (
            *held,
            *(_resolve(chain, cells) for chain in names.variables),
        )


def _resolve(chain: Chain, namespace: Mapping[str, object]) -> object:
    """A module is never walked whole: only the attribute that is taken from it counts."""
    value = namespace.get(chain[0], _UNBOUND)
    for name in chain[1:]:
        if type(value) is not ModuleType:
            break
        value = vars(value).get(name, value)
    return value


def _is_added(owner: Calls | Queue, name: str, part: object) -> bool:
    """Whether an attribute may be the kernel's. The recorder has the state of the others."""
    if name[0] != "_":
        return not name.startswith("asc_")
    return type(owner) is not Queue and not name.startswith("_has_") and not _is_api(type(part))


def _is_api(definition: type | FunctionType) -> bool:
    module = (
        definition.__globals__.get("__name__")
        if isinstance(definition, FunctionType)
        else definition.__module__
    )
    return str(module).startswith(_API)


def _is_pure(value: object) -> bool:
    if isinstance(value, type):
        is_error = issubclass(value, BaseException) and value.__module__ == "builtins"
        is_number = issubclass(value, np.generic) and value.__module__ in ("numpy", "ml_dtypes")
        return is_error or is_number or _is_api(value) or value.__module__ in ("itertools", "enum")
    if type(value) is BuiltinFunctionType:
        return value.__module__ in _PURE_MODULES
    return type(value) is np.ufunc and vars(np).get(value.__name__) is value


def _class(kind: type, may_make: bool) -> tuple[object, Iterable[object]]:
    if type(kind) not in _METACLASSES or not kind.__flags__ & _HEAP_TYPE:  # not made by a class statement
        raise Unprovable(f"it can reach {kind.__name__}")
    own = {}
    for name, part in vars(kind).items():
        function = getattr(part, "__func__", part)
        if name in ("__init__", "__post_init__") and not may_make:
            continue
        if type(function) is FunctionType:
            maker = str(function.__globals__.get("__name__")).partition("_")
            if maker[0] + maker[1] in _METHOD_MAKERS or function.__code__.co_qualname.startswith(
                "__create_fn__"
            ):
                continue
        elif (
            isinstance(part, _FIELDS)
            or name == "_abc_impl"
            or (name[0] == name[-1] == "_" and not callable(part))
        ):
            continue
        elif type(part) is MethodDescriptorType:
            raise Unprovable(f"it can reach a {kind.__name__}")
        if not (
            isinstance(kind, enum.EnumMeta)
            and name[0] == name[-1] == "_"
            and type(function) is not FunctionType
        ):
            own[name] = part
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    factories = [
        field.default_factory for field in fields if field.default_factory is not dataclasses.MISSING
    ]
    return (id(kind), *own), (*own.values(), *kind.__bases__, *factories)


def _instance(value: Any) -> tuple[object, Iterable[object]]:
    kind = type(value)
    if isinstance(value, enum.Enum):
        added = {name: part for name, part in vars(value).items() if not name.endswith("_")}
        return (id(value), *added), (value._value_, *added.values())
    # An instance of a built-in type, or of a class that extends one, holds more than its attributes show.
    bases = [
        base for base in kind.__mro__ if not base.__flags__ & _HEAP_TYPE or base.__module__ == "itertools"
    ]
    if any(
        base not in (object, tuple, SimpleNamespace) and not base.__module__.startswith("msgspec")
        for base in bases
    ):
        raise Unprovable(f"it can reach {getattr(value, '__name__', None) or f'a {kind.__name__}'}")
    slots = [
        slot for base in kind.__mro__ for slot in vars(base).values() if type(slot) is MemberDescriptorType
    ]
    attributes = {
        slot.__name__: getattr(value, slot.__name__, _UNBOUND)
        for slot in slots
        if slot.__name__ != "__dict__"
    }
    attributes |= getattr(value, "__dict__", {})
    return tuple(attributes), (*attributes.values(), *(value if isinstance(value, tuple) else ()))
