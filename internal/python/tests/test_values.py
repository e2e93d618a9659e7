import json
import unittest

from bridge.values import Values
from bridge.variables import Data


def fresh():
    return Values({}, lambda *_: None)


class ValuesTest(unittest.TestCase):
    def test_what_json_lacks_is_tagged(self):
        _, wire = fresh().pack({1: (b"\xff", 1.0), "s": {None}}, [])
        self.assertEqual(wire, ["d", 1, ["t", ["b", "ff"], ["f", "1.0"]], "s", ["s", None]])
        self.assertEqual(repr(fresh().unpack([], json.loads(json.dumps(wire)), [])), "{1: (b'\\xff', 1.0), 's': {None}}")

    def test_a_container_crosses_once(self):
        values, ring = fresh(), []
        ring.append(ring)
        self.assertEqual(values.pack(ring, [])[1], ["l", ["n", 0]])
        self.assertEqual(values.pack(ring, [])[1], ["r", 0])
        values.unpack([], None, [0])
        self.assertEqual(values.pack(ring, [])[1], ["l", ["n", 0]])

    def test_only_changed_containers_are_sent(self):
        values = fresh()
        outer = values.unpack([], ["l", ["d", "a", 1], ["l"]], [])
        self.assertEqual(values.changed(0), [])
        outer[1].append(5)
        self.assertEqual(values.pack(None, values.changed(values.count)), ([[2, 5]], None))
        outer[0]["a"] = True
        self.assertEqual(values.changed(0), [1])

    def test_a_failed_message_records_nothing(self):
        values = fresh()
        with self.assertRaises(UnicodeEncodeError):
            values.pack([[], "\ud800"], [])
        self.assertEqual((values.count, values.shared), (0, {}))


class DataTest(unittest.TestCase):
    def test_it_fetches_only_the_key_that_is_read(self):
        asked = []

        def ask(*request):
            asked.append(request)
            return (None,) if request[2] == "there" else None

        opts = Data("__opts__", ask, {"own": 1})
        self.assertEqual([opts.get("there", 2), opts["own"], opts.get("absent", 3)], [None, 1, 3])
        self.assertEqual(asked, [("get", "__opts__", key) for key in ("there", "own", "absent")])
