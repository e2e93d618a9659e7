package eos

import (
	"strings"
)

// execCommand returns the exec command that a config line is or abbreviates, or "".
// EOS runs exec commands from any config mode, at once.
func execCommand(w words) string {
	first := w[0]
	// However short, these are refused: which abbreviations are unique varies by release and mode.
	for _, name := range [...]string{
		"commit", "abort", "rollback", "configure", "write", "copy", "reload", "bash", "do", "clear", "delete", "end",
	} {
		if abbreviates(first, name) {
			return name
		}
	}
	// A few abbreviations of these are config keywords.
	isConfig := len(first) < 3 || first == "log" || first == "tcp" || first == "trace"
	for _, name := range [...]string{
		"cd", "debug", "dir", "erase", "extension", "install", "logout", "mkdir", "more", "ping", "pwd",
		"python-shell", "quit", "rename", "reset", "rmdir", "run", "send", "show", "ssh", "tcpdump", "telnet",
		"traceroute", "undebug", "watch", "zerotouch",
	} {
		if abbreviates(first, name) && (first == name || !isConfig) {
			return name
		}
	}
	switch {
	case first == "sh":
		return "show"
	case first == "format" && strings.HasSuffix(w.at(1), ":"):
		return first
	case w.start("agent", anyWord, "terminate"):
		return "agent terminate"
	case w.start("clock", "set"), w.start("no", "extension"), w.start("cli", "vrf"), w.start("security", "pki"),
		w.start("redundancy", "manual"), w.start("license", "import"), w.start("event-monitor", "clear"):
		return first + " " + w[1]
	}
	return ""
}

// Reads accepts show commands and their like. EOS can pipe output to any Linux
// command and redirect it to a file, so only its own filters are let through.
func (syntax) Reads(command string) bool {
	if hasControl(command) || strings.ContainsAny(command, "><;&`") || strings.Contains(command, "$(") {
		return false
	}
	stages := strings.Split(command, "|")
	switch keywords(stages[0]).at(0) {
	case "show", "sho", "sh", "dir", "more", "pwd", "ping", "traceroute":
	default:
		return false
	}
	for _, stage := range stages[1:] {
		if !isFilter(keywords(stage).at(0)) {
			return false
		}
	}
	return true
}

func isFilter(word string) bool {
	for _, filter := range [...]string{"include", "exclude", "begin", "section"} {
		if abbreviates(word, filter) && word != "ex" { // ex is also an editor
			return true
		}
	}
	return word == "json" || word == "no-more" || word == "nz" || word == "grep"
}
