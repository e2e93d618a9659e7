package junos

import (
	"cmp"
	"fmt"
	"goproxy/internal/lab/junos/internal/config"
	"slices"
	"strings"
	"time"
)

// Exec types lines at the console, as another operator, and stops at the first that fails.
// The console stays in configuration mode until "exit", so "configure exclusive" keeps the lock between calls.
func (s *Switch) Exec(lines ...string) (string, error) {
	s.lock()
	defer s.mu.Unlock()
	var output strings.Builder
	for _, line := range lines {
		text, issues := s.console.typed(strings.TrimSpace(line))
		if output.WriteString(text); failed(issues) {
			return output.String(), fmt.Errorf("%s: %w", line, issues[0])
		}
	}
	return output.String(), nil
}

func (s *session) typed(line string) (output string, issues problems) {
	verb, rest, _ := strings.Cut(line, " ")
	switch {
	case verb == "configure":
		return "", s.configure(rest)
	case line == "show | compare" && s.configuring:
		return s.compare(s.working(), "0")
	case verb == "show" || !s.configuring:
		return s.show(line)
	case verb == "run":
		return s.show(rest)
	case verb == "exit" || verb == "quit":
		s.leave()
		return "", nil
	case verb == "rollback":
		return "", s.rollback(cmp.Or(rest, "0"))
	case verb == "commit":
		return "", s.typedCommit(rest)
	}
	return "", s.load("set", line)
}

func (s *session) configure(mode string) (issues problems) {
	switch mode {
	case "":
	case "exclusive":
		issues = s.takeLock()
	case "private":
		issues = s.openPrivate()
	default:
		issues = badWord(mode)
	}
	s.configuring = s.configuring || !failed(issues)
	return issues
}

func (s *session) typedCommit(arguments string) (issues problems) {
	arguments, quits := strings.CutSuffix(arguments, "and-quit")
	arguments, log, _ := strings.Cut(arguments, "comment ")
	mode, minutes, _ := strings.Cut(arguments, " ")
	o := commitOptions{checkOnly: mode == "check", log: strings.Trim(log, `" `)}
	if mode == "confirmed" {
		o.confirmIn, issues = confirmTime(strings.TrimSpace(minutes), time.Minute)
	} else if mode != "" && !o.checkOnly {
		issues = badWord(mode)
	}
	if issues != nil {
		return issues
	}
	if issues = s.commit(o); quits && !failed(issues) {
		s.leave()
	}
	return issues
}

// A view is a show command with the RPC behind it.
type view struct {
	command, rpc string
	text         func(*Switch) string // nil where the simulator has only XML
}

func views() []view {
	return []view{
		{"show version", "get-software-information", (*Switch).versionText},
		{"show system uptime", "get-system-uptime-information", (*Switch).uptimeText},
		{"show system commit", "get-commit-information", (*Switch).historyText},
		{"show interfaces terse", "get-interface-information", (*Switch).interfacesText},
		{"show interfaces", "get-interface-information", nil},
		{"show chassis hardware", "get-chassis-inventory", nil},
		{"show lldp neighbors", "get-lldp-neighbors-information", nil},
		{"show arp", "get-arp-table-information", nil},
		{"show ethernet-switching table", "get-ethernet-switching-table-information", nil},
	}
}

// command answers the RPC of that name. As on Junos, pipes other than display have no effect there.
func (s *Switch) command(line, format string) string {
	if format == "json" {
		return rpcErrors(refusal("the simulator has no JSON output"))
	}
	words, _, _ := strings.Cut(line, "|")
	words = strings.Join(strings.Fields(words), " ")
	if i := slices.IndexFunc(views(), func(v view) bool { return v.command == words }); i >= 0 && format != "text" && format != "ascii" {
		call := new(element)
		call.XMLName.Local = views()[i].rpc
		return s.readRPC(call)
	}
	text, issues := s.show(line)
	switch {
	case issues != nil:
		return rpcErrors(issues)
	case strings.HasPrefix(words, "show configuration"):
		return configurationOutput(text)
	}
	return leaf("output", "\n"+text)
}

func (s *Switch) show(line string) (string, problems) {
	command, pipe, _ := strings.Cut(line, "|")
	words := strings.Fields(command)
	command = strings.Join(words, " ")
	if path, ok := strings.CutPrefix(command, "show configuration"); ok {
		return s.configurationText(strings.TrimSpace(path), strings.TrimSpace(pipe) == "display set")
	}
	understood := 0
	for _, v := range views() {
		if v.command == command && v.text != nil {
			return v.text(s), nil
		} else if v.command == command {
			return "", refusal("the simulator has %q only as XML", command)
		}
		for understood < len(words) && strings.HasPrefix(v.command+" ", strings.Join(words[:understood+1], " ")+" ") {
			understood++
		}
	}
	return "", problems{{Message: "syntax error, expecting <command>" + config.Unknown, Element: append(words, "")[understood]}}
}

func (s *Switch) configurationText(path string, asSet bool) (string, problems) {
	section, problem := s.running().Select(path)
	switch {
	case problem != nil:
		return "", problems{problem}
	case asSet:
		lines := slices.Collect(strings.Lines(s.running().Set()))
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
			_, statement, _ := strings.Cut(strings.TrimSpace(line), " ")
			return path != "" && !strings.HasPrefix(statement+" ", path+" ")
		}), ""), nil
	case path == "":
		return fmt.Sprintf("## Last commit: %s by %s\n%s", stamp(s.history[0].at), s.history[0].user, section.Text()), nil
	}
	return section.Text(), nil
}

func (s *Switch) versionText() string {
	return fmt.Sprintf("Hostname: %s\nModel: %s\nJunos: %s\n", s.hostname(), model, s.options.Release)
}

func (s *Switch) uptimeText() string {
	return fmt.Sprintf("Current time: %s\nSystem booted: %s (%s ago)\n", stamp(s.options.Now()), stamp(s.booted), s.uptime())
}

func (s *Switch) historyText() string {
	var text strings.Builder
	for i, r := range s.history {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%-3d %s by %s via %s %s", i, stamp(r.at), r.user, r.client, r.comment())))
		if r.log != "" {
			fmt.Fprintln(&text, "    "+r.log)
		}
		if i == 0 && !s.deadline.IsZero() {
			fmt.Fprintln(&text, "    rollback pending")
		}
	}
	return text.String()
}

func (s *Switch) interfacesText() string {
	var text strings.Builder
	row := func(name, status, family, address string) {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%-23s %-5s %-4s %-8s %s", name, status, status, family, address)))
	}
	fmt.Fprintln(&text, "Interface               Admin Link Proto    Local                 Remote")
	for _, p := range s.ports() {
		row(p.name, p.status(), "", "")
		for _, unit := range p.settings.All("unit") {
			for _, family := range unit.All("family") {
				for _, prefix := range prefixes(family) {
					row(p.unitName(unit), p.status(), family.Name(), prefix.String())
				}
			}
		}
	}
	return text.String()
}
