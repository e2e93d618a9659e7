"""Reads facts from a switch and merges config into it, with NAPALM over SSH.

Each line of input is {"port", "config"}. Each line of output is {"hostname", "interfaces", "diff"}.
"""

import json
import sys

import napalm


def merge(port, config):
    options = {"transport": "ssh", "port": port, "secret": "open-sesame"}
    with napalm.get_network_driver("eos")("127.0.0.1", "admin", "admin", optional_args=options) as device:
        facts = device.get_facts()
        device.load_merge_candidate(config=config)
        diff = device.compare_config()
        device.commit_config()
    return {"hostname": facts["hostname"], "interfaces": len(facts["interface_list"]), "diff": diff}


answers, sys.stdout = sys.stdout, sys.stderr  # NAPALM prints when it fails.
for line in sys.stdin:
    print(json.dumps(merge(**json.loads(line))), file=answers, flush=True)
