"""Keep a live explorer's functions as they were when its cell ran, whatever the notebook does afterwards."""

import copy
import random
import sys
from abc import ABCMeta
from contextlib import suppress
from functools import cache, cached_property, lru_cache, partialmethod
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType
from typing import Any

import numpy as np

from lib.dynamics import Differentiable, StaleModelError
from lib.dynamics.freezing import Freezer
from lib.dynamics.outside import belongs_to_reader
from lib.dynamics.scan import Scan
from lib.dynamics.solution import Solution
from lib.dynamics.tracing import Trace
from lib.systems.mechanism import Mechanism
from lib.widgets.controls import Control
from lib.widgets.handles import Handle

_CACHED_FUNCTION = type(cache(abs))
_RANDOM = (np.random.Generator, np.random.RandomState, random.Random)
_FINISHED = (Trace, Scan, Solution)
"""These never change their answers, and they hold the compiled functions and the bulk of the numbers."""


def snapshot(things: tuple[Any, ...]) -> tuple[Any, ...]:
    """Copies of `things` and of all that their functions read, out of reach of later changes to the originals.

    What the originals share, the copies share. A cached function starts with an empty cache, and a model keeps
    its present recording. Modules, files, widgets and most other objects of a package are not copied.
    """
    return tuple(_Snapshot().freeze(things))


class _Snapshot(Freezer):
    """Also copies the reader's classes, caches, random generators and this library's objects."""

    def _start(self, value: Any) -> Any:
        if isinstance(value, type):
            return self._class(value) if _is_plain_class(value) and belongs_to_reader(value) else value
        if isinstance(value, _FINISHED) or _is_built_in_mechanism(value) or not _is_plain_class(type(value)):
            return value
        if isinstance(value, Differentiable):
            with suppress(StaleModelError):  # One that is stale already goes on saying so.
                value = value.pinned()
            return self._object(value)
        if isinstance(value, _CACHED_FUNCTION):
            return self._cached(value)
        if type(value) in _RANDOM:
            return copy.deepcopy(value)
        if isinstance(value, MappingProxyType):
            return MappingProxyType(self._copy(dict(value)))
        if type(value) is np.vectorize:
            return self._vectorized(value)
        if type(value) is property:
            return property(*map(self._copy, (value.fget, value.fset, value.fdel)))
        if isinstance(value, staticmethod | classmethod):
            return type(value)(self._copy(value.__func__))
        if isinstance(value, cached_property | partialmethod) or _is_ours(value) or self._is_readers(value):
            return self._object(value)
        return super()._start(value)

    def _is_readers(self, value: Any) -> bool:
        return self._copy(type(value)) is not type(value) and not isinstance(value, np.ndarray)

    def _class(self, cls: type) -> type:
        """Its methods read globals too, and its attributes can be set later."""
        members = vars(cls)
        layout = {
            name: members[name] for name in ("__module__", "__slots__", "__orig_bases__") if name in members
        }
        try:
            result: type = type(cls)(cls.__name__, self._copy(cls.__bases__), layout)
        except TypeError:  # A package's base class asks more of its subclasses.
            return cls
        result.__qualname__ = cls.__qualname__

        def fill() -> None:
            for name, member in members.items():
                if name != "_abc_impl" and not isinstance(
                    member, GetSetDescriptorType | MemberDescriptorType
                ):
                    setattr(result, name, self._copy(member))

        self._to_fill.append(fill)
        return result

    def _cached(self, function: Any) -> Any:
        home = sys.modules.get(function.__module__)
        if (
            home
            and not belongs_to_reader(home)
            and function is vars(home).get(vars(function).get("__name__", ""))
        ):
            return function  # A package's own cache.
        result = lru_cache(**function.cache_parameters())(self._copy(function.__wrapped__))
        return self._with_attributes(result, function)

    def _vectorized(self, function: Any) -> Any:
        options = {name: getattr(function, name) for name in ("otypes", "excluded", "cache", "signature")}
        return np.vectorize(self._copy(function.pyfunc), **options)


def _is_plain_class(cls: type) -> bool:
    """Enumerations and widgets are made by machinery of their own, which a copy would miss."""
    return type(cls) in (type, ABCMeta)


def _is_ours(value: Any) -> bool:
    module = type(value).__module__
    is_drawn = module.startswith("lib.widgets.") and not isinstance(value, Control | Handle)
    return module.startswith("lib.") and not is_drawn


def _is_built_in_mechanism(value: Any) -> bool:
    """It reads nothing of the reader's, and its compiled simulation is looked up by its identity."""
    if type(value) is not Mechanism:
        return False
    functions = [value.torques, *((value.tip.payload, value.tip.reach) if value.tip else ())]
    return all(str(getattr(function, "__module__", "")).startswith("lib.") for function in functions)
