"""salt.ext.six, which trees from the days of Python 2 still import."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

PY2, PY3 = False, True
text_type, binary_type = str, bytes
string_types, integer_types = (str,), (int,)


def iteritems(mapping: Mapping[Any, Any]) -> Iterator[tuple[Any, Any]]:
    return iter(mapping.items())


def iterkeys(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping)


def itervalues(mapping: Mapping[Any, Any]) -> Iterator[Any]:
    return iter(mapping.values())
