package nxos

import (
	"slices"
	"strings"

	"goproxy/internal/lab/internal/cisco"
	"goproxy/internal/lab/internal/ciscoconfig"
)

// remark has the notices and refusals that start with no percent sign.
func remark(config, section *ciscoconfig.Node, words []string) cisco.Remark {
	const shortestPassword = 8
	switch {
	case len(words) < 2:
	case words[0] == "event" && words[1] == "syslog" && section != nil && strings.HasPrefix(section.Line, "event manager applet "):
		return cisco.Remark{Text: "Configuration accepted successfully"}
	case words[0] == "channel-group":
		if channel := config.Find("interface port-channel" + words[1]); channel != nil && channel.Has("no switchport") != section.Has("no switchport") {
			return cisco.Remark{Text: "command failed: port not compatible [switching port]", Refuses: true}
		}
	case words[0] == "username" && len(words) > 3 && words[2] == "password" && !config.Has("no password strength-check"):
		if words[3] != "5" && !slices.ContainsFunc(words[3:min(5, len(words))], func(word string) bool { return len(word) >= shortestPassword }) {
			return cisco.Remark{Text: "Wrong Password, Reason:\n[Length should be at least 8 characters]", Refuses: true}
		}
	}
	return cisco.Remark{}
}
