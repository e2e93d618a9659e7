"""VLANs from pillar."""

import dataclasses
import logging

import idna
import salt.utils.data
import salt.utils.dictupdate
import salt.utils.json
import salt.utils.napalm
import salt.utils.platform
import salt.utils.yaml
from salt.exceptions import CommandExecutionError, SaltInvocationError
from salt.utils.decorators import depends

log = logging.getLogger(__name__)

__func_alias__ = {"list_": "list"}


class BadVlan(CommandExecutionError):
    pass


@dataclasses.dataclass
class Vlan:
    number: int
    name: str

    def __post_init__(self):
        if not 2 <= self.number <= 4094:
            raise BadVlan(f"VLAN {self.number} is out of range", info={"range": [2, 4094], "name": self.name})


def check(number, name="spare"):
    return dataclasses.asdict(Vlan(number, name))


def domain(name):
    try:
        return idna.encode(name).decode()
    except idna.IDNAError as error:
        raise SaltInvocationError(f"{name} is no domain") from error


def explain(number):
    try:
        return __salt__["tenants.check"](number)
    except SaltInvocationError:
        return "misused"
    except CommandExecutionError as error:
        return [type(error).__name__, error.error, str(error)]


def list_():
    __context__["tenants.reads"] = __context__.get("tenants.reads", 0) + 1
    log.debug("listing the VLANs")
    return {number: __utils__["naming.label"](check(number, **vlan)["name"]) for number, vlan in __pillar__["vlans"].items()}


def reads():
    __context__.pop("tenants.reads", None)
    list_()
    __salt__["tenants.list"]()
    return __context__["tenants.reads"]


def shapes():
    return {3: (1, "two"), 1: b"raw", "none": None}


def helpers():
    data = salt.utils.yaml.safe_load("a: {b: [1, {c: 2}], 7: seven}\nl: [1]\n")
    merged = salt.utils.dictupdate.merge(data, {"l": [1, 2], "a": {"d": "é"}}, merge_lists=True)
    inner = data["a"]
    salt.utils.dictupdate.update(data, {"a": {"e": True}, "l": [3]})
    return {
        "merged": salt.utils.json.dumps(merged),
        "inner": list(inner),
        "paths": [salt.utils.data.traverse_dict_and_list(data, path, "none") for path in ("a:b:c", "a:b:0", "a:7", "a:x", "l:0:z")],
        "yaml": salt.utils.yaml.safe_dump({"z": [1, 2], "a": {"k": "é"}}, default_flow_style=False),
        "proxy": [salt.utils.platform.is_proxy(), salt.utils.napalm.is_proxy(__opts__)],
        "optional": ["tenants.with_library" in __salt__, "tenants.without_library" in __salt__],
    }


@salt.utils.napalm.proxy_napalm_wrap
def hostname():
    facts = salt.utils.napalm.call(napalm_device, "get_facts")  # noqa: F821
    shown = __salt__["net.cli"]("show hostname", inherit_napalm_device=napalm_device)  # noqa: F821
    return [facts["out"]["hostname"], shown["result"]]


@depends("idna")
def with_library():
    return True


@depends("no_such_library")
def without_library():
    return True
