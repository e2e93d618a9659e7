"""Fills an empty NetBox: a few devices with every awkward case, 1,000 switches, and the tests' tokens."""

from typing import Any

import django

django.setup()

from core.models import ObjectType
from dcim.models import Cable, Device, DeviceRole, DeviceType, Interface, Location, Manufacturer, Platform, Site, VirtualChassis
from django.apps import apps
from django.db import connection
from extras.models import ConfigContext, CustomField
from ipam.models import VRF, IPAddress, Prefix
from users.models import ObjectPermission, Token, User
from virtualization.models import VirtualMachine, VMInterface

SWITCHES, PORTS, SITES = 1000, 54, 20


def make(model: Any, /, **fields: Any) -> Any:
    return model.objects.create(**fields)


def named(model: Any, name: str, **fields: Any) -> Any:
    return make(model, name=name, slug=name, **fields)


def device(name: str, site: Site, platform: Platform | None, ports: dict[str, list[str]]) -> Device:
    """The address of Management1 is the primary one."""
    made = make(Device, name=name, site=site, platform=platform, role=leaf, device_type=model, custom_field_data={"pod": "a"})
    for port_name, addresses in ports.items():
        port = make(Interface, device=made, name=port_name, type="1000base-t")
        for text in addresses:
            address = make(IPAddress, address=text, assigned_object=port)
            if port_name == "Management1":
                Device.objects.filter(pk=made.pk).update(**{"primary_ip6" if ":" in text else "primary_ip4": address})
    return Device.objects.get(pk=made.pk)


def cable(a: Device, a_port: str, b: Device, b_port: str) -> None:
    Cable(a_terminations=[a.interfaces.get(name=a_port)], b_terminations=[b.interfaces.get(name=b_port)]).save()


def token(name: str, models: dict[str, dict[str, str] | None], version: int = 2, is_superuser: bool = False) -> None:
    """Its text is the name, padded with zeros. models has the constraints on each type that it may view."""
    user = make(User, username=name, is_superuser=is_superuser)
    for label, constraints in models.items():
        permission = make(ObjectPermission, name=f"{name} {label}", actions=["view"], constraints=constraints)
        permission.object_types.add(ObjectType.objects.get_for_model(apps.get_model(label)))
        user.object_permissions.add(permission)
    Token(user=user, version=version, key=name.ljust(12, "0") if version == 2 else None, token=name.ljust(40, "0")).save()


ams, fra = named(Site, "ams", description="Zuidoost, café"), named(Site, "fra", latitude=50.11)
eos, junos = named(Platform, "eos"), named(Platform, "juniper-junos")
leaf, bulk = named(DeviceRole, "leaf"), named(DeviceRole, "bulk")
model = make(DeviceType, manufacturer=named(Manufacturer, "arista"), model="7050", slug="7050")
for field_name, kind in ("pod", "text"), ("managed", "boolean"):
    make(CustomField, name=field_name, type=kind).object_types.add(ObjectType.objects.get_for_model(Device))
make(ConfigContext, name="common", data={"ntp": ["192.0.2.1", "192.0.2.2"], "syslog": {"url": "udp://192.0.2.3", "ratio": 1.0}})

# Ports, addresses and prefixes are made out of order, so that their ids do not give NetBox's order.
sw1 = device("sw1", ams, eos, {
    "Management1": ["127.0.0.1/8"], "Ethernet10": [], "Ethernet2": ["192.0.2.10/24", "2001:db8::1/64", "192.0.2.9/31"], "Ethernet1": [],
})
sw2 = device("sw2", ams, eos, {"Management1": ["::1/128"], "Ethernet1": []})
sw3 = device("sw3", fra, junos, {"Management1": ["127.0.0.3/8"], "Ethernet1": []})
cable(sw1, "Ethernet10", sw2, "Ethernet1")
cable(sw1, "Ethernet1", sw3, "Ethernet1")
device("bare", fra, None, {})
device("twin", ams, None, {})
device("Twin", fra, None, {})
stack = [device("stack1", fra, eos, {"Ethernet1": []}), device("stack2", fra, eos, {"Ethernet2": ["192.0.2.20/24"]})]
chassis = make(VirtualChassis, name="stack")
for position, member in enumerate(stack):
    Device.objects.filter(pk=member.pk).update(virtual_chassis=chassis, vc_position=position)
VirtualChassis.objects.update(master=stack[0])
vm = make(VirtualMachine, name="vm1", site=ams, platform=eos)
vm_address = make(IPAddress, address="127.0.0.4/8", assigned_object=make(VMInterface, virtual_machine=vm, name="Management1"))
VirtualMachine.objects.update(primary_ip4=vm_address)
make(Prefix, prefix="192.0.2.0/25", scope=ams, vrf=make(VRF, name="red"))
make(Prefix, prefix="203.0.113.0/24", scope=ams)
make(Prefix, prefix="198.51.100.0/24", scope=named(Location, "row1", site=ams))
make(Prefix, prefix="2001:db8::/48", scope=fra)

sites = [named(Site, f"dc{n}") for n in range(SITES)]
for n, bulk_site in enumerate(sites):
    make(Prefix, prefix=f"10.{n}.0.0/16", scope=bulk_site)
switches = Device.objects.bulk_create(
    Device(name=f"leaf{n:04}", site=sites[n % SITES], platform=eos, role=bulk, device_type=model, interface_count=PORTS) for n in range(SWITCHES)
)
ports = Interface.objects.bulk_create(
    (Interface(device=switch, name=f"Ethernet{n}", type="25gbase-x-sfp28") for switch in switches for n in range(PORTS, 0, -1)), batch_size=2000
)
port_type = ObjectType.objects.get_for_model(Interface)
addresses = IPAddress.objects.bulk_create(
    IPAddress(address=f"127.{k + 1}.{n // 250}.{n % 250 + 1}/8", assigned_object_type=port_type, assigned_object_id=ports[n * PORTS + k].pk)
    for n in range(SWITCHES) for k in range(4)
)
for n, switch in enumerate(switches):
    switch.primary_ip4 = addresses[n * 4]
Device.objects.bulk_update(switches, ["primary_ip4"])
connection.cursor().execute("ANALYZE")

DATA = dict.fromkeys([
    "dcim.device", "dcim.interface", "dcim.site", "dcim.location", "dcim.platform", "ipam.ipaddress", "ipam.prefix",
    "virtualization.virtualmachine", "virtualization.vminterface",
])
token("admin", {}, is_superuser=True)
token("reader", DATA | {"core.objectchange": None})
token("old", DATA | {"core.objectchange": None}, version=1)
token("nolog", {label: None for label in DATA if label != "dcim.location"})
token("noports", DATA | {"dcim.interface": {"name": "Management1"}})
token("noaddresses", DATA | {"ipam.ipaddress": {"status": "reserved"}})
token("noprefixes", DATA | {"ipam.prefix": {"status": "reserved"}})
