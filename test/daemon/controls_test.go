package daemon

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"goproxy/internal/testkit"
	"goproxy/test/internal/rig"
)

// controls has an escape sequence, DEL, a C1 control and a mark that reverses text.
const controls = "\x1b[2J\x7f\u009b\u202e"

func wantNoControls(t *testing.T, what any, text string) {
	t.Helper()
	isControl := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		t.Errorf("%q printed %q", what, text)
	}
}

func siteWithControls(t *testing.T) *rig.Fleet {
	t.Helper()
	const quoted = `"a\e[2J\x7f\u009b\u202eb"`
	s := rig.NewFleet(t, 2)
	s.Write("goproxy.yml", rig.Settings+rig.API+"devices: [sw1, sw2]\n")
	s.Write("pillar/top.sls", "base: {sw1: [sw1], sw2: [sw2], '*': [odd]}\n")
	s.Write("pillar/odd.sls", "odd: "+quoted+"\n"+quoted+": 1\n")
	s.Write("salt/vlan.sls", quoted+": {test.fail_with_changes: []}\n"+
		"port: {netconfig.managed: [template_source: \"interface Ethernet1\\n description a\\u202eb\"]}\n")
	s.Write("salt/a"+controls+".sls", "{{ broken")
	s.Write("salt/_modules/odd.star", "def say():\n    \"Say \\x1b[2J \\u202e.\"\n    fail(\"\\x1b[2J \\u009b\")\n")
	return s
}

func TestNoCommandPrintsAControlCharacter(t *testing.T) {
	s := siteWithControls(t)
	for _, command := range []string{
		"call -d sw1 pillar.items", "call -d sw1 odd.say", "call -d sw1 a" + controls, "call -d a" + controls + " test.ping", "call -d a\xff test.ping",
		"apply -t *", "apply -t * a" + controls, "plan -t *", "check", "functions", "jobs", "status", "devices", "a" + controls, "apply --a" + controls,
	} {
		for _, format := range []string{"text", "json", "yaml", "markdown"} {
			if words := append(strings.Fields(command), "--out", format); format != "markdown" || words[0] == "plan" {
				got := s.Do(words...)
				wantNoControls(t, words, got.Stdout+got.Stderr)
			}
		}
	}
	s.Expect(0, `"a\\u001b\[2J\\u007f\\u009b\\u202eb"`, "call", "-d", "sw1", "pillar.get", "odd", "--out", "json")
	for command, want := range map[string]string{"apply": "vlan", "call": "odd.say"} {
		got := rig.RunIn(t, nil, "__complete", command, "-c", s.Dir, "")
		if wantNoControls(t, command, got.Stdout+got.Stderr); !strings.Contains(got.Stdout, want) {
			t.Errorf("%s is completed with %q", command, got.Stdout)
		}
	}
}

func TestTheLogAndTheMetricsHoldNoControlCharacter(t *testing.T) {
	for _, format := range []string{"text", "json"} {
		t.Run(format, func(t *testing.T) {
			s := siteWithControls(t)
			s.Write("salt/logged.sls", "{% do salt.log.error(pillar.odd) %}\n")
			d := s.Run("--log-format", format)
			got := s.Do("apply", "-d", "sw1", "logged")
			wantNoControls(t, "a note", got.Stderr)
			d.Await(`2J\\u007f\\u009b\\u202eb|2J\\x7f\\u009b\\u202eb`)
			wantNoControls(t, "/metrics", askAPI(t, d.Await(`url=(\S+)`)+"/metrics", ""))
			d.Stop()
			wantNoControls(t, "the log", d.String())
		})
	}
}

// askAPI posts a body to the API, or gets the URL if there is none.
func askAPI(t *testing.T, url, body string) string {
	t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	r, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	testkit.Must(t, err)
	r.Header.Set("Authorization", "Bearer "+rig.Token)
	r.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(r)
	testkit.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	return string(text)
}
