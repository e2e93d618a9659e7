package eos_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/internal/lab"
	simulated "goproxy/internal/lab/eos"
	"goproxy/internal/testkit"
	"goproxy/netconfig"
	"goproxy/value"
)

func connect(t *testing.T, handler http.Handler) drivers.Conn {
	t.Helper()
	server, err := lab.Serve(handler, nil)
	must(t, err)
	t.Cleanup(func() { server.Close() })
	conn, err := eos.Driver().New(drivers.Login{
		Host: "127.0.0.1", Username: "admin", Password: "admin", Timeout: time.Minute,
		Options: value.NewDict("transport", "http", "port", server.Port()),
	})
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestStatusReadsEveryFormOfTimer(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	for _, release := range []simulated.Release{simulated.Release428, simulated.Release431, simulated.Release432} {
		t.Run(release.String(), func(t *testing.T) {
			sw, err := simulated.New(simulated.Options{Name: "sw1", Release: release, Now: func() time.Time { return now }})
			must(t, err)
			_, err = sw.Exec("configure session timed", "vlan 10", "commit timer 00:05:00", "configure session open", "vlan 20", "end")
			must(t, err)
			conn := connect(t, sw)
			check := func(want ...drivers.Session) {
				t.Helper()
				status, err := conn.Status(t.Context())
				must(t, err)
				if diff := cmp.Diff(want, status.Sessions); diff != "" {
					t.Error(diff)
				}
			}
			open := drivers.Session{Name: "open", State: drivers.Pending}
			check(open, drivers.Session{Name: "timed", State: drivers.UnderTimer, RevertAt: now.Add(5 * time.Minute)})
			_, err = conn.(drivers.Timer).Confirm(t.Context(), "timed")
			must(t, err)
			check(open, drivers.Session{Name: "timed", State: drivers.Committed})
		})
	}
}

// recorder accepts every command, and writes down what a person would have typed.
type recorder struct{ typed []string }

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var call struct {
		ID     string
		Params struct{ Cmds []any }
	}
	_ = json.NewDecoder(request.Body).Decode(&call)
	r.typed = nil
	for _, command := range call.Params.Cmds {
		if block, ok := command.(map[string]any); ok {
			command = block["cmd"].(string) + "\n" + block["input"].(string) + "\nEOF"
		}
		r.typed = append(r.typed, command.(string))
	}
	results := slices.Repeat([]map[string]string{{"output": ""}}, len(r.typed))
	_ = json.NewEncoder(w).Encode(map[string]any{"id": call.ID, "result": results})
}

// typedFrom finds a well-formed config's commands by other means than Split.
func typedFrom(config string) (typed []string) {
	const body = `\n(?s:.*?)\n *EOF`
	command := regexp.MustCompile(`(?m)^ *(?:(?:banner \w+|code unit \w+|action bash|comment)` + body +
		`|protocol https certificate` + body + body + `|!!.*(?:\n *!!.*)*|[^!\s].*)$`)
	closer, marks := regexp.MustCompile(`\n *EOF$`), regexp.MustCompile(`(?m)^ *!! *`)
	for _, text := range command.FindAllString(config, -1) {
		if text = strings.TrimSpace(text); strings.HasPrefix(text, "!!") {
			text = "comment\n" + marks.ReplaceAllString(text, "") + "\nEOF"
		}
		if text != "end" {
			typed = append(typed, closer.ReplaceAllString(text, "\nEOF"))
		}
	}
	return typed
}

func TestRecordedConfigsArriveIntact(t *testing.T) {
	paths := testkit.Recordings(t, "configs/*")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			raw, err := os.ReadFile(path)
			must(t, err)
			config := string(raw)
			flat := regexp.MustCompile(`(?m)^ +`).ReplaceAllString(config, "")
			server := &recorder{}
			conn := connect(t, server)
			for name, form := range map[string]struct{ text, means string }{
				"as it is":   {config, config},
				"on Windows": {"\ufeff" + strings.ReplaceAll(config, "\n", "\r\n"), config},
				"unindented": {flat, flat},
			} {
				commands, err := split(netconfig.Clean(form.text))
				if err != nil {
					t.Fatalf("%s: %#v", name, err)
				}
				_, err = conn.(drivers.Stager).Preview(t.Context(), drivers.Candidate{Session: "s", Texts: [][]drivers.Command{commands}}, false)
				must(t, err)
				want := slices.Concat([]string{"enable", "configure session s"}, typedFrom(form.means),
					[]string{"end", "show session-config named s diffs", "configure session s abort"})
				if !slices.Equal(want, server.typed) {
					t.Errorf("%s:\n%s", name, cmp.Diff(want, server.typed))
				}
			}
		})
	}
}
