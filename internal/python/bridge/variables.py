"""What Salt gives each module: __salt__, __pillar__ and their like."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any, NoReturn

Function = Callable[..., Any]


class Data(MutableMapping[Any, Any]):
    """__pillar__, __grains__ or __opts__. It fetches by key, so its size costs nothing."""

    def __init__(self, name: str, ask: Function, defaults: Mapping[Any, Any] | None = None) -> None:
        self._name, self._ask, self._defaults = name, ask, defaults or {}

    def __getitem__(self, key: Any) -> Any:
        hash(key)
        found = self._ask("get", self._name, key)
        return found[0] if found else self._defaults[key]

    def __setitem__(self, key: Any, item: Any) -> None:
        hash(key)
        self._ask("set", self._name, key, item)

    def __delitem__(self, key: Any) -> None:
        if key not in self:
            raise KeyError(key)
        self._ask("delete", self._name, key)

    def __contains__(self, key: object) -> bool:
        hash(key)
        return bool(self._ask("has", self._name, key)) or key in self._defaults

    def __iter__(self) -> Iterator[Any]:
        return iter(dict.fromkeys([*self._defaults, *self._ask("keys", self._name)]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __deepcopy__(self, memo: dict[int, Any]) -> dict[Any, Any]:
        return copy.deepcopy(dict(self), memo)

    def copy(self) -> dict[Any, Any]:
        return dict(self)

    value = __copy__ = copy


class Functions(Mapping[str, Function]):
    """__salt__, __states__ or __utils__. find raises KeyError for a name that the device lacks."""

    def __init__(self, find: Callable[[str], Function], names: Callable[[], list[str]]) -> None:
        self._find, self._names = find, names

    def __getitem__(self, name: str) -> Function:
        if not isinstance(name, str):
            raise KeyError(name)
        return self._find(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, module: str) -> Members:
        if module.startswith("_") or "." in module:
            raise AttributeError(module)
        return Members(self, module)

    def value(self) -> Functions:
        return self


class Members:
    """The first half of __salt__.module.function."""

    def __init__(self, functions: Functions, module: str) -> None:
        self._functions, self._module = functions, module

    def __getattr__(self, name: str) -> Function:
        try:
            return self._functions[f"{self._module}.{name}"]
        except KeyError as missing:
            raise AttributeError(*missing.args) from None


class Context(dict[Any, Any]):
    """__context__."""

    def value(self) -> Context:
        return self


class NoProxy:
    """__proxy__."""

    def __getitem__(self, name: object) -> NoReturn:
        raise RuntimeError(f"goproxy holds the device's connection, so there is no __proxy__[{name!r}]; call __salt__")

    get = __contains__ = __getitem__
