"""Publishes jobs on a Salt master, as the salt command does, and calls its runners.

Usage: client.py MASTER_CONFIG. Each line of input is {"job": Job} or {"runner": [NAME, ARG...]}. Each line of output is
{"value"} or {"error"}.
"""

import json
import sys

import salt.client
import salt.config
import salt.exceptions
import salt.runner
import salt.utils.args


def publish(opts, target, match, command, wait, gather):
    function, *words = command
    with salt.client.get_local_client(mopts=dict(opts, gather_job_timeout=gather)) as client:
        arguments = salt.utils.args.parse_input(words)
        returns = client.cmd(target, function, arguments, tgt_type=match, timeout=wait, full_return=True)
    return {
        device: {"result": job["ret"], "retcode": job["retcode"], "out": job.get("out", ""), "jid": job.get("jid", "")}
        for device, job in (returns or {}).items()
        if job and job.get("out") != "no_return"
    }


def answer(opts, job=None, runner=None):
    try:
        if job:
            return {"value": publish(opts, **job)}
        return {"value": salt.runner.RunnerClient(opts).cmd(runner[0], runner[1:], print_event=False)}
    except salt.exceptions.SaltException as error:
        return {"error": repr(error)}


def main():
    answers, sys.stdout = sys.stdout, sys.stderr  # Salt prints when no minion matches.
    opts = salt.config.client_config(sys.argv[1])
    for line in sys.stdin:
        print(json.dumps(answer(opts, **json.loads(line))), file=answers, flush=True)


main()
