"""Finds the modules that Salt ships, by the names that states and templates call them."""

from __future__ import annotations

import importlib
import importlib.util
import pathlib
import re
import sys
import types

KINDS = ("modules", "states")


def load(kind: str, name: str) -> types.ModuleType:
    """Import one of Salt's modules. It is empty if the name is only of the other kind."""
    files = {each: find(each, name) for each in KINDS}
    if kind == KINDS[0] and not any(files.values()):
        raise ImportError(f"this Salt has no execution or state module {name!r}")
    if len(files[kind]) > 1:
        raise ImportError(f"several of Salt's modules go by {name!r}, so name one of {', '.join(files[kind])}")
    return importlib.import_module(f"salt.{kind}.{files[kind][0]}") if files[kind] else types.ModuleType(name)


def find(kind: str, name: str) -> list[str]:
    """List the files that have a name, or else those that claim it."""
    salt = importlib.util.find_spec("salt")
    if not salt or not salt.origin:
        raise ImportError(f"Salt's own modules need Salt: install it for {sys.executable}")
    folder = pathlib.Path(salt.origin).with_name(kind)
    if (folder / f"{name}.py").is_file():
        return [name]
    claim = re.compile(f"\n__virtualname__ = ['\"]{re.escape(name)}['\"]".encode())
    return sorted(path.stem for path in folder.glob("*.py") if claim.search(path.read_bytes()))
