"""Parses texts with Python's textfsm.

The first line of input is ignored, and answered with the folder of ntc-templates. Each later one is {"template", "text"}, or for
the index {"platform", "command", "text"}. Its answer is the rows, or null if the text is refused.
"""

import io
import json
import os
import sys

import ntc_templates
import textfsm
from textfsm import clitable

FOLDER = os.path.join(os.path.dirname(ntc_templates.__file__), "templates")


def rows(text: str, template: str = "", platform: str = "", command: str = "") -> object:
    try:
        if template:
            machine = textfsm.TextFSM(io.StringIO(template))
            header, found = machine.header, machine.ParseText(text)
        else:
            found = clitable.CliTable("index", FOLDER)
            found.ParseCmd(text, {"Platform": platform, "Command": command})
            header = found.header
    except (textfsm.TextFSMError, clitable.CliTableError):
        return None
    return [{name.lower(): cell for name, cell in zip(header, row)} for row in found]


def main() -> None:
    sys.stdin.readline()
    print(json.dumps(FOLDER), flush=True)
    for line in sys.stdin:
        print(json.dumps(rows(**json.loads(line))), flush=True)


main()
