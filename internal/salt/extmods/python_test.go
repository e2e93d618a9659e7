package extmods

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func scanned(text string) Python {
	p := Python{virtual: "file", lines: map[string]int{}}
	p.scan(text)
	return p
}

func TestScan(t *testing.T) {
	for text, want := range map[string]string{
		"import os\nlog = logging.getLogger()\ndef _helper():\n  pass\n":                             "file:",
		"def a():\n    def inner(): pass\nclass C:\n\tdef get(self): pass\ndef b(\n  x,\n):\n  pass": "file:a,b",
		"'''Usage:\ndef example(): pass\n'''\nif HAS_X:\n    def a(): pass\n":                        "file:a",
		"__virtualname__ = 'net'\ndef cli(): return 'x'\n":                                           "net:cli",
		"def __virtual__():\n  if x:\n    return \"ipam\"\n  return False, 'no'\n":                   "ipam:",
		"__func_alias__ = {\n 'list_': 'list'}\ndef list_(): pass\nshow = list_\n":                   "file:list,show",
		"from .more import *\n": "file:*",
	} {
		p := scanned(text)
		got := p.virtual + ":" + strings.Join(slices.Sorted(maps.Keys(p.lines)), ",")
		if p.MayDefine(p.virtual + ".any") {
			got += "*"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add("__virtualname__ = 'net'\n__func_alias__ = {'a_': 'a'}\nclass C:\n def m(): '''\n'''\ndef a_(): pass\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name, line := range scanned(text).lines {
			if name == "" || line < 1 || line > strings.Count(text, "\n")+1 {
				t.Errorf("%q is at line %d", name, line)
			}
		}
	})
}
