"""A copy of a function that later changes to its outside variables do not reach."""

import copy
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from functools import WRAPPER_ASSIGNMENTS, partial
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from lib.dynamics.outside import is_plain_object, is_readers, names_in

_CONTAINERS = (tuple, list, deque, set, dict, OrderedDict, defaultdict)
_MODULE_NAMES = ("__name__", "__package__", "__builtins__")


def frozen(value: Any) -> Any:
    """A copy of a function that keeps the present values of all that it reads. A package's objects are shared."""
    return Freezer().freeze(value)


class Freezer:
    """Copies functions, containers, arrays and the reader's objects, each once. Anything else is shared.

    A copy starts empty and is filled later, so things may refer to each other in circles or in long chains.
    """

    def __init__(self) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}  # With the original, so that its id is not reused.
        self._namespaces: dict[int, dict[str, Any]] = {}
        self._to_fill: list[Callable[[], Any]] = []
        self._to_hash: list[Callable[[], Any]] = []

    def freeze(self, value: Any) -> Any:
        """The finished copy."""
        result = self._copy(value)
        # Dictionaries and sets come last, since a key must be complete before it is hashed.
        while tasks := self._to_fill or self._to_hash:
            tasks.pop()()
        return result

    def _copy(self, value: Any) -> Any:
        if value is None or isinstance(value, float | int | str | np.number | ModuleType):
            return value
        if id(value) not in self._copies:
            self._copies[id(value)] = value, self._start(value)
        return self._copies[id(value)][1]

    def _start(self, value: Any) -> Any:
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CellType):
            return self._cell(value)
        if isinstance(value, MethodType):
            return MethodType(self._copy(value.__func__), self._copy(value.__self__))
        if isinstance(value, BuiltinMethodType):  # Such as `table.get`.
            owner = self._copy(value.__self__)
            return value if owner is value.__self__ else getattr(owner, value.__name__)
        if isinstance(value, partial):
            keywords = {name: self._copy(entry) for name, entry in value.keywords.items()}
            return self._with_attributes(
                partial(self._copy(value.func), *self._copy(value.args), **keywords), value
            )
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, _CONTAINERS) or is_plain_object(value):
            return self._object(value)
        if hasattr(type(value), "copy") and any(hasattr(type(value), n) for n in ("__array__", "toarray")):
            return value.copy()  # A data frame, or a sparse matrix.
        return value

    def _function(self, function: FunctionType) -> FunctionType:
        code, known = function.__code__, function.__globals__
        if is_readers(code.co_filename):
            names = [name for name in names_in(code) if name in known]
            namespace = self._namespaces.setdefault(
                id(known), {name: known[name] for name in _MODULE_NAMES if name in known}
            )
        elif function.__closure__:
            names, namespace = [], known  # A package's own globals are taken to be constant.
        else:
            return function
        result = FunctionType(code, namespace, closure=self._copy(function.__closure__))
        for name in WRAPPER_ASSIGNMENTS:
            setattr(result, name, getattr(function, name))

        def fill() -> None:
            namespace.update({name: self._copy(known[name]) for name in names})
            result.__defaults__ = self._copy(function.__defaults__)
            result.__kwdefaults__ = self._copy(function.__kwdefaults__)
            vars(result).update({name: self._copy(entry) for name, entry in vars(function).items()})

        self._to_fill.append(fill)
        return result

    def _cell(self, cell: CellType) -> CellType:
        result = CellType()
        with suppress(ValueError):  # Not assigned yet.
            contents = cell.cell_contents
            self._to_fill.append(lambda: setattr(result, "cell_contents", self._copy(contents)))
        return result

    def _array(self, array: np.ndarray) -> np.ndarray:
        if array.dtype != object:
            return array if _is_read_only(array) else copy.copy(array)
        result = copy.copy(array)

        def fill() -> None:
            for index, entry in np.ndenumerate(array):
                result[index] = self._copy(entry)

        self._to_fill.append(fill)
        return result

    def _object(self, value: Any) -> Any:
        """A container or an instance, made without running any code of its class."""
        base: Any = next(b for b in type(value).__mro__ if b in (*_CONTAINERS, SimpleNamespace, object))
        entries = [[self._copy(entry) for entry in value]] if base is tuple else []
        try:
            result = base.__new__(self._copy(type(value)), *entries)
        except TypeError:  # Part of it is written in C, as a file is.
            return value
        if base is deque:
            deque.__init__(result, maxlen=value.maxlen)
        if base is defaultdict:
            result.default_factory = self._copy(value.default_factory)
        if base in _CONTAINERS and base is not tuple:
            self._to_fill.append(partial(self._fill_container, base, result, value))
        return result if type(value) in _CONTAINERS else self._with_attributes(result, value)

    def _fill_container(self, base: Any, result: Any, value: Any) -> None:
        if issubclass(base, dict):
            pairs = [(self._copy(key), self._copy(entry)) for key, entry in base.items(value)]
            self._to_hash.append(partial(base.update, result, pairs))
        elif base is set:
            self._to_hash.append(partial(set.update, result, [self._copy(entry) for entry in value]))
        else:
            base.extend(result, [self._copy(entry) for entry in value])

    def _with_attributes(self, result: Any, value: Any) -> Any:
        def fill() -> None:
            if type(value).__dictoffset__:
                vars(result).update({name: self._copy(entry) for name, entry in vars(value).items()})
            for name, slot in _slots(type(value)):
                with suppress(AttributeError):  # Not assigned yet.
                    object.__setattr__(result, name, self._copy(slot.__get__(value)))

        self._to_fill.append(fill)
        return result


def _slots(cls: type) -> list[tuple[str, MemberDescriptorType]]:
    members = [item for base in cls.__mro__ if "__slots__" in vars(base) for item in vars(base).items()]
    return [(name, member) for name, member in members if isinstance(member, MemberDescriptorType)]


def _is_read_only(array: Any) -> bool:
    """A read-only view still changes with the array that it looks at."""
    while isinstance(array, np.ndarray) and not array.flags.writeable:
        array = array.base
    return array is None or isinstance(array, bytes)
