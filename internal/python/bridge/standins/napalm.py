"""salt.utils.napalm. Modules find themselves on a NAPALM proxy, whose connection goproxy keeps."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from . import job

HAS_NAPALM = True
NAPALM_MAJOR = 5


class _Device(dict):  # type: ignore[type-arg]
    """The variable napalm_device. It can be handed on, and has nothing to look at."""

    def __missing__(self, key: object) -> NoReturn:
        raise RuntimeError(f"napalm_device has no {key!r}: goproxy holds the device's connection, so call __salt__")

    def get(self, key: object, default: object = None) -> Any:
        return self[key]


def is_proxy(opts: object) -> bool:
    return True


def is_minion(opts: object) -> bool:
    return False


def virtual(opts: object, virtualname: str, filename: str) -> str:
    return virtualname


def proxy_napalm_wrap(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        function.__globals__["napalm_device"] = _Device()
        return function(*args, **kwargs)

    return wrapped


def call(napalm_device: object, method: str, *args: Any, **kwargs: Any) -> Any:
    return job.call("napalm.call", method, *args, **kwargs)


def default_ret(name: str) -> dict[str, Any]:
    return {"name": name, "changes": {}, "result": False, "comment": ""}


def loaded_ret(ret: dict[str, Any], loaded: Mapping[str, Any], test: bool, debug: bool, **_: object) -> dict[str, Any]:
    """Turn what net.load_config has returned into a state's result."""
    shown = ["diff", "commit_id", "loaded_config"] if debug else ["diff", "commit_id"]
    changes = {key: loaded[key] for key in shown if key in loaded}
    titles = {"diff": "Configuration diff", "loaded_config": "Loaded config"}
    parts = [f"\n\n{title}:\n\n{changes[key]}" for key, title in titles.items() if changes.get(key)]
    ret["comment"] = loaded["comment"] + "".join(parts)
    if not loaded.get("result"):
        return ret
    if loaded.get("already_configured", True):
        ret.update(result=True, changes={})
    elif test:
        ret.update(result=None)
    else:
        ret.update(result=True, changes=changes, comment="Configuration changed!\n" + loaded["comment"])
    return ret
