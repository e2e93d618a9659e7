import itertools
import pathlib
import tempfile
import unittest

from bridge.modules import Module


class ModuleTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.paths = (pathlib.Path(folder.name, f"{n}.py") for n in itertools.count())

    def module(self, text, kind="modules"):
        path = next(self.paths)
        path.write_text(text)
        return Module(kind, "file", str(path))

    def test_names(self):
        virtual = "def __virtual__():\n    return "
        for text, possible, loaded in [
            ("__virtualname__ = 'v'", ["file"], ("file",)),
            ("__virtualname__ = 'v'\n" + virtual + "True", ["v"], ("v",)),
            ("__virtualname__ = 'v'\n" + virtual + "'other'", ["v"], ("v",)),
            ("__virtualname__ = 'v'\n" + virtual + "'file'", ["v", "file"], ("file",)),
            ("NAME = 'n'\n" + virtual + "NAME if NAME == 'n' else (False, 'why')", ["file", "n"], ("n",)),
            ("__virtual_aliases__ = ('also',)\n" + virtual + "True", ["file", "also"], ("file", "also")),
            (virtual + "None", ["file"], ()),
        ]:
            with self.subTest(text):
                module = self.module(text)
                self.assertEqual((module.possible_names(), module.load({})[0]), (possible, loaded))

    def test_reasons(self):
        self.assertEqual(self.module("def __virtual__(): return False, 'why'").load({}), ((), "why"))
        self.assertIn("KeyError: 'os'", self.module("def __init__(opts): opts['os']").load({})[1])

    def test_functions(self):
        text = "from os.path import join\nclass Kind: pass\ndef _own(): pass\ndef list_(): pass\ndef plain(): pass\n"
        self.assertEqual(list(self.module(text + "__func_alias__ = {'list_': 'list'}").functions), ["list", "plain"])
        self.assertEqual(list(self.module(text + "__all__ = ['plain']").functions), ["plain"])
        self.assertIn("join", self.module(text, "utils").functions)

    def test_signature(self):
        described = self.module("\ndef f(a, b=[1], *c, d=object(), **e):\n    'Do it.'").describe()["functions"][0]
        self.assertEqual((described["doc"], described["at"]["line"]), ("Do it.", 2))
        self.assertEqual(
            [param["stars"] + param["name"] + param["default"] for param in described["params"]],
            ["a", "b[1]", "*c", "dnull", "**e"],
        )
