"""Records what Salt renders for each case in recorded.jsonl, in place.

To add a case, add a line with a "template" (and "options", as for jinja_env)
and run this with a Python that has Salt 3006. Every case sees the files and
the vars.yaml of tree.txtar. A case that Salt refuses gets "fails".
"""

import json
import logging
import pathlib
import re
import tempfile

import salt.config
import salt.fileclient
import salt.utils.templates
import salt.utils.yaml

HERE = pathlib.Path(__file__).parent


class Functions(dict):
    """Stands in for Salt's loader, with the functions that the Go test has."""

    def __getattr__(self, module):
        prefix = module + "."
        members = {k[len(prefix):]: staticmethod(f) for k, f in self.items() if k.startswith(prefix)}
        if not members:
            raise AttributeError(module)
        return type(module, (), members)()


def main(root):
    parts = re.split(r"^-- (.+) --\n", (HERE / "tree.txtar").read_text(), flags=re.M)
    files = dict(zip(parts[1::2], parts[2::2]))
    for name, text in files.items():
        (root / "salt" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "salt" / name).write_text(text)
    opts = dict(salt.config.DEFAULT_MINION_OPTS, file_client="local", cachedir=str(root / "cache"),
                file_roots={"base": [str(root / "salt")]}, extension_modules=str(root / "modules"),
                fileserver_backend=["roots"], grains={})
    client = salt.fileclient.get_file_client(opts)
    functions = Functions({"test.echo": lambda text: text, "test.arg": lambda *args, **kwargs: [list(args), kwargs]})

    cases = [json.loads(line) for line in (HERE / "recorded.jsonl").read_text().splitlines()]
    for case in cases:
        options = dict(case.get("options", {}))
        settings = dict(opts, allow_undefined=options.pop("allow_undefined", False), jinja_env=options)
        context = dict(json.loads(json.dumps(salt.utils.yaml.safe_load(files["vars.yaml"]))), opts=settings,
                       saltenv="base", fileclient=client, salt=salt.utils.templates.AliasedLoader(functions))
        case.pop("want", None)
        case.pop("fails", None)
        try:
            case["want"] = salt.utils.templates.render_jinja_tmpl(case["template"], context)
        except Exception:  # Salt also trips over some errors while it describes them
            case["fails"] = True
    (HERE / "recorded.jsonl").write_text("".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases))


logging.disable()
with tempfile.TemporaryDirectory() as folder:
    main(pathlib.Path(folder))
