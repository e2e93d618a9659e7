"""Print what Salt's outputters make of seeded results: python record.py [COUNT] > printed.jsonl. It needs Salt 3006."""
import copy
import json
import random
import sys

import salt.config
import salt.loader

opts = {**salt.config.DEFAULT_MINION_OPTS, "color": False, "extension_modules": ""}
outputters = salt.loader.outputters(opts)
pick = random.choice
TEXTS = ["", "up", "two words", "a\nb\n", " lead", "trail ", "\n", "é", "+ntp server 192.0.2.1\n-ntp server 192.0.2.2", "a\n\nb", "a\tb"]
WORDS = ["the", "well-known", "a-b", "route-map-name-that-is-long", "x" * 70, "10.0.0.0/8,", "deprecated.", "so--then", "\n"]


def value(depth):
    kind, size = random.randrange(5 if depth else 3), range(random.randrange(4))
    if kind < 3:
        return pick(TEXTS + [None, True, 0, 4.3])
    return [value(depth - 1) for _ in size] if kind == 3 else {pick(["diff", "b", "A", "10", "9"]): value(depth - 1) for _ in size}


def state(number):
    result = {"result": pick([True, True, False, None]), "comment": pick(TEXTS), "changes": pick([{}, {}, {"diff": value(2)}]), "__run_num__": number}
    if random.random() < 0.9:
        result.update(start_time="04:13:18.284377", duration=pick([0.55, 12.0, 700.123]))
    if random.random() < 0.2:
        result["warnings"] = [" ".join(random.choices(WORDS, k=8)) for _ in range(pick([1, 2]))]
    return f"test_|-id{number}_|-{pick([f'id{number}', 'a name'])}_|-nop", result


def run():
    size = pick([1, 1, 2, 3, 3, 14])
    return dict(state(number) for number in random.sample(range(size), size))


def record(outputter, result):
    text = outputters[outputter]({"sw1": copy.deepcopy(result)}).rstrip() + "\n"
    print(json.dumps({"outputter": outputter, "result": result, "want": text}, separators=(",", ":")))


random.seed(1)
count = int(sys.argv[1]) if sys.argv[1:] else 16
for _ in range(4 * count):
    record("nested", value(3))
for result in [{}, ["No matching sls found", "two\nlines"]] + [run() for _ in range(count)]:
    record("highstate", result)
