package show_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"goproxy/drivers"
	"goproxy/drivers/eos"
	"goproxy/drivers/eos/internal/show"
	"goproxy/drivers/getters"
	"goproxy/drivers/internal/gettertest"
	"goproxy/value"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// standIn returns a switch that answers each command with reply, and notes it in sent.
// A reply that starts with "% " is a refusal.
func standIn(sent *[]string, reply func(command string, encoding drivers.Encoding) string) show.Switch {
	run := func(_ context.Context, encoding drivers.Encoding, commands ...string) (outputs []string, _ error) {
		for _, command := range commands {
			*sent = append(*sent, command)
			output := reply(command, encoding)
			if reason, refused := strings.CutPrefix(output, "% "); refused {
				return outputs, &drivers.Rejection{Command: drivers.Command{Text: command}, Reason: reason}
			}
			outputs = append(outputs, output)
		}
		return outputs, nil
	}
	return show.Switch{Run: run, Secrets: eos.Driver().Syntax.Secrets}
}

// always gives a text for every text command, and an empty model for the others.
func always(text string) func(string, drivers.Encoding) string {
	return func(_ string, encoding drivers.Encoding) string {
		if encoding == drivers.JSON {
			return "{}"
		}
		return text
	}
}

// Each file has a reply under each command's name, and the result as Python prints it.
func TestReplies(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		getter := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(getter, func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			must(t, err)
			files := map[string]string{}
			for _, file := range archive.Files {
				files[file.Name] = string(file.Data)
			}
			var sent []string
			reply := func(command string, _ drivers.Encoding) string { return files[command] }
			result, err := gettertest.Get(t.Context(), standIn(&sent, reply), getter)
			must(t, err)
			if diff := cmp.Diff(strings.Join(strings.Fields(files["result"]), " "), value.Repr(result.Value())); diff != "" {
				t.Error(diff)
			}
			for _, refused := range sent {
				_, err := gettertest.Get(t.Context(), standIn(new([]string), func(command string, encoding drivers.Encoding) string {
					if command == refused {
						return "% Authorization denied"
					}
					return reply(command, encoding)
				}), getter)
				if err == nil {
					t.Errorf("no error though %q was refused", refused)
				}
			}
		})
	}
}

func TestArgumentsCannotAddToACommand(t *testing.T) {
	var sent []string
	ctx, sw := t.Context(), standIn(&sent, always(""))
	for _, bad := range []string{"a b", "a|b", "a\nb", "a\n", "a;b", "$(a)", "`a`", "-a", "a>b", "a?", "a\x00", "fe80::1%a b", strings.Repeat("a", 300)} {
		refused := func(_ any, err error) {
			t.Helper()
			if !errors.Is(err, getters.ErrArgument) || len(sent) > 0 {
				t.Fatalf("%q gave %v, and sent %q", bad, err, sent)
			}
		}
		for _, q := range []getters.PingQuery{
			{Destination: bad}, {Destination: "a", Source: bad}, {Destination: "a", VRF: bad}, {Destination: "a", SourceInterface: bad},
		} {
			q.Timeout, q.Size, q.Count = 1, 100, 1
			refused(sw.Ping(ctx, q))
		}
		for _, q := range []getters.TracerouteQuery{{Destination: bad}, {Destination: "a", Source: bad}, {Destination: "a", VRF: bad}} {
			q.Timeout, q.TTL = 1, 1
			refused(sw.Traceroute(ctx, q))
		}
		refused(sw.Routes(ctx, getters.RouteQuery{Destination: bad}))
		refused(sw.Routes(ctx, getters.RouteQuery{Destination: "192.0.2.0/24", Protocol: bad}))
		refused(sw.BGPSessions(ctx, bad))
		refused(sw.LLDPDetails(ctx, bad))
		refused(sw.Traceroute(ctx, getters.TracerouteQuery{Destination: "a", TTL: 256, Timeout: 1}))
	}
}

func TestTracerouteLeavesItsVRF(t *testing.T) {
	want := []string{"cli vrf red", "bash timeout 6 traceroute 192.0.2.1 -s 192.0.2.9 -m 3 -w 2", "cli vrf default"}
	for _, output := range []string{" 1  * * *", "% Authorization denied"} {
		var sent []string
		sw := standIn(&sent, func(command string, _ drivers.Encoding) string { return map[string]string{want[1]: output}[command] })
		_, err := sw.Traceroute(t.Context(), getters.TracerouteQuery{Destination: "192.0.2.1", Source: "192.0.2.9", VRF: "red", TTL: 3, Timeout: 2})
		if !slices.Equal(sent, want) || (err != nil) != (output[0] == '%') {
			t.Errorf("after %q: sent %q, and got %v", output, sent, err)
		}
	}
}

func TestSanitizedConfig(t *testing.T) {
	lines := [][2]string{
		{"hostname sw1", "hostname sw1"},
		{"enable password sha512 $6$a$hush", "enable password sha512 <removed>"},
		{"username bob privilege 1 secret 5 $1$a$hush", "username bob privilege 1 secret 5 <removed>"},
		{"snmp-server community hush ro acl", "snmp-server community <removed>"},
		{"snmp-server community <removed> ro acl", "snmp-server community <removed> ro acl"},
		{"snmp-server host 192.0.2.1 version 2c hush", "snmp-server host 192.0.2.1 version 2c <removed>"},
		{"tacacs-server host 192.0.2.1 key 7 0123", "tacacs-server host 192.0.2.1 key <removed>"},
		{"ntp authentication-key 1 md5 7 0123", "ntp authentication-key 1 md5 7 <removed>"},
		{"   neighbor A password 7 hush==", "   neighbor A password <removed>"},
		{"   ip ospf message-digest-key 1 md5 7 hush", "   ip ospf message-digest-key 1 md5 <removed>"},
		{"   vrrp 1 authentication text hush\r", "   vrrp 1 authentication text <removed>\r"},
		{"-----BEGIN PRIVATE KEY-----\nhush\n-----END PRIVATE KEY-----\nend", "-----BEGIN PRIVATE KEY-----\n<removed>\n-----END PRIVATE KEY-----\nend"},
	}
	for _, line := range lines {
		for _, store := range []drivers.Store{drivers.Running, drivers.Startup} {
			got, err := standIn(new([]string), always(line[0]+"\n")).Config(t.Context(), store, getters.ConfigForm{Sanitized: true})
			if err != nil || got != line[1]+"\n" {
				t.Errorf("got %q, %v; want %q", got, err, line[1])
			}
		}
	}
}

func FuzzTextParsers(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		must(f, err)
		for _, file := range archive.Files {
			f.Add(string(file.Data))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		sw := standIn(new([]string), always(strings.TrimLeft(text, "%")))
		for _, getter := range []string{
			"ping", "traceroute", "get_ntp_servers", "get_ntp_stats", "get_bgp_config", "get_bgp_neighbors_detail",
			"get_snmp_information", "get_environment",
		} {
			result, err := gettertest.Get(t.Context(), sw, getter)
			must(t, err)
			_, err = value.FormatJSON(result.Value(), value.JSONStyle{})
			must(t, err)
		}
		_, err := sw.Config(t.Context(), drivers.Startup, getters.ConfigForm{Sanitized: true})
		must(t, err)
	})
}

func TestUsersHashesAreSecrets(t *testing.T) {
	reply := func(string, drivers.Encoding) string { return `{"users": {"bob": {"secret": "$6$a$b"}}}` }
	users, err := standIn(new([]string), reply).Users(t.Context())
	if got := users.Secrets(); err != nil || !slices.Equal(got, []string{"$6$a$b"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
