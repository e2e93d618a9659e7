"""Reads facts from a Junos switch and merges config into it, with NAPALM.

Each line of input is {"port", "config"}. Each line of output is what NAPALM saw.
"""

import json
import sys

import napalm


def merge(port, config):
    with napalm.get_network_driver("junos")("127.0.0.1", "admin", "admin", optional_args={"port": port}) as device:
        device.load_merge_candidate(config=config)
        diff = device.compare_config()
        device.commit_config(revert_in=300)
        pending = device.has_pending_commit()
        device.confirm_commit()
        facts = device.get_facts()
        return {
            "fqdn": facts["fqdn"],
            "model": facts["model"],
            "interfaces": len(facts["interface_list"]),
            "diff": diff,
            "pending": [pending, device.has_pending_commit()],
            "addresses": list(device.get_interfaces_ip()["me0.0"]["ipv4"]),
            "arp": [entry["ip"] for entry in device.get_arp_table()],
            "lldp": list(device.get_lldp_neighbors_detail()),
            "vlans": [entry["vlan"] for entry in device.get_mac_address_table()],
        }


answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    print(json.dumps(merge(**json.loads(line))), file=answers, flush=True)
