package sshcli

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/testkit"
)

// step is a line that a switch expects, and all that it then prints, the echo included.
type step struct{ typed, printed string }

// play returns a shell on a switch that follows a script. The switch pauses wherever its
// output looks like a prompt, and echoes what is typed meanwhile, as a Unix terminal does.
func play(t *testing.T, dialect Dialect, greeting string, steps ...step) *shell {
	ours, theirs := net.Pipe()
	typed, done := make(chan string, 8), make(chan struct{})
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(theirs); lines.Scan(); {
			typed <- lines.Text()
		}
	}()
	go func() {
		defer close(done)
		defer theirs.Close()
		prompt, ahead := show(theirs, greeting, typed)
		for open := true; open; {
			line := ahead
			if line == "" {
				line, open = <-typed
			}
			switch {
			case strings.HasPrefix(line, "! "):
				prompt, ahead = show(theirs, line+"\n"+prompt, nil)
			case len(steps) > 0 && line == steps[0].typed:
				prompt, ahead = show(theirs, steps[0].printed, typed)
				steps = steps[1:]
			case open || len(steps) > 0:
				t.Errorf("%q was typed, with %d steps to go", line, len(steps))
				return
			}
		}
	}()
	sh, err := newShell(ours, dialect)
	testkit.Must(t, err)
	t.Cleanup(func() {
		sh.Close()
		<-done
	})
	return sh
}

// show prints text, and returns its last line and what was typed too early.
func show(w io.Writer, text string, typed <-chan string) (last, ahead string) {
	lines := strings.Split(text, "\n")
	for _, line := range lines[:len(lines)-1] {
		_, _ = io.WriteString(w, line)
		if strings.HasSuffix(line, "#") && typed != nil && ahead == "" {
			select {
			case ahead = <-typed:
				_, _ = io.WriteString(w, ahead+"\r\n")
			case <-time.After(2 * newHostnamePause):
			}
		}
		_, _ = io.WriteString(w, "\r\n")
	}
	last = lines[len(lines)-1]
	_, _ = io.WriteString(w, last)
	return last, ahead
}

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestExchanges(t *testing.T) {
	const inSession, invitation = "sw1(config-s-a)#", "Enter TEXT. Type 'EOF' on its own line to end.\n"
	banner := drivers.Command{Text: "banner motd", Body: "reload now", HasBody: true, Line: 3}
	pair := drivers.Command{Text: "protocol https certificate", Body: "cert\nEOF\nkey", HasBody: true, Line: 3}
	for name, tt := range map[string]struct {
		prompt       string
		command      drivers.Command
		steps        []step
		want, reason string
	}{
		"prompts in output": {
			"sw1#", drivers.Command{Text: "show x"},
			[]step{says("show x", "sw1#\nsw1#\n% no error\nsw2(config)#\nend\nsw1#")}, "sw1#\nsw1#\n% no error\nsw2(config)#\nend\n", "",
		},
		"a config prompt as output": {inSession, drivers.Command{Text: "show x"}, []step{says("show x", inSession+"\n"+inSession)}, inSession + "\n", ""},
		"two supervisors":           {"sw1(s1)#", drivers.Command{Text: "configure session a"}, []step{says("configure session a", "sw1(s1)(config-s-a)#")}, "", ""},
		"a second echo":             {"sw1#", drivers.Command{Text: "show x"}, []step{says("show x", "sw1#show x\ny\nsw1#")}, "y\n", ""},
		"a warning":                 {inSession, drivers.Command{Text: "x", Line: 1}, []step{says("x", "! Careful\n"+inSession)}, "! Careful\n", ""},
		"an error after a warning":  {inSession, drivers.Command{Text: "x", Line: 1}, []step{says("x", "! Careful\n% No\nhint\n"+inSession)}, "", ": No"},
		"an error after data":       {"sw1#", drivers.Command{Text: "show x"}, []step{says("show x", "a\n% Internal error\nsw1#")}, "", "Internal error"},
		"a session refused quietly": {"sw1#", drivers.Command{Text: "configure session a"}, []step{says("configure session a", "Locked\nsw1#")}, "", "no config session. Locked"},
		"config in exec mode":       {"sw1#", drivers.Command{Text: "vlan 1", Line: 2}, nil, "", "left the config session"},
		"held config in exec mode":  {"sw1#", drivers.Command{Text: "vlan 1", Line: drivers.Unnumbered}, nil, "", "left the config session"},
		"lost accents":              {inSession, drivers.Command{Text: "name é", Line: 1}, []step{{"name é", "name \n" + inSession}}, "", "echoed other text"},
		"a refused banner":          {inSession, banner, []step{says(banner.Text, "% Denied\n"+inSession)}, "", "Denied"},
		"a banner not asked for":    {inSession, banner, []step{says(banner.Text, inSession)}, "", "did not ask"},
		"a refused first body":      {inSession, pair, []step{says(pair.Text, invitation), says("cert", ""), says("EOF", "% Bad\n"+inSession)}, "", "Bad"},
		"two bodies": {
			inSession, pair,
			[]step{says(pair.Text, invitation), says("cert", ""), says("EOF", invitation), says("key", ""), says("EOF", inSession)}, "", "",
		},
		"text asked for":  {"sw1#", drivers.Command{Text: "x"}, []step{says("x", invitation)}, "", "answers no questions"},
		"a yes or a no":   {inSession, drivers.Command{Text: "x", Line: 1}, []step{says("x", "Go on (y/[n]) ")}, "", `asks "Go on (y/[n])"`},
		"a reload":        {inSession, drivers.Command{Text: "x", Line: 1}, []step{says("x", "Proceed with reload? [y/N]")}, "", "answers no questions"},
		"not in a text":   {inSession, drivers.Command{Text: "x"}, []step{says("x", "Proceed? [y/N]")}, "", "answers no questions"},
		"a Unix terminal": {"sw1#", drivers.Command{Text: "bash"}, []step{says("bash", "[admin@sw1 ~]$ ")}, "", "answers no questions"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, sh := bounded(t), play(t, EOS(), tt.prompt, tt.steps...)
			_, err := sh.await(ctx, expectation{})
			testkit.Must(t, err)
			got, err := sh.run(ctx, tt.command, drivers.Text)
			hoptest.Expect(t, err, tt.reason)
			if got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

// recorded reads an exchange of scrapli's, without the empty lines that it typed to find the prompt.
func recorded(t *testing.T, path string) (greeting string, steps []step) {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	var sessions map[string]struct {
		Interactions []struct {
			Output string `yaml:"channel_output"`
			Input  string `yaml:"expected_channel_input"`
		}
	}
	testkit.Must(t, yaml.Unmarshal(text, &sessions))
	var printed, typed string
	for _, session := range sessions {
		for _, i := range session.Interactions {
			printed, typed = printed+i.Output, typed+i.Input
		}
	}
	printed = regexp.MustCompile(`(?m)^(localhost\S*[#>]|enable)\n`).ReplaceAllString(printed, "")
	lines := strings.FieldsFunc(strings.TrimSuffix(typed, "exit\n"), func(r rune) bool { return r == '\n' })
	starts, inBody := []int{0}, false
	for _, line := range lines {
		before := `[#>]`
		if inBody {
			before = `\n`
		}
		pattern := before + "(" + regexp.QuoteMeta(line) + "\n)"
		if line == "REDACTED" {
			pattern = "Password: (\n)"
		}
		from := starts[len(starts)-1]
		found := regexp.MustCompile(pattern).FindStringSubmatchIndex(printed[from:])
		if found == nil {
			t.Fatalf("no echo of %q", line)
		}
		starts, inBody = append(starts, from+found[2]), strings.HasPrefix(line, "banner ") || inBody && line != "EOF"
	}
	starts = append(starts, len(printed))
	for i, line := range lines {
		steps = append(steps, step{line, printed[starts[i+1]:starts[i+2]]})
	}
	return printed[:starts[1]], steps
}

func TestRecordedExchanges(t *testing.T) {
	paths := testkit.Recordings(t, "ssh/arista_eos-*.yaml")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			greeting, steps := recorded(t, path)
			ctx, sh := bounded(t), play(t, EOS(), greeting, steps...)
			testkit.Must(t, sh.prepare(ctx, enable{password: "REDACTED"}))
			const preparation = 4
			for rest := steps[preparation:]; len(rest) > 0; rest = rest[1:] {
				command := drivers.Command{Text: rest[0].typed, HasBody: strings.HasPrefix(rest[0].typed, "banner ")}
				if command.HasBody {
					end := slices.IndexFunc(rest, func(s step) bool { return s.typed == "EOF" })
					for _, line := range rest[1:end] {
						command.Body += line.typed + "\n"
					}
					rest = rest[end:]
				}
				got, err := sh.run(ctx, command, drivers.Text)
				testkit.Must(t, err)
				printed := rest[0].printed
				want := printed[strings.Index(printed, "\n")+1 : strings.LastIndex(printed, "\n")+1]
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("%s:\n%s", command.Text, diff)
				}
			}
			if want := (prompt{hostname: "localhost", privileged: true}); sh.prompt != want {
				t.Errorf("ended at %+v", sh.prompt)
			}
		})
	}
}

// FuzzScreen requires that no output passes for a proved prompt, or is changed by one.
func FuzzScreen(f *testing.F) {
	for _, seed := range []string{"", "sw1#\nsw1#", "% Invalid input\n", "sw1(s1)(config)#! x\nsw1#", "Proceed? [confirm]", "! a\n\n% b"} {
		f.Add(seed)
	}
	const comment = "! NONCE"
	f.Fuzz(func(t *testing.T, output string) {
		if strings.Contains(output, comment) {
			t.Skip()
		}
		s := screen(output)
		if _, _, ok := s.provedBy(comment); ok {
			t.Error("output alone was taken for a proof")
		}
		if s.invitesInput() && s.question() != "" {
			t.Error("it is both an invitation and a question")
		}
		_, inData := refusalIn(output, true)
		if _, anywhere := refusalIn(withoutSecondEcho("\n"+output, "x"), false); inData && !anywhere {
			t.Error("an error counts only amid data")
		}
		got, p, ok := screen(output + "\nsw1#" + comment + "\nsw2(config)#").provedBy(comment)
		if !ok || got != output+"\n" || p != (prompt{"sw2", "config", true}) {
			t.Errorf("got %q, %+v, %v", got, p, ok)
		}
	})
}
