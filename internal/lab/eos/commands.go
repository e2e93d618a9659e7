package eos

import (
	"strings"
	"sync"

	"goproxy/internal/lab/eos/internal/config"
)

// A command is one form of an exec-mode command.
type command struct {
	pattern config.Pattern
	needs   standing
	run     func(*cli, call) (reply, error)
}

// A standing is what a client must be or have done to run a command.
type standing int

const (
	anyone standing = iota
	privileged
	inSession
)

// A call is a command as it was typed.
type call struct {
	words []string
	input *string
}

func (in call) last() string { return in.words[len(in.words)-1] }

// execCommands is built on first use, never changed, and shared by all switches.
var execCommands = sync.OnceValue(func() []command {
	p := config.NewPattern
	return []command{
		{p("enable"), anyone, (*cli).enable},
		{p("disable"), anyone, (*cli).disable},
		{p("exit"), anyone, (*cli).exit},
		{p("end"), privileged, (*cli).end},
		{p("terminal length|width NUMBER"), anyone, (*cli).terminal},
		{p("bash timeout NUMBER traceroute TEXT"), privileged, (*cli).shellTraceroute},
		{p("bash ..."), privileged, (*cli).bash},
		{p("reload"), privileged, (*cli).reload},
		{p("reload now|force"), privileged, (*cli).reload},

		{p("configure"), privileged, (*cli).configureTerminal},
		{p("configure terminal"), privileged, (*cli).configureTerminal},
		{p("configure session"), privileged, (*cli).configureSession},
		{p("configure session WORD"), privileged, (*cli).configureSession},
		{p("configure session WORD description TEXT"), privileged, (*cli).configureSession},
		{p("configure session WORD commit|abort"), privileged, (*cli).finishNamed},
		{p("configure session WORD commit timer WORD"), privileged, (*cli).finishNamed},
		{p("no configure session WORD"), privileged, (*cli).deleteSession},
		{p("commit|abort"), inSession, (*cli).finishCurrent},
		{p("commit timer WORD"), inSession, (*cli).finishCurrent},
		{p("rollback clean-config"), inSession, (*cli).rollbackClean},

		{p("configure replace WORD"), privileged, (*cli).replace},
		{p("configure replace WORD force|ignore-errors"), privileged, (*cli).replace},
		{p("configure checkpoint save"), privileged, (*cli).saveCheckpoint},
		{p("configure checkpoint save WORD"), privileged, (*cli).saveCheckpoint},
		{p("configure checkpoint restore WORD"), privileged, (*cli).restoreCheckpoint},
		{p("write"), privileged, (*cli).write},
		{p("write memory"), privileged, (*cli).write},
		{p("copy WORD WORD"), privileged, (*cli).copyFile},
		{p("delete WORD"), privileged, (*cli).deleteFile},
		{p("more WORD"), privileged, (*cli).more},

		{p("show running-config digest"), privileged, (*cli).showDigest},
		{p("show running-config diffs"), privileged, (*cli).showUnsaved},
		{p("show running-config ..."), privileged, (*cli).showRunning},
		{p("show startup-config ..."), privileged, (*cli).showStartup},
		{p("show session-config named WORD ..."), privileged, (*cli).showNamedSession},
		{p("show session-config ..."), privileged, (*cli).showCurrentSession},
		{p("show configuration sessions"), privileged, (*cli).showSessions},
		{p("show configuration sessions detail"), privileged, (*cli).showSessions},
		{p("show configuration checkpoints"), privileged, (*cli).showCheckpoints},
		{p("show version"), anyone, (*cli).showVersion},
		{p("show hostname"), anyone, (*cli).showHostname},
		{p("show clock"), anyone, (*cli).showClock},
		{p("show vlan"), anyone, (*cli).showVLANs},
		{p("show interfaces transceiver"), anyone, (*cli).showTransceivers},
		{p("show interfaces ..."), anyone, (*cli).showInterfaces},
		{p("show ip interface"), anyone, (*cli).showIPInterfaces},
		{p("show ipv6 interface"), anyone, (*cli).showIPv6Interfaces},
		{p("show lldp neighbors ..."), anyone, (*cli).showLLDP},
		{p("show arp"), anyone, (*cli).showARP},
		{p("show arp vrf WORD"), anyone, (*cli).showARP},
		{p("show mac address-table"), anyone, (*cli).showMACTable},
		{p("show mlag"), anyone, (*cli).showMLAG},
		{p("show mlag interfaces"), anyone, (*cli).showMLAGInterfaces},
		{p("show vrf"), anyone, (*cli).showVRFs},
		{p("show ip|ipv6 bgp summary ..."), anyone, (*cli).showBGPSummary},
		{p("show ip bgp neighbors ..."), anyone, (*cli).showBGPPeers},
		{p("show ipv6 bgp peers ..."), anyone, (*cli).showBGPPeers},
		{p("show ip|ipv6 route|bgp ..."), anyone, (*cli).showRoutes},
		{p("show ntp associations"), anyone, (*cli).showNTPAssociations},
		{p("show snmp v2-mib chassis|contact|location"), anyone, (*cli).showSNMP},
		{p("show users accounts"), privileged, (*cli).showAccounts},
		{p("show system environment cooling|temperature|power"), anyone, (*cli).showEnvironment},
		{p("show processes top once"), anyone, (*cli).showTop},
		{p("cli vrf WORD"), anyone, (*cli).setVRF},
		{p("ping TEXT"), anyone, (*cli).ping},
		{p("traceroute TEXT"), anyone, (*cli).traceroute},
	}
})

// exec runs an exec-mode command and the filters after it.
func (c *cli) exec(typed config.Command) (reply, error) {
	line, filters, piped := strings.Cut(typed.Line, " | ")
	words := strings.Fields(line)
	if c.autoComplete {
		words = config.Complete(c.sw.completions(), words)
	}
	found, err := c.find(words)
	if err != nil {
		return reply{}, err
	}
	unconverted := &refusal{codeUnconverted, "This is an unconverted command"}
	if piped && c.wantsModel {
		return reply{}, unconverted
	}
	r, err := found.run(c, call{words, typed.Input})
	switch {
	case err != nil:
		return reply{}, err
	case c.wantsModel && r.model == nil && (words[0] == "show" || words[0] == "more"):
		return reply{}, unconverted
	case piped:
		r.text, err = pipe(r.text, filters)
	}
	return r, err
}

func (c *cli) find(words []string) (command, error) {
	furthest := 0
	for _, candidate := range c.sw.commands {
		if candidate.needs == inSession && c.session == nil {
			continue
		}
		n, whole := candidate.pattern.Scan(words)
		if !whole || n < len(words) {
			furthest = max(furthest, n)
			continue
		}
		if candidate.needs == privileged && !c.privileged {
			return command{}, &refusal{codeInvalid, "Invalid input (privileged mode required)"}
		}
		return candidate, nil
	}
	return command{}, config.NewSyntaxError(words, furthest)
}

// completions returns the patterns that abbreviations are matched against.
// It leaves out "end", so that "en" is "enable".
func (s *Switch) completions() []config.Pattern {
	var patterns []config.Pattern
	for _, c := range s.commands {
		if _, isEnd := c.pattern.Scan([]string{"end"}); !isEnd {
			patterns = append(patterns, c.pattern)
		}
	}
	return patterns
}
