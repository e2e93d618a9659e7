"""The stand-ins' way to the job: the variables of the user's module that has called them."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any


def variable(name: str) -> Callable[..., Any]:
    """Return a function that ignores its arguments, and gives a variable such as __opts__."""

    def find(*_args: object, **_kwargs: object) -> Any:
        frame = inspect.currentframe()
        while frame and name not in frame.f_globals:
            frame = frame.f_back
        if not frame:
            raise RuntimeError(f"this part of Salt needs {name}, so call it from a module's function")
        return frame.f_globals[name]

    return find


def call(function: str, /, *args: Any, **kwargs: Any) -> Any:
    """Call one of goproxy's functions."""
    return variable("__salt__")()[function](*args, **kwargs)
