"""The functions of salt.utils that the standard library lacks.

goproxy does the work of YAML and of merge strategies. Paths and updates are worked out here,
since callers go on to change the very lists and dicts that these return.
"""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Mapping, MutableMapping
from typing import IO, Any

from . import job

Function = Callable[..., Any]


class YAMLError(Exception):
    pass


def load_yaml(stream: str | bytes | IO[Any]) -> Any:
    text = stream if isinstance(stream, (str, bytes)) else stream.read()
    try:
        return job.call("slsutil.deserialize", "yaml", text)
    except Exception as error:
        raise YAMLError(str(error)) from None


def dump_yaml(data: Any, stream: IO[str] | None = None, **options: Any) -> str | None:
    text: str = job.call("slsutil.serialize", "yaml", data, **{"allow_unicode": True, **options}) + "\n"
    if stream is None:
        return text
    stream.write(text)
    return None


def update(
    dest: MutableMapping[Any, Any], upd: Mapping[Any, Any], recursive_update: bool = True, merge_lists: bool = False
) -> MutableMapping[Any, Any]:
    if not isinstance(dest, Mapping) or not isinstance(upd, Mapping):
        raise TypeError("only a mapping can update a mapping")
    for key, new in list(upd.items()):
        old = dest.get(key) if recursive_update else None
        if isinstance(old, MutableMapping) and isinstance(new, Mapping):
            update(old, new, merge_lists=merge_lists)
        elif merge_lists and isinstance(old, list) and isinstance(new, list):
            dest[key] = copy.deepcopy(old) + [item for item in new if item not in old]
        else:
            dest[key] = new
    return dest


def merge(obj_a: Any, obj_b: Any, strategy: str = "smart", renderer: str = "yaml", merge_lists: bool = False) -> Any:
    return job.call("slsutil.merge", obj_a, obj_b, strategy, renderer, merge_lists)


def traverse(data: Any, key: Any, default: Any = None, delimiter: str = ":") -> Any:
    steps = key.split(delimiter) if isinstance(key, str) else (key,) if isinstance(key, int) else key
    try:
        for step in steps:
            data = descend(data, step)
    except (LookupError, TypeError):
        return default
    return data


def descend(data: Any, step: Any) -> Any:
    typed = int(step) if str(step).removeprefix("-").isdecimal() else step
    if not isinstance(data, list):
        return data[step] if step in data else data[typed]
    for item in data:
        if isinstance(item, dict) and typed in item:
            return item[typed]
    return data[typed]


def depends(*needs: str | bool, fallback_function: Function | None = None) -> Callable[[Function], Function | None]:
    """Leave a function out, or replace it, unless its module has imported what it needs."""

    def decide(function: Function) -> Function | None:
        imported = inspect.unwrap(function).__globals__
        is_met = all(imported.get(need) if isinstance(need, str) else need for need in needs)
        return function if is_met else fallback_function

    return decide


def clean_kwargs(**kwargs: Any) -> dict[str, Any]:
    return {name: given for name, given in kwargs.items() if not name.startswith("__")}


def fopen(path: str, mode: str = "r", **options: Any) -> IO[Any]:
    if "b" not in mode:
        options.setdefault("encoding", "utf-8")
    return open(path, mode, **options)


def to_str(text: str | bytes | bytearray, encoding: str | None = None, errors: str = "strict") -> str:
    return text if isinstance(text, str) else str(text, encoding or "utf-8", errors)


def to_bytes(text: str | bytes | bytearray, encoding: str | None = None, errors: str = "strict") -> bytes:
    return text.encode(encoding or "utf-8", errors) if isinstance(text, str) else bytes(memoryview(text))
