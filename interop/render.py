"""Renders texts with Salt's own renderers, as a masterless minion does.

Usage: render.py ROOT_DIR. Each line of input is {"renderer", "texts"}. Each line of output is a list that has
{"text"} or {"error"} for each text. YAML's text is the repr of its value, so that types are compared too.
"""

import io
import json
import logging
import sys
import warnings

import salt.config
import salt.fileclient
import salt.loader


def plain(value):
    """Turns Salt's ordered dicts, which have a repr of their own, into dicts."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value


def load_renderers(root):
    opts = salt.config.apply_minion_config(
        {"id": "sw1", "root_dir": root, "file_client": "local", "file_roots": {"base": [root]}}
    )
    opts.update(grains={}, pillar={})
    loaded = salt.loader.render(opts, {})
    context = {"fileclient": salt.fileclient.get_file_client(opts)}
    return {
        "jinja": lambda text: loaded["jinja"](io.StringIO(text), context=dict(context)).read(),
        "yaml": lambda text: repr(plain(loaded["yaml"](text))),
    }


def attempt(render, text):
    try:
        output = render(text)
        output.encode()  # Salt fails later on a text that it cannot write.
        return {"text": output}
    except Exception as error:  # Any exception fails a render.
        return {"error": f"{type(error).__name__}: {error}".splitlines()[0]}


def main():
    logging.disable()
    warnings.simplefilter("ignore")
    renderers = load_renderers(sys.argv[1])
    for line in sys.stdin:
        question = json.loads(line)
        print(json.dumps([attempt(renderers[question["renderer"]], text) for text in question["texts"]]), flush=True)


main()
