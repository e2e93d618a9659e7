"""Compiles pillar as a Salt master does.

Each line of input is {"dir", "id", "grains", "saltenv", "pillarenv", "pillar"}, and each line of output is that pillar.
"""

import json
import logging
import os
import sys
import warnings
from typing import Any

import salt.config
import salt.pillar
import salt.utils.data


def compile_pillar(question: dict[str, Any]) -> dict[str, Any]:
    opts = salt.config.master_config(os.path.join(question["dir"], "master"))
    opts["__role"] = "minion"  # A master would ask itself for Vault's token, and none is running.
    keys = os.path.join(opts["pki_dir"], "minions")  # Nodegroups hold only the ids whose keys are accepted.
    os.makedirs(keys, exist_ok=True)
    os.makedirs(opts["cachedir"], exist_ok=True)
    with open(os.path.join(keys, question["id"]), "w"):
        pass
    compiler = salt.pillar.Pillar(
        opts,
        question["grains"],
        question["id"],
        question["saltenv"] or None,
        pillarenv=question["pillarenv"] or None,
        pillar_override=json.loads(question["pillar"] or "{}"),
    )
    return salt.utils.data.decode(compiler.compile_pillar())  # The transport turns bytes into text.


def main() -> None:
    logging.disable()
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        print(json.dumps(compile_pillar(json.loads(line))), flush=True)


main()
