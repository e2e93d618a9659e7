"""Applies the leaf tree with plain NAPALM and Jinja2 in a pool of threads, as Nornir would.

Usage: peer.py TREE each|joined. "each" loads and commits the templates one by one, and "joined" as one text.
It prints {"startup", "versions"}, where startup is the seconds of CPU that the interpreter and imports took.

It does no work twice: templates are compiled once, and data that devices share is parsed once.
"""

import functools
import json
import platform
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jinja2
import jinja2.ext
import napalm
import yaml
from napalm.eos import EOSDriver

WORKERS = 20  # Nornir's default
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@functools.lru_cache(maxsize=4 * WORKERS)
def parse(text):
    return yaml.load(text, LOADER)


class ImportJSON(jinja2.ext.Extension):
    """Salt's {% import_json "FILE" as NAME %}."""

    tags = {"import_json"}

    def parse(self, parser):
        line = next(parser.stream).lineno
        file = parser.parse_expression()
        parser.stream.expect("name:as")
        return jinja2.nodes.Assign(parser.parse_assign_target(), self.call_method("load", [file]), lineno=line)

    @functools.cache
    def load(self, file):
        return json.loads(self.environment.loader.get_source(self.environment, file)[0])


def lookup(data, path, default=""):
    """Salt's pillar.get."""
    for key in path.split(":"):
        if key not in data:
            return default
        data = data[key]
    return data


class Tree:
    def __init__(self, root):
        pillar, salt = (
            jinja2.Environment(loader=jinja2.FileSystemLoader(root / folder), extensions=[ImportJSON], auto_reload=False)
            for folder in ("pillar", "salt")
        )
        self.devices = parse((root / "goproxy.yml").read_text())["devices"]
        names = parse(pillar.get_template("top.sls").render())["base"]["sw*"]
        self.pillar_files = [pillar.get_template(name + ".sls") for name in names]
        states = parse(salt.get_template("leaf/init.sls").render()).values()
        urls = [state["netconfig.managed"][0]["template_name"] for state in states]
        self.templates = [salt.get_template(url.removeprefix("salt://")) for url in urls]

    def pillar(self, grains):
        return {key: value for file in self.pillar_files for key, value in parse(file.render(grains=grains)).items()}

    def configs(self, grains, pillar):
        functions = {"pillar.get": functools.partial(lookup, pillar)}
        return [template.render(grains=grains, pillar=pillar, salt=functions) for template in self.templates]


def merge(switch, config):
    switch.load_merge_candidate(config=config)
    if switch.compare_config():
        switch.commit_config()
    else:
        switch.discard_config()


def converge(tree, joined, device):
    pillar = tree.pillar({"id": device})
    login = pillar["proxy"]
    with EOSDriver(login["host"], login["username"], login["password"], optional_args=dict(login["optional_args"])) as switch:
        configs = tree.configs(dict(switch.get_facts(), id=device), pillar)
        for config in ["\n".join(configs)] if joined else configs:
            merge(switch, config)


def main(root, mode):
    startup = time.process_time()
    tree = Tree(Path(root))
    with ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(functools.partial(converge, tree, {"each": False, "joined": True}[mode]), tree.devices))
    versions = (
        f"Python {platform.python_version()}, NAPALM {napalm.__version__}, Jinja2 {jinja2.__version__}, "
        f"PyYAML {yaml.__version__} with {LOADER.__name__}"
    )
    print(json.dumps({"startup": startup, "versions": versions}))


main(*sys.argv[1:])
