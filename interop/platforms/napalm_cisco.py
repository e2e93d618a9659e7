"""Reads a Cisco switch and merges config into it, with one of NAPALM's drivers.

Each line of input is {"driver", "options", "config"}. Each line of output is what NAPALM saw.
"""

import json
import sys

import napalm


def merge(driver, options, config):
    with napalm.get_network_driver(driver)("127.0.0.1", "admin", "admin", optional_args=options) as device:
        facts = device.get_facts()
        seen = {
            "fqdn": facts["fqdn"],
            "interfaces": len(facts["interface_list"]),
            "up": sum(port["is_up"] for port in device.get_interfaces().values()),
            "addresses": [address for port in device.get_interfaces_ip().values() for address in port["ipv4"]],
            "peers": sorted(peer["hostname"] for peers in device.get_lldp_neighbors().values() for peer in peers),
            "vlans": [entry["vlan"] for entry in device.get_mac_address_table()],
        }
        device.load_merge_candidate(config=config)
        seen["diff"] = device.compare_config().split()
        device.commit_config()
    return seen


answers, sys.stdout = sys.stdout, sys.stderr  # NAPALM prints when it fails.
for line in sys.stdin:
    print(json.dumps(merge(**json.loads(line))), file=answers, flush=True)
