package sshcli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"goproxy/drivers"
	"goproxy/drivers/internal/hoptest"
	"goproxy/internal/testkit"
)

func says(line, text string) step { return step{line, line + "\n" + text} }

func TestCiscoExchanges(t *testing.T) {
	const config, invitation = "r1(config)#", "Enter TEXT message.  End with the character '#'.\n"
	const stamp = "Load for five secs: 1%/0%\nNo time source, *10:00:00.000 UTC\n\n"
	const log = "\n*Jan  1 10:00:00.000: %LINK-3-UPDOWN: Interface Gi1, changed state to up\n"
	long := drivers.Command{Text: "name a", Line: 1}
	line, show := drivers.Command{Text: "x", Line: 1}, drivers.Command{Text: "show x"}
	banner := drivers.Command{Text: "banner motd", Body: "a@b?\nr1>", HasBody: true, Line: 3}
	for name, tt := range map[string]struct {
		dialect      Dialect
		prompt       string
		command      drivers.Command
		steps        []step
		want, reason string
	}{
		"a bad line":           {IOS(), config, line, []step{says("x", "   ^\n% Invalid input detected\n\n"+config)}, "", ": Invalid input detected"},
		"no percent sign":      {IOS(), config, line, []step{says("x", "Command rejected: Bad VLAN\n"+config)}, "", "Bad VLAN"},
		"an error of NX-OS":    {NXOS(), config, line, []step{says("x", "ERROR: no VRF\n"+config+" ")}, "", "no VRF"},
		"a warning":            {IOS(), config, line, []step{says("x", "%Warning: portfast\n"+config)}, "%Warning: portfast\n", ""},
		"a log message":        {IOS(), config, line, []step{says("x", "%LINK-3-UPDOWN: up\n"+config)}, "%LINK-3-UPDOWN: up\n", ""},
		"an unknown remark":    {IOS(), config, line, []step{says("x", "% Odd\n"+config)}, "% Odd\n", ""},
		"one in exec mode":     {IOS(), "r1#", drivers.Command{Text: "x"}, []step{says("x", "% Odd\nr1#")}, "", "Odd"},
		"a timestamp":          {IOS(), "r1#", show, []step{says("show x", stamp+"a\nr1#")}, "a\n", ""},
		"an error under it":    {IOS(), "r1#", show, []step{says("show x", stamp+"% No\nr1#")}, "", "No"},
		"a log before an echo": {IOS(), config, long, []step{{long.Text, log + "name a\n" + config}}, "", ""},
		"logs in an echo":      {IOS(), config, long, []step{{long.Text, "na" + log + log + "me" + log + " a\n" + config}}, "", ""},
		"an echo shown anew":   {IOS(), config, long, []step{{long.Text, "na" + log + config + "name a\n" + config}}, "", ""},
		"a log and lost keys":  {IOS(), config, long, []step{{long.Text, "na" + log + "e a\n" + config}}, "", "echoed other text"},
		"a job that ends early": {
			NXOS(), config, drivers.Command{Text: "scheduler job name a", Body: "q\nreload", HasBody: true, Line: 1},
			[]step{says("scheduler job name a", "r1(config-job)# "), says("q", config+" ")}, "", "end of the text elsewhere",
		},
		"a bad show":         {NXOS(), "r1# ", show, []step{says("show x", "  ^\n% Invalid command\nr1# ")}, "", "Invalid command"},
		"errors amid data":   {IOS(), "r1#", show, []step{says("show x", "a\n% b\nr1#")}, "a\n% b\n", ""},
		"a question mark":    {IOS(), config, drivers.Command{Text: "a?", Line: 1}, []step{{"a\x16?", "a?\n" + config}}, "", ""},
		"end in exec mode":   {IOS(), "r1#", drivers.Command{Text: "end"}, nil, "", ""},
		"config mode locked": {IOS(), "r1#", drivers.Command{Text: "configure terminal"}, []step{says("configure terminal", "Locked\nr1#")}, "", "no config mode. Locked"},
		"another question":   {IOS(), config, line, []step{says("x", "Erase all? [confirm]")}, "", "answers no questions"},
		"a user removed": {
			IOS(), config, line,
			[]step{says("x", "This will remove all username related lines. [confirm]"), says("", config)}, "This will remove all username related lines. [confirm]\n", "",
		},
		"the timer's last minute": {
			IOS(), config, line,
			[]step{says("x", config+"Rollback Confirmed Change: Rollback will begin in one minute.\nEnter \"configure confirm\" if you wish to keep it\n")}, "", "",
		},
		"a banner": {
			IOS(), config, banner,
			[]step{says("banner motd #", invitation), says("a@b?", ""), says("r1>", ""), says("#", config)}, "", "",
		},
		"a banner of NX-OS": {
			NXOS(), config, banner,
			[]step{says("banner motd #", invitation+"> "), says("a@b?", "> "), says("r1>", "> "), says("#", config)}, "", "",
		},
		"no delimiter left": {IOS(), config, drivers.Command{Text: "banner motd", Body: delimiters, HasBody: true, Line: 1}, nil, "", "none is left"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, sh := bounded(t), play(t, tt.dialect, tt.prompt, tt.steps...)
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

// ciscoRecording reads an exchange of scrapli's as steps, without the empty lines that
// it typed to find the prompt. A step's text runs up to the next echo.
func ciscoRecording(t *testing.T, path string) (greeting string, steps []step) {
	text, err := os.ReadFile(path)
	testkit.Must(t, err)
	var sessions map[string]struct {
		Interactions []struct {
			Output string `yaml:"channel_output"`
			Input  string `yaml:"expected_channel_input"`
		}
	}
	testkit.Must(t, yaml.Unmarshal(text, &sessions))
	for _, session := range sessions {
		all := session.Interactions
		greeting = all[1].Output
		for i := 1; i+2 < len(all); i++ {
			if typed := all[i].Input; typed != "\n" && typed != "\r" {
				steps = append(steps, step{typed, typed + all[i+2].Output})
			}
		}
	}
	return greeting, steps
}

// asOurs replaces scrapli's way to write a file by ours, with the recorded replies
// to starting tclsh, to opening a file, to a line of Tcl and to leaving.
func asOurs(d Dialect, session []step, path, text string) []step {
	reply := func(s step) string { return strings.TrimPrefix(s.printed, s.typed+"\n") }
	opened, done := reply(session[1]), reply(session[len(session)-2])
	if !strings.HasPrefix(session[1].typed, "set ") {
		opened = "file0\n" + done
	}
	steps := []step{session[0], says("set fl ["+d.tclOpen(path)+"]", opened)}
	for _, line := range append(tclPuts(text), "close $fl") {
		steps = append(steps, says(line, done))
	}
	return append(steps, session[len(session)-1])
}

func TestRecordedCiscoExchanges(t *testing.T) {
	paths := testkit.Recordings(t, "ssh/cisco_*.yaml")
	const file, text = "bootflash:f", "interface loopback1\n"
	anything := []Answer{{Question: regexp.MustCompile(`\]\??$`)}}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			dialect := IOS()
			if strings.Contains(path, "nxos") {
				dialect = NXOS()
			}
			greeting, steps := ciscoRecording(t, path)
			at := func(line string) int { return slices.IndexFunc(steps, func(s step) bool { return s.typed == line }) }
			if from, to := at("tclsh"), at("tclquit")+1; from >= 0 {
				steps = slices.Replace(steps, from, to, asOurs(dialect, steps[from:to], file, text)...)
			}
			ctx, sh := bounded(t), play(t, dialect, greeting, steps...)
			testkit.Must(t, sh.prepare(ctx, enable{}))
			for i := 2; i < len(steps); i++ {
				command, printed := drivers.Command{Text: steps[i].typed}, steps[i].printed
				if command.Text == "tclsh" {
					testkit.Must(t, sh.writeFile(ctx, file, text))
					i = at("tclquit")
					continue
				}
				for ; i+1 < len(steps) && steps[i+1].typed == ""; i++ {
					printed += steps[i+1].printed
				}
				got, err := sh.converse(ctx, command, anything)
				reason := ""
				if strings.Contains(printed, "\nERROR: ") {
					reason = "Rollback patch computation failed"
				}
				hoptest.Expect(t, err, reason)
				if diff := cmp.Diff(printed[len(command.Text)+1:strings.LastIndex(printed, "\n")+1], got); diff != "" {
					t.Errorf("%s:\n%s", command.Text, diff)
				}
			}
			if sh.dirty || sh.prompt.mode != "" {
				t.Errorf("ended at %+v, dirty: %v", sh.prompt, sh.dirty)
			}
		})
	}
}

func TestAFileThatCannotBeWritten(t *testing.T) {
	const open, tcl = `set fl [open "/bootflash/f" wb+]`, "n1-tcl# "
	for reason, steps := range map[string][]step{
		"Permission denied": {says("tclsh", "% Permission denied\nn1# ")},
		"read-only":         {says("tclsh", tcl), says(open, "couldn't open: read-only\n"+tcl)},
		"no space":          {says("tclsh", tcl), says(open, "file3\n"+tcl), says(tclPuts("a")[0], tcl), says("close $fl", "no space\n"+tcl)},
	} {
		ctx, sh := bounded(t), play(t, NXOS(), "n1# ", steps...)
		_, err := sh.await(ctx, expectation{})
		testkit.Must(t, err)
		hoptest.Expect(t, sh.writeFile(ctx, "bootflash:f", "a"), reason)
	}
}

// FuzzTclPuts requires that any text is typed as short, inert lines that spell it. Go reads the same escapes as Tcl.
func FuzzTclPuts(f *testing.F) {
	f.Add("banner motd \x03é [exec reload] $x \"}\\\n?\t\x031" + strings.Repeat("{", 300))
	f.Fuzz(func(t *testing.T, text string) {
		var got string
		for _, line := range tclPuts(text) {
			quoted := strings.TrimPrefix(line, "puts -nonewline $fl ")
			piece, err := strconv.Unquote(quoted)
			if err != nil || len(line) > 254 || strings.ContainsAny(quoted, "$[{}?\t") || IOS().flawOf(line) != "" {
				t.Fatalf("typed %q: %v", line, err)
			}
			got += piece
		}
		if got != text {
			t.Errorf("wrote %q", got)
		}
	})
}
