package sshcli

import (
	"fmt"
	"slices"
	"strings"

	"goproxy/drivers"
	"goproxy/drivers/internal/cisco"
	"goproxy/internal/lazy"
)

const (
	// maxIOSLine leaves room for the prompt. IOS scrolls a line that outgrows the terminal, which garbles its echo.
	maxIOSLine = 460
	// delimiters may end a banner. None means anything to either command line, as ^, %, | and quotes do.
	delimiters = "@#~$&*+=_QZXJ"
)

var (
	ciscoInvitation = lazy.Regexp(`(?:^|\n)Enter (.*End with the character|the certificate in hex).*\n[> \n]*$|\(config-pki-hexmode\)#$`)
	// ciscoInputPrompt is that of a banner on NX-OS, or of a certificate on IOS.
	ciscoInputPrompt = lazy.Regexp(`^(> |\S+\(config-pki-\w+\)#)`)
	scriptPrompt     = lazy.Regexp(`> ?$`)
	jobPrompt        = lazy.Regexp(`\(config-job\)# ?$`)
	// timestamp is what "exec prompt timestamp" puts above the output of each show command.
	timestamp   = lazy.Regexp(`^\n*Load for five secs.*\n(Time source is |No time source, ).*\n\n?`)
	lastMinute  = lazy.Regexp(`(Rollback Confirmed Change: Rollback will begin in one minute|Enter "configure confirm" if you wish to keep).*\n`)
	userRemoval = lazy.Regexp(`remove all username related .*\[confirm\]$`)
)

// IOS returns the dialect of Cisco IOS and IOS-XE.
func IOS() Dialect {
	d := ciscoDialect()
	d.width, d.maxLine = 512, maxIOSLine
	d.unprompted, d.preamble = lastMinute(), timestamp()
	d.answers = []Answer{{Question: userRemoval()}}
	d.tclOpen = func(path string) string { return `open "` + tclEscaped(path) + `" w+` }
	return d
}

// NXOS returns the dialect of Cisco NX-OS.
func NXOS() Dialect {
	d := ciscoDialect()
	d.width, d.maxLine = 511, maxLine
	d.tclOpen = func(path string) string {
		if volume, name, ok := strings.Cut(path, ":"); ok { // Tcl sees the files as Linux does
			path = "/" + volume + "/" + strings.TrimLeft(name, "/")
		}
		return `open "` + tclEscaped(path) + `" wb+`
	}
	return d
}

func ciscoDialect() Dialect {
	return Dialect{
		configMode:      "config mode",
		endOnlyInConfig: true,
		missedConfigMode: func(line string, after prompt) bool {
			return strings.HasPrefix(line, "configure terminal") && after.mode == ""
		},
		refusalIn:      ciscoRefusalIn,
		remarksIn:      ciscoRemarksIn,
		refusesVaguely: true,
		isLog:          cisco.IsLog,
		invites:        func(s screen) bool { return ciscoInvitation().Match(s[max(len(s)-maxPrompt, 0):]) },
		inputEnd:       "a delimiter",
		inputPrompt:    ciscoInputPrompt(),
		frame:          frameByForm,
		inputKeys:      func(line string) string { return line + "\n" }, // a banner offers no help
	}
}

func frameByForm(command drivers.Command) (string, []input, error) {
	var text input
	for line := range strings.Lines(command.Body) {
		text.lines = append(text.lines, strings.TrimSuffix(line, "\n"))
	}
	switch cisco.FormOf(command.Text) {
	case cisco.Macro:
		text.end = "@"
	case cisco.Certificate:
		text.end = "quit"
	case cisco.Script:
		text.end, text.prompt = "}", scriptPrompt()
	case cisco.Job:
		text.end, text.prompt = "exit", jobPrompt()
	default:
		return frameByDelimiter(command)
	}
	return command.Text, []input{text}, nil
}

// frameByDelimiter puts a banner between two of a character that it does not hold.
func frameByDelimiter(command drivers.Command) (string, []input, error) {
	i := strings.IndexFunc(delimiters, func(r rune) bool { return !strings.ContainsRune(command.Body, r) })
	if i < 0 {
		return "", nil, reject(command, fmt.Sprintf("its text holds every one of the characters %s, so none is left to end it", delimiters))
	}
	text := input{lines: strings.Split(command.Body, "\n"), end: delimiters[i : i+1]}
	return command.Text + " " + text.end, []input{text}, nil
}

// ciscoRemarksIn takes only the known refusals for one: after a config line, a percent sign tells nothing.
func ciscoRemarksIn(output string) (remarks string, refused bool) {
	remarks = cisco.Remarks(output)
	return remarks, slices.ContainsFunc(strings.Split(remarks, "\n"), cisco.IsRefusal)
}

// ciscoRefusalIn finds errors. Data may hold any text, so there only the first line can be one.
func ciscoRefusalIn(output string, isData bool) (reason string, refused bool) {
	var reasons []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if line == "" || line == "^" {
			continue
		}
		if cisco.IsRefusal(line) || cisco.IsAlarm(line) {
			reasons = append(reasons, strings.TrimLeft(line, "% "))
		}
		if isData {
			break
		}
	}
	return strings.Join(reasons, "; "), reasons != nil
}
