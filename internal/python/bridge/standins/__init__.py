"""What users' modules get when they import salt.

That is Salt itself where the interpreter has it, and otherwise the few parts that trees commonly import.
Either way salt.utils.napalm is ours, so that only goproxy talks to a device.
"""

from __future__ import annotations

import collections
import functools
import importlib
import importlib.util
import ipaddress
import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from . import exceptions, job, napalm, six, utils

Names = dict[str, Any]


def install(variables: Mapping[str, object]) -> None:
    """Decide what `import salt` gives. Nothing of Salt's is imported until a user's module asks for it."""
    job.variables.update(variables)
    found = importlib.util.find_spec("salt")
    if found and found.origin:  # a mere folder of that name, such as a tree, has none
        sys.meta_path[:0] = [StandIns({"salt.utils.napalm": public(napalm)}), Amendments(amendments())]
    else:
        sys.meta_path.insert(0, StandIns(modules()))


def amendments() -> dict[str, Names]:
    """The names that would take Salt's own start-up or loader to work."""
    return {
        "salt.utils.platform": {"is_proxy": lambda: True},
        "salt.utils.decorators": {"depends": utils.depends},
    }


def modules() -> dict[str, Names]:
    """All that there is of Salt without Salt."""
    return {
        "salt": {},
        "salt._compat": {"ipaddress": ipaddress},
        "salt.config": dict.fromkeys(["minion_config", "proxy_config"], job.variable("__opts__")),
        "salt.exceptions": exceptions.classes(),
        "salt.ext": {},
        "salt.ext.ipaddress": public(ipaddress),
        "salt.ext.six": public(six),
        "salt.ext.six.moves": {"range": range, "zip": zip, "map": map, "filter": filter, "reduce": functools.reduce},
        "salt.loader": {"utils": job.variable("__utils__"), "minion_mods": job.variable("__salt__")},
        "salt.utils": {},
        "salt.utils.args": {"clean_kwargs": utils.clean_kwargs},
        "salt.utils.data": {"traverse_dict_and_list": utils.traverse},
        "salt.utils.decorators": {"depends": utils.depends, "memoize": functools.cache},
        "salt.utils.dictupdate": {"update": utils.update, "merge": utils.merge},
        "salt.utils.files": {"fopen": utils.fopen},
        "salt.utils.http": {"query": functools.partial(job.call, "http.query")},
        "salt.utils.json": {
            "load": json.load,
            "loads": json.loads,
            "dump": functools.partial(json.dump, ensure_ascii=False),
            "dumps": functools.partial(json.dumps, ensure_ascii=False),
        },
        "salt.utils.napalm": public(napalm),
        "salt.utils.odict": {"OrderedDict": collections.OrderedDict},
        "salt.utils.path": {"which": shutil.which},
        "salt.utils.platform": {"is_proxy": lambda: True, "is_windows": lambda: False},
        "salt.utils.stringutils": {"to_str": utils.to_str, "to_unicode": utils.to_str, "to_bytes": utils.to_bytes},
        "salt.utils.yaml": {
            "load": utils.load_yaml,
            "safe_load": utils.load_yaml,
            "dump": utils.dump_yaml,
            "safe_dump": utils.dump_yaml,
            "YAMLError": utils.YAMLError,
        },
    }


def public(module: ModuleType) -> Names:
    names = getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])
    return {name: getattr(module, name) for name in names}


def lacking(name: str) -> ImportError:
    if name.startswith("salt.utils.napalm."):
        return ImportError(f"{name} is not available: goproxy holds the device's connection, so call __salt__", name=name)
    return ImportError(f"goproxy has no stand-in for {name}: install Salt for {sys.executable}", name=name)


class StandIns:
    """An import hook that makes modules from a table, and refuses all others below them."""

    def __init__(self, table: dict[str, Names]) -> None:
        self.table = table

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self.table:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if name.rpartition(".")[0] in self.table:
            raise lacking(name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Trees often use a part of Salt that only some other module has imported.
        def part(name: str) -> ModuleType:
            if name.startswith("_"):
                raise AttributeError(name)
            return importlib.import_module(f"{module.__name__}.{name}")

        vars(module).update(self.table[module.__name__], __getattr__=part)


class Amendments:
    """An import hook that replaces some names in Salt's own modules."""

    def __init__(self, table: dict[str, Names]) -> None:
        self.table = table

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in self.table else None
        if spec and spec.origin:
            spec.loader = AmendingLoader(name, spec.origin, self.table[name])
        return spec


class AmendingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, names: Names) -> None:
        super().__init__(name, path)
        self.names = names

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module).update(self.names)
