"""Print what salt-call makes of seeded words: python record.py [COUNT] > words.jsonl. It needs Salt 3006."""
import json
import random
import sys

import salt.utils.args

WORDS = ["None", "null", "~", "", " ", "on", "65000:10", "010", "1_000", "4.30", "2024-01-02", "20240102030405060708", "[1, a]", "{a: [b]}",
         "a: b", "- a", "'010'", "a #b", "1 #b", "#", "|", "!", "---", "a\nb", "a\tb", "k=v", "k==v", "k=", "k.x-y=1", "1k=v", "é=1", "k=a\nb"]
PIECES = WORDS + list("0123456789=:,.-_ []{}'\"#*&!\n") + ["k=", "show version", "Ethernet1/1"]

random.seed(1)
count = int(sys.argv[1]) if sys.argv[1:] else 300
for word in dict.fromkeys(WORDS + ["".join(random.choices(PIECES, k=random.randint(2, 4))) for _ in range(count)]):
    positional, keywords = salt.utils.args.parse_input([word]), {}
    if isinstance(positional[0], dict) and positional[0].pop("__kwarg__", False):
        keywords = positional.pop()
    print(json.dumps({"word": word, "want": f"{positional!r} {keywords!r}"}))
