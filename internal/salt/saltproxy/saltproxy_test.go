package saltproxy

import (
	"slices"
	"strings"
	"testing"
)

func TestParseCommand(t *testing.T) {
	for command, want := range map[string]string{
		"/opt/saltstack/salt/bin/python3.10|/usr/bin/salt-proxy|--proxyid=sw1":             "sw1 ",
		"/opt/saltstack/salt/bin/python3.10 /usr/bin/salt-proxy --proxyid=sw1 MainProcess": "sw1 ",
		"python3|-s|/usr/bin/salt-proxy|-c|/a b|--proxyid|sw1|-d":                          "sw1 /a b",
		"salt-proxy|--proxy|sw1|--config=/a":                                               "sw1 /a",
		"salt-proxy|-c/a|--pid-file|/b|--proxyid|sw10":                                     "sw10 /a",
		"salt-proxy|--proxyid":                     " ",
		"python3|/usr/bin/salt-call|--proxyid|sw1": " ",
		"pgrep|-f|salt-proxy|--proxyid=sw1":        " ",
		"vim|salt-proxy|--proxyid=sw1":             " ",
		"goproxy|run|--proxyid|sw1":                " ",
	} {
		if id, dir := parseCommand(strings.Split(command, "|")); id+" "+dir != want {
			t.Errorf("%s: got %q and %q, want %q", command, id, dir, want)
		}
	}
}

func FuzzParseCommand(f *testing.F) {
	f.Add("python3\x00-s\x00salt-proxy\x00-c/a\x00--proxyid=sw1")
	f.Fuzz(func(t *testing.T, command string) {
		words := strings.Split(command, "\x00")
		id, _ := parseCommand(words)
		if id != "" && !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(word, "salt-proxy") }) {
			t.Errorf("%q passes for the salt-proxy of %q", words, id)
		}
	})
}
