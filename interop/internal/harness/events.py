"""Prints a Salt master's events, each as a line of JSON. The first line, with the tag "listening", is its own.

Usage: events.py MASTER_CONFIG.
"""

import json
import sys

import salt.config
import salt.utils.event


def main():
    opts = salt.config.client_config(sys.argv[1])
    bus = salt.utils.event.get_master_event(opts, opts["sock_dir"], listen=True)
    if not bus.connect_pub(timeout=60):
        sys.exit("the master's event bus does not answer")
    print(json.dumps({"tag": "listening"}), flush=True)
    for event in bus.iter_events(full=True):
        print(json.dumps(event, default=repr), flush=True)


main()
