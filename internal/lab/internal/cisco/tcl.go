package cisco

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A tcl is as much of tclsh as writes files. Like the real one, it hands other commands to the switch.
type tcl struct {
	session   *Session
	variables map[string]string
	channels  map[string]string // the names of open files
	opened    int
}

func (s *Session) startTcl([]string) (Reply, error) {
	s.tcl = &tcl{session: s, variables: map[string]string{}, channels: map[string]string{}}
	return Say("")
}

// answer returns what the shell prints for a script.
func (t *tcl) answer(script string) string {
	result, err := (&tclScanner{tcl: t, rest: script}).script()
	if err != nil {
		result = err.Error()
	}
	if result == "" {
		return ""
	}
	return strings.TrimSuffix(result, "\n") + "\n"
}

func (t *tcl) call(words []string) (string, error) {
	switch name, args := words[0], words[1:]; {
	case name == "tclquit", name == "exit":
		t.session.tcl = nil
		return t.session.Platform.TclFarewell, nil
	case name == "set" && len(args) == 2:
		t.variables[args[0]] = args[1]
		return args[1], nil
	case name == "append" && len(args) == 2:
		t.variables[args[0]] += args[1]
		return t.variables[args[0]], nil
	case name == "open" && len(args) == 2:
		return t.open(args[0], args[1])
	case name == "puts" && len(args) > 1 && args[0] == "-nonewline":
		return t.write(args[1:], "")
	case name == "puts" && len(args) > 0:
		return t.write(args, "\n")
	case (name == "close" || name == "flush" || name == "fconfigure") && len(args) > 0:
		_, err := t.write([]string{args[0], ""}, "")
		if name == "close" {
			delete(t.channels, args[0])
		}
		return "", err
	case name == "file" && len(args) == 2 && args[0] == "size":
		text, err := t.session.File(args[1])
		return strconv.Itoa(len(text)), err
	}
	reply, err := t.session.exec(strings.Join(words, " "))
	if isSyntax(err) {
		return "", fmt.Errorf("invalid command name %q", words[0])
	}
	return reply.Text, err
}

func (t *tcl) open(path, access string) (string, error) {
	name := FileName(path)
	if name == "" || strings.ContainsAny(name, ":/") {
		return "", fmt.Errorf("couldn't open %q: %w", path, ErrNoFile)
	}
	switch flash := t.session.Flash; strings.TrimRight(access, "b+") {
	case "w":
		flash[name] = ""
	case "a":
		flash[name] += ""
	default:
		return "", fmt.Errorf("illegal access mode %q", access)
	}
	channel := "file" + strconv.Itoa(t.opened)
	t.opened++
	t.channels[channel] = name
	return channel, nil
}

func (t *tcl) write(args []string, end string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	name, ok := t.channels[args[0]]
	switch {
	case len(args) > 2:
		return "", errors.New(`wrong # args: should be "puts ?-nonewline? ?channelId? string"`)
	case !ok:
		return "", fmt.Errorf("can not find channel named %q", args[0])
	}
	t.session.Flash[name] += args[1] + end
	return "", nil
}
