"""Publishes jobs on a Salt master, as the salt command does.

Usage: client.py MASTER_CONFIG. Each line of input is {"device", "command", "wait"}. Each line of output is
{"returned", "result", "failed"}.
"""

import json
import sys

import salt.client
import salt.exceptions
import salt.utils.args


def run(config, device, command, wait):
    function, *words = command
    try:
        with salt.client.get_local_client(config) as client:
            returns = client.cmd(device, function, salt.utils.args.parse_input(words), timeout=wait, full_return=True)
    except (salt.exceptions.SaltClientError, salt.exceptions.AuthenticationError) as error:
        print(error, file=sys.stderr)  # The master is still starting.
        return {"returned": False}
    job = (returns or {}).get(device)
    if not job:
        return {"returned": False}
    return {"returned": True, "result": job["ret"], "failed": job["retcode"] != 0}


def main():
    answers, sys.stdout = sys.stdout, sys.stderr  # Salt prints when no minion matches.
    for line in sys.stdin:
        print(json.dumps(run(sys.argv[1], **json.loads(line))), file=answers, flush=True)


main()
