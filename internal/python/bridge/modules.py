"""Imports a user's module, and finds its names and functions by the rules of Salt's loader."""

from __future__ import annotations

import ast
import functools
import importlib.util
import inspect
import json
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from . import shipped
from .variables import Function

PACKAGES = {"modules": "module", "returners": "returner"}


class Module:
    def __init__(self, kind: str, name: str, path: str) -> None:
        self.kind, self.name, self.path = kind, name, path
        self.code = run_file(kind, name, path) if path else shipped.load(kind, name)
        self.globals = vars(self.code)
        self.functions = dict(self.find_functions())
        self.verdict: tuple[tuple[str, ...], str] | None = None
        self.is_initialised = False  # by mod_init

    def find_functions(self) -> Iterator[tuple[str, Function]]:
        aliases = self.globals.get("__func_alias__", {})
        for name in self.globals.get("__load__", self.globals.get("__all__", dir(self.code))):
            member = self.globals.get(name)
            if name.startswith("_") or not (inspect.isfunction(member) or isinstance(member, functools.partial)):
                continue
            origin = getattr(member, "func", member).__module__ or ""
            if self.kind == "utils" or origin.startswith(("salt.loaded.", self.code.__name__)):
                yield aliases.get(name, name), member

    def hook(self, name: str) -> Function | None:
        found = self.globals.get(name)
        return found if inspect.isfunction(found) else None

    def load(self, opts: Mapping[str, Any]) -> tuple[tuple[str, ...], str]:
        """Return the module's names on this device, or none and why."""
        if self.verdict is None:
            self.verdict = (), "its __virtual__ has not returned yet"
            try:
                self.verdict = self.decide(opts)
            except Exception as error:
                self.verdict = (), f"__init__ or __virtual__ raised {type(error).__name__}: {error}"
                logging.error("%s is not loaded: %s", self.path, self.verdict[1])
        return self.verdict

    def decide(self, opts: Mapping[str, Any]) -> tuple[tuple[str, ...], str]:
        init, virtual = self.hook("__init__"), self.hook("__virtual__")
        if init:
            try:
                init(opts)
            except TypeError as error:  # Salt goes on after this one
                print(f"{self.name}.__init__: {error}")
        name: Any = self.name
        if virtual:
            answer, reason = virtual(), ""
            if isinstance(answer, tuple):
                answer, reason = answer[0], answer[1]
            if not answer:
                return (), str(reason or "")
            if answer != name:
                name = self.globals.get("__virtualname__", name if answer is True else answer)
        return (name, *self.globals.get("__virtual_aliases__", ())), ""

    def possible_names(self) -> list[str]:
        """List the names that the module may have on some device."""
        virtual, names = self.hook("__virtual__"), [self.name]
        if virtual:
            returned = list(returned_texts(virtual))
            if "__virtualname__" in self.globals:
                names = [self.globals["__virtualname__"], *(name for name in returned if name == self.name)]
            else:
                names += returned
        names += self.globals.get("__virtual_aliases__", ())
        return list(dict.fromkeys(name for name in names if isinstance(name, str) and name and "." not in name))

    def describe(self) -> dict[str, Any]:
        return {
            "names": self.possible_names(),
            "varies": bool(self.hook("__virtual__") or self.hook("__init__")),
            "proxies": list(self.globals.get("__proxyenabled__", ())),
            "functions": [describe(name, function) for name, function in self.functions.items()],
        }


def run_file(kind: str, name: str, path: str) -> Any:
    is_package = path.endswith("__init__.py")
    folder = os.path.dirname(os.path.dirname(path) if is_package else path)
    spec = importlib.util.spec_from_file_location(f"salt.loaded.ext.{PACKAGES.get(kind, kind)}.{name}", path)
    assert spec and spec.loader
    code = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(folder)  # as in Salt, a module can import the files beside it
    try:
        spec.loader.exec_module(code)
    finally:
        sys.path.remove(folder)
    return code


def returned_texts(function: Function) -> Iterator[str]:
    """Yield the texts that a function's return statements spell out, or take from a global."""
    function = inspect.unwrap(function)
    source = inspect.getsource(function)
    for node in ast.walk(ast.parse("if 1:\n" + source if source[0].isspace() else source)):
        waiting = [node.value] if isinstance(node, ast.Return) else []
        for part in waiting:
            if isinstance(part, ast.IfExp):
                waiting += part.body, part.orelse
            elif isinstance(part, ast.BoolOp):
                waiting += part.values
            elif isinstance(part, ast.Tuple):
                waiting += part.elts[:1]
            elif isinstance(part, ast.Constant) and isinstance(part.value, str):
                yield part.value
            elif isinstance(part, ast.Name) and isinstance(function.__globals__.get(part.id), str):
                yield function.__globals__[part.id]


def describe(name: str, function: Function) -> dict[str, Any]:
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    params = []
    for param in inspect.signature(function).parameters.values():
        stars = "*" if param.kind == param.VAR_POSITIONAL else "**" if param.kind == param.VAR_KEYWORD else ""
        params.append({"name": param.name, "stars": stars, "default": default_of(param)})
    at = {"file": code.co_filename, "line": code.co_firstlineno} if code else {}
    return {"name": name, "doc": inspect.getdoc(function) or "", "params": params, "at": at}


def default_of(param: inspect.Parameter) -> str:
    """Return a parameter's default as JSON, which is only for show, or nothing if it has none."""
    if param.default is param.empty:
        return ""
    try:
        return json.dumps(param.default, allow_nan=False)
    except (TypeError, ValueError):
        return "null"
