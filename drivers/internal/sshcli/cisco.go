package sshcli

import (
	"fmt"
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
	// Most errors start with a percent sign, and have no fixed list.
	ciscoError = lazy.Regexp(`(?i)^(%|error\b|syntax error|command rejected|command authorization failed|bad mask|` +
		`invalid (input|command|range|value|vlan|interface|ip)|incomplete command|permission denied|failed to |cannot |no such file)`)
	// These start with one too, though the command has worked. The first is a log message.
	ciscoNotice = lazy.Regexp(`^%[A-Z0-9_]+(-[A-Z0-9_]+)?-\d-[A-Z0-9_]+ ?:|(?i)^% ?(warning|note\b|info\b|portfast has been configured|` +
		`(access|voice) vlan does not exist\. creating|applying vlan changes|interface .* removed due to|` +
		`ip(v[46])? addresses from all interfaces in vrf .* removed|the key modulus size|generating \d+ bit|` +
		`you already have .* keys|they will be replaced)`)
	lastMinute  = lazy.Regexp(`(Rollback Confirmed Change: Rollback will begin in one minute|Enter "configure confirm" if you wish to keep).*\n`)
	userRemoval = lazy.Regexp(`remove all username related .*\[confirm\]$`)
)

// IOS returns the dialect of Cisco IOS and IOS-XE.
func IOS() Dialect {
	d := ciscoDialect()
	d.width, d.maxLine = 512, maxIOSLine
	d.unprompted = lastMinute()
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
		refusalIn:   ciscoRefusalIn,
		invites:     func(s screen) bool { return ciscoInvitation().Match(s[max(len(s)-maxPrompt, 0):]) },
		inputEnd:    "a delimiter",
		inputPrompt: ciscoInputPrompt(),
		frame:       frameByForm,
		inputKeys:   func(line string) string { return line + "\n" }, // a banner offers no help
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

// ciscoRefusalIn finds errors. Data may hold any text, so there only the first line can be one.
func ciscoRefusalIn(output string, isData bool) (reason string, refused bool) {
	var reasons []string
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if line == "" || line == "^" {
			continue
		}
		if ciscoError().MatchString(line) && !ciscoNotice().MatchString(line) {
			reasons = append(reasons, strings.TrimLeft(line, "% "))
		}
		if isData {
			break
		}
	}
	return strings.Join(reasons, "; "), reasons != nil
}
