"""salt.exceptions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        self.message = self.strerror = str(message)
        super().__init__(self.message)


class CommandExecutionError(SaltException):
    def __init__(self, message: object = "", info: Any = None) -> None:
        self.error, self.info = str(message), info
        text = self.error
        if info:
            text += "" if not text else " " if text[-1] in ".?!" else ". "
            text += "Additional info follows:\n\n" + "\n".join(outline(info))
        super().__init__(text)


class SaltInvocationError(SaltException, TypeError):
    pass


def outline(data: Any, indent: str = "", bullet: str = "") -> Iterator[str]:
    """Lay data out as Salt's nested outputter does."""
    if isinstance(data, Mapping):
        if indent:
            yield indent + "-" * 10
        for key in sorted(data, key=str):
            yield f"{indent}{key}:"
            yield from outline(data[key], indent + "    ")
    elif isinstance(data, (list, tuple)):
        for item in data:
            is_nested = isinstance(item, (Mapping, list, tuple))
            if is_nested:
                yield indent + "|_"
            yield from outline(item, indent + "  " * is_nested, "- ")
    else:
        for number, line in enumerate(str(data).splitlines()):
            yield indent + (" " * len(bullet) if number else bullet) + line


def classes() -> dict[str, type]:
    """Return the exceptions by name. Most differ in nothing else."""
    plain: dict[type, str] = {
        SaltException: "AuthenticationError AuthorizationError CommandNotFoundError LoaderError MinionError "
        "NotImplemented SaltCacheError SaltClientError SaltConfigurationError SaltMasterError SaltRenderError "
        "SaltReqTimeoutError SaltRunnerError TemplateError TimedProcTimeoutError TimeoutError",
        CommandExecutionError: "ArgumentValueError CheckError InvalidConfigError InvalidEntityError",
    }
    found = [SaltException, CommandExecutionError, SaltInvocationError]
    found += [type(name, (base,), {}) for base, names in plain.items() for name in names.split()]
    for exception in found:
        exception.__module__ = "salt.exceptions"
    return {exception.__name__: exception for exception in found}
