"""Gives each device a loopback address, and counts what the roots have given."""

import ipaddress

from salt.exceptions import SaltException


def ext_pillar(minion_id, pillar, pool, offset=0):
    if not minion_id.startswith("sw"):
        return {}
    network = ipaddress.ip_network(pool)
    if not network.is_private:
        raise SaltException("the pool is public")
    address = network[offset + int(minion_id[2:])]
    return {"ipam": {"loopback": str(address), "vlans": len(pillar["vlans"]), "id": __grains__["id"]}}
