"""The stand-ins' way to the job."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

variables: dict[str, Any] = {}  # __salt__, __opts__ and their like


def variable(name: str) -> Callable[..., Any]:
    """Return a function that ignores its arguments, and gives one of the variables."""
    return lambda *_args, **_kwargs: variables[name]


def call(function: str, /, *args: Any, **kwargs: Any) -> Any:
    """Call one of goproxy's functions."""
    return variables["__salt__"][function](*args, **kwargs)
