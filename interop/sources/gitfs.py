"""Fetches and reads the file servers as a Salt master does.

Each line of input is {"dir", "envs", "names"}. Each line of output has the environments, and for each of those
asked for its files, its folders, and the mode and the text of each of the names. A missing file's text is false.
"""

import json
import logging
import os
import sys
import warnings
from typing import Any

import salt.config
import salt.fileserver
import salt.utils.files
import salt.utils.gitfs


def survey(question: dict[str, Any]) -> dict[str, Any]:
    opts = salt.config.master_config(os.path.join(question["dir"], "master"))
    opts["__role"] = "minion"  # which lists the environments anew after each fetch
    os.makedirs(opts["cachedir"], exist_ok=True)
    salt.utils.gitfs.GitFS.instance_map.clear()  # It would keep the last question's remotes.
    server = salt.fileserver.Fileserver(opts)
    server.update()

    def text(env: str, name: str) -> str | bool:
        path = server.find_file(name, env)["path"]
        if not path:
            return False
        with open(path, encoding="utf-8") as file:
            return file.read()

    def mode(env: str, name: str) -> str | None:
        stat = server.find_file(name, env).get("stat")
        return salt.utils.files.st_mode_to_octal(stat[0]) if stat else None

    answer: dict[str, Any] = {"envs": sorted(server.envs())}
    for env in question["envs"]:
        answer["in " + env] = {
            "files": server.file_list({"saltenv": env}),
            "dirs": [name for name in server.dir_list({"saltenv": env}) if name != "."],
            "texts": [text(env, name) for name in question["names"]],
            "modes": [mode(env, name) for name in question["names"]],
        }
    return answer


def main() -> None:
    logging.disable()
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        print(json.dumps(survey(json.loads(line))), flush=True)


main()
