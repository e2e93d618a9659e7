"""Record what Salt and Python make of seeded values and YAML texts.

    python record.py FOLDER [SCALE [SEED]]

It needs Salt 3006. The tests read this folder, or the one that -recorded names.
"""
import json
import pathlib
import random
import sys

import salt.renderers.yaml
import salt.utils.yaml

folder = pathlib.Path(sys.argv[1])
scale, seed = (int(n) for n in (sys.argv[2:] + ["1", "1"])[:2])
random.seed(seed)
pick = random.choice
salt.renderers.yaml.__opts__ = {}

SCALARS = """65000:10 65000:100 52:54:00:12:34:56 00:11:22:33:44:55 2001:db8::1 ::1 010 08 -010 0x10 0b101 1_000 0o17 0 00 0_ -0
4.30 65000.10 1e3 1.0e3 1.0e+3 .5 -.5 5. .inf -.INF .nan 1:30.5 190:20:30 10.0.0.1 10.0.0.0/8 2024-01-02 2024-01-02T03:04:05Z
yes No ON off y n None null ~ True tRUE Ethernet1/1 1-10,20 a#b é 12345678901234567890123 = << ! !!str *a &a @a %a `a - ? : |""".split()
PIECES = list("0011256789") + list("::..--+_") + ["e", "E+", "0x", "0b", "a", "f", " ", "/", "#", ",", "inf"]
NOISE = list(" \n\n:-#'\"[]{},?&*!|>\\\t") + ["\r\n", ": ", "- ", "\n  ", " #", "---", "<<: ", "&a ", "*a", "|-", ">+", "\\n", "\\/", "é"]
WORDS = SCALARS + ["", " ", "a b", "it's", '"q"', "a: b", "a #b", "\n", "x\n", "\t", "\\", "\x00", "\x7f", "\x85", "\xa0", "\u2028", "\U0001f600", "word " * 20]


def scalar():
    return pick(SCALARS) if random.random() < 0.3 else "".join(random.choices(PIECES, k=random.randint(1, 7)))


def block(indent, depth):
    """Return what follows a key's colon or a dash."""
    pad, kind = " " * indent, random.randrange(9 if depth else 6)
    lines = range(random.randint(1, 3))
    if kind < 2:
        return " " + scalar() + pick(["", "", " # note", "  "]) + "\n"
    if kind == 2:
        return " " + pick(["'%s'", '"%s"', '"%s\\t"', "!!str %s", "'%s\n\n" + pad + " b'", "%s\n" + pad + " more"]) % scalar() + "\n"
    if kind == 3:
        return " " + pick(["[%s, %s]", "{%s: %s}", "[%s: %s]", "[{a: %s}, [%s],]"]) % (scalar(), scalar()) + "\n"
    if kind == 4:
        return " " + pick(["|", ">", "|-", ">-", "|+", ">+", "|1"]) + "\n" + "".join(pad + pick([" a b", " !", "  deep", "", " # c"]) + "\n" for _ in lines)
    if kind == 5:
        return pick([" *base\n", "\n", f"\n{pad}<<: *base\n{pad}mtu: 1\n", " {<<: [*base, {x: 1}]}\n"])
    if kind == 6:
        return "\n" + "".join(pad + "-" + block(indent + 2, depth - 1) for _ in lines)
    return "\n" + "".join(pad + pick([scalar(), f"k{i}", f"k{i}"]) + ":" + block(indent + 2, depth - 1) for i in lines)


def document():
    text = "base: &base {mtu: 9214, up: on}\ntop:" + block(2, 3)
    for _ in range(pick([0, 0, 1, 2])):
        at = random.randrange(32, len(text) + 1)
        text = text[:at] + pick(NOISE) + text[at + pick([0, 0, 1]):]
    return text


def plain(v):
    if isinstance(v, dict):
        return {k: plain(x) for k, x in v.items()}
    return [plain(x) for x in v] if isinstance(v, list) else v


def attempt(function):
    try:
        return function()
    except Exception:
        return None


def value(depth):
    kind = random.randrange(9 if depth else 6)
    if kind < 3:
        return pick(["", " ", "\n"]).join(random.choices(WORDS, k=pick([1, 1, 2, 4])))
    if kind == 3:
        return pick([None, True, False, 0, 1, -7, 2**53 + 1, 2**63, -(10**30), b"a'\xff"])
    if kind < 6:
        return pick([0.0, -0.0, 1.0, 2.0**53, 1e16, 1e-5, 0.0001, 1e22, float("inf"), random.random() * 10 ** random.randint(-20, 20)])
    size = range(random.randrange(4))
    if kind == 6:
        return {pick([value(0), pick(WORDS)]): value(depth - 1) for _ in size}
    items = [value(depth - 1) for _ in size]
    return tuple(items) if items and random.random() < 0.2 else items


def typed(v):
    """Return v in a form that the tests can rebuild without the code under test."""
    if isinstance(v, dict):
        return {"type": "dict", "items": [typed(x) for pair in v.items() for x in pair]}
    if isinstance(v, (list, tuple)):
        return {"type": type(v).__name__, "items": [typed(x) for x in v]}
    return {"type": type(v).__name__, "text": v.hex() if isinstance(v, bytes) else str(v)}


def printed(v):
    dump = salt.utils.yaml.safe_dump
    return {
        "value": typed(v),
        "repr": repr(v),
        "json": attempt(lambda: json.dumps(v)),
        "indented": attempt(lambda: json.dumps(v, indent=2, sort_keys=True, ensure_ascii=False)),
        "block": dump(v, default_flow_style=False, sort_keys=False),
        "flow": dump(v, default_flow_style=True, sort_keys=False, allow_unicode=False),
    }


def compared(a, b):
    return {"a": typed(a), "b": typed(b), "equal": a == b, "order": attempt(lambda: (a > b) - (a < b))}


def read(text):
    return {"text": text, "repr": attempt(lambda: repr(plain(salt.renderers.yaml.render(text))))}


def write(name, rows):
    (folder / name).write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


scalars = SCALARS + [scalar() for _ in range(300 * scale)]
write("yaml.jsonl", map(read, [f"k: {s}\n" for s in dict.fromkeys(scalars)] + [document() for _ in range(300 * scale)]))
write("print.jsonl", (printed([value(2)]) for _ in range(150 * scale)))
write("compare.jsonl", (compared(value(depth), value(depth)) for depth in [0, 0, 1] * 60 * scale))
