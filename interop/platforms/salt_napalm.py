"""Calls a function of Salt's napalm module as a proxy minion would, with no master. Salt takes it for one by the argument --proxyid.

Each line of input is {"proxy", "words"}: the login, and a command line. Each line of output is the function's result.
"""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import salt.utils.args
import salt.utils.napalm
import salt.utils.nxos_api
import salt.utils.yaml
from salt.modules import junos, napalm_mod, netmiko_mod, nxos_api


def render(path: str, **_: object) -> object:
    file = Path(__file__).parent / "testdata" / path.removeprefix("salt://")
    return salt.utils.yaml.safe_load(file.read_text())


def call(proxy: dict[str, Any], words: list[str]) -> object:
    opts = {"proxy": proxy}
    device = salt.utils.napalm.get_device(opts)
    functions = {
        "config.get": lambda _key, default=None: default,
        "junos.rpc": junos.rpc,
        "napalm.call": napalm_mod.call,
        "napalm.compliance_report": napalm_mod.compliance_report,
        "napalm.junos_rpc": napalm_mod.junos_rpc,
        "napalm.netmiko_commands": napalm_mod.netmiko_commands,
        "napalm.nxos_api_rpc": napalm_mod.nxos_api_rpc,
        "napalm.rpc": napalm_mod.rpc,
        "netmiko.get_connection": netmiko_mod.get_connection,
        "nxos_api.rpc": nxos_api.rpc,
        "slsutil.renderer": render,
    }
    dunders = {
        "__grains__": {"os": proxy["driver"]},
        "__opts__": opts,
        "__proxy__": {"napalm.get_device": lambda: device},
        "__salt__": functions,
        "__utils__": {"args.get_function_argspec": salt.utils.args.get_function_argspec, "nxos_api.rpc": salt.utils.nxos_api.rpc},
    }
    for module in junos, napalm_mod, netmiko_mod, nxos_api:
        vars(module).update(dunders)
    args, kwargs = salt.utils.args.parse_input(words[1:], condition=False)
    try:
        return functions[words[0]](*args, **kwargs)
    finally:
        device["DRIVER"].close()


def main() -> None:
    logging.disable()
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        print(json.dumps(call(**json.loads(line))), file=answers, flush=True)


main()
